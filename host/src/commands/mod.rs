//! The commands. Each connects the stages, and words its result.

mod adapters;
mod assets;
mod checkup;
mod completions;
mod detect;
mod drift;
mod events;
mod export;
mod inspector;
mod schema;
mod sessions;
mod show;
mod sources;
mod stats;

use std::io::Write;

use clap::Subcommand;
use harnesslens_adapter_api::Capability;

use crate::cli::{Format, Global};
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::registry::{Granted, Registry};
use crate::report::Detail;
use crate::scan::{Outcome, Reader};

const NO_ADAPTER: &str =
    "No adapter is loaded. Give --adapter-dir DIR, or run `harnesslens adapters install`.";
const LOOK_ELSEWHERE: &str =
    "Give --<id>-home DIR to look elsewhere, or try `harnesslens stats --demo`.";

#[derive(Debug, Subcommand)]
pub enum Command {
    #[command(flatten)]
    Analysis(Analysis),
    /// Write one self-contained HTML report of where tokens went and what failed
    Inspector(inspector::Args),
    /// Add events to a folder of Parquet files, for a warehouse
    Export(export::Args),
    /// Find out what a harness upgrade changed in its format
    Drift(drift::Args),
    /// List configured instructions, skills, hooks and MCP servers. As table or json
    Assets(assets::Args),
    /// Judge what is configured against what sessions used. As table or json
    Checkup(checkup::Args),
    /// List, check, install or remove adapters
    Adapters(adapters::Args),
    /// Print the JSON Schema of events and of each command's JSON
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// The first six commands, under the name of their capability
    #[command(subcommand)]
    SessionAnalysis(Analysis),
}

#[derive(Debug, Subcommand)]
pub enum Analysis {
    /// Totals: prompts, calls, failures, tokens and context. As table, json or csv
    Stats(stats::Args),
    /// List sessions, newest first. As table, json, csv or paths (their files)
    Sessions(sessions::Args),
    /// One session as a timeline, with its largest context jumps. As table or json
    Show(show::Args),
    /// Every event, as JSON Lines
    Events(events::Args),
    /// The folders that are searched, and what became of their files. As table or json
    Sources(sources::Args),
    /// Say which harness wrote a file. As table or json
    Detect(detect::Args),
}

/// The capability that a top-level command needs. Without one it is granted no adapter.
pub fn capability(command: &str) -> Option<Capability> {
    match command {
        "stats" | "sessions" | "show" | "events" | "sources" | "detect" | "session-analysis" => {
            Some(Capability::SessionAnalysis)
        }
        "inspector" | "export" | "drift" => Some(Capability::SessionAnalysis),
        "assets" => Some(Capability::AssetInventory),
        "checkup" => Some(Capability::Checkup),
        _ => None,
    }
}

/// What every command is given.
pub struct Context<'r> {
    pub registry: &'r Registry,
    /// The adapters that the gate lets this command use.
    pub granted: Granted<'r>,
    pub global: Global,
}

impl Command {
    pub fn run(self, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
        match self {
            Self::Analysis(command) | Self::SessionAnalysis(command) => match command {
                Analysis::Stats(args) => stats::run(&args, context, out),
                Analysis::Sessions(args) => sessions::run(&args, context, out),
                Analysis::Show(args) => show::run(args, context, out),
                Analysis::Events(args) => events::run(&args, context, out),
                Analysis::Sources(args) => sources::run(&args, context, out),
                Analysis::Detect(args) => detect::run(&args, context, out),
            },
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

impl Context<'_> {
    /// Ends a command that has read sessions: prints the diagnostics after its result, and says
    /// where it looked if it found nothing.
    fn conclude(
        &self,
        reader: &Reader<'_>,
        outcome: &Outcome,
        format: Format,
        out: &mut Out,
    ) -> Result<Exit, Failure> {
        out.flush()?;
        let exit = self.global.conclude(&outcome.report, format);
        if !outcome.roster.any_selected() {
            let has_more_to_say =
                !reader.plan.sources.is_empty() || !outcome.report.diagnostics.is_empty();
            let is_brief = format == Format::Table && has_more_to_say;
            explain_nothing(reader, if is_brief { self.global.detail() } else { Detail::Full });
        }
        Ok(exit)
    }
}

fn explain_nothing(reader: &Reader<'_>, detail: Detail) {
    let plan = &reader.plan;
    if reader.harnesses.is_empty() {
        return output::say(NO_ADAPTER);
    }
    let narrowed = reader.selection.is_narrowed() && !plan.sources.is_empty();
    let found =
        if narrowed { "No session matches the selection." } else { "No sessions were found." };
    if !plan.files.is_empty() {
        return output::say(found);
    }
    if detail == Detail::Brief {
        return output::say(format_args!("{found} `harnesslens sources` says what was searched."));
    }
    output::say(format_args!("{found} Searched:"));
    let width = reader.harnesses.iter().map(|harness| harness.id().len()).max().unwrap_or(0);
    for root in &plan.roots {
        let absent = if root.may_exist() { "" } else { " (absent)" };
        let (id, path) = (reader.harnesses[root.harness].id(), plan.shown(&root.path));
        output::say(format_args!("  {id:width$}  {path}{absent}"));
    }
    output::say(LOOK_ELSEWHERE);
}
