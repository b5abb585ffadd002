//! `drift`

mod baseline;
mod print;
pub mod scan;

use std::fs;
use std::path::Path;

use super::Context;
use crate::drift::Baselines;
use crate::exit::{Exit, Failure};
use crate::output::Out;
use crate::scan::Reader;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Compare transcripts with the validated format. As table, json or markdown
    Scan(scan::Args),
    /// Write down the format of transcripts, for `drift scan --baseline` or for an adapter
    Baseline(baseline::Args),
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    match &args.action {
        Action::Scan(args) => scan::run(args, context, out),
        Action::Baseline(args) => baseline::run(args, context, out),
    }
}

fn read_baselines(path: &Path) -> Result<Baselines, Failure> {
    let failed = |what| Failure::Failed(format!("the baseline {} {what}", path.display()));
    let text =
        fs::read_to_string(path).map_err(|error| failed(format!("cannot be read: {error}")))?;
    Baselines::parse(&text).map_err(|unusable| failed(unusable.to_string()))
}

/// Whether the granted harness number `harness` has anything to read.
fn has_sources(reader: &Reader<'_>, harness: usize) -> bool {
    reader.plan.sources.iter().any(|found| found.harness == harness)
}
