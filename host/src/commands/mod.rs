//! The commands. Each runs some of the core's stages, and prints the result.

mod adapters;
mod assets;
mod checkup;
mod completions;
mod detect;
mod drift;
mod events;
mod export;
mod inspector;
mod limits;
mod schema;
mod search;
mod sessions;
mod show;
mod sources;
mod stats;
mod statusline;

use clap::Subcommand;

use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Debug, Subcommand)]
pub enum Command {
    #[command(flatten)]
    Analysis(Analysis),
    /// How near your plan's limits are, as last recorded. As table or json
    Limits(limits::Args),
    /// One line for a harness's status bar: model, cost, context and cache
    Statusline(statusline::Args),
    /// Write one self-contained HTML report of where tokens went and what failed
    Inspector(inspector::Args),
    /// Add events to a folder of Parquet files, or write trajectories
    Export(export::Args),
    /// Find out what a harness upgrade changed in its format
    Drift(drift::Args),
    /// List configured instructions, skills, hooks and MCP servers. As table or json
    Assets(assets::Args),
    /// Judge what is configured against what sessions used. As table or json
    Checkup(checkup::Args),
    /// List, start, check, install or remove adapters
    Adapters(adapters::Args),
    /// Print the JSON Schema of events and of each command's JSON
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// The commands that read sessions, under the name of their capability
    #[command(subcommand)]
    SessionAnalysis(Analysis),
}

#[derive(Debug, Subcommand)]
pub enum Analysis {
    /// Totals: tokens, cost, calls, failures and context. As table, json or csv
    Stats(stats::Args),
    /// List sessions, newest first or sorted. As table, json, csv or paths (their files)
    Sessions(sessions::Args),
    /// Find sessions by what was said in them. As table or json
    Search(search::Args),
    /// One session: what it spent and why, and its timeline. As table, json, markdown or atif
    Show(show::Args),
    /// Every event, as JSON Lines
    Events(events::Args),
    /// The folders that are searched, and what became of their files. As table or json
    Sources(sources::Args),
    /// Say which harness wrote a file. As table or json
    Detect(detect::Args),
}

impl Command {
    pub fn run(self, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
        match self {
            Self::Analysis(command) | Self::SessionAnalysis(command) => match command {
                Analysis::Stats(args) => stats::run(&args, context, out),
                Analysis::Sessions(args) => sessions::run(&args, context, out),
                Analysis::Search(args) => search::run(&args, context, out),
                Analysis::Show(args) => show::run(args, context, out),
                Analysis::Events(args) => events::run(&args, context, out),
                Analysis::Sources(args) => sources::run(args, context, out),
                Analysis::Detect(args) => detect::run(&args, context, out),
            },
            Self::Limits(args) => limits::run(&args, context, out),
            Self::Statusline(args) => statusline::run(&args, context, out),
            Self::Inspector(args) => inspector::run(&args, context, out),
            Self::Export(args) => export::run(&args, context, out),
            Self::Drift(args) => drift::run(&args, context, out),
            Self::Assets(args) => assets::run(&args, context, out),
            Self::Checkup(args) => checkup::run(args, context, out),
            Self::Schema(args) => schema::run(&args, context, out),
            Self::Completions(args) => completions::run(&args, context, out),
            Self::Adapters(args) => adapters::run(&args, context, out),
        }
    }
}
