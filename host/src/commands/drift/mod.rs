//! `drift`

mod baseline;
mod print;
pub mod scan;

use std::fs;
use std::path::Path;

use harnesslens_core::drift::Baselines;

use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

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

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    match &args.action {
        Action::Scan(args) => scan::run(args, context, out),
        Action::Baseline(args) => baseline::run(args, context, out),
    }
}

fn read_baselines(path: &Path) -> Result<Baselines, Failure> {
    let shown = path.display();
    let text = fs::read_to_string(path).map_err(|error| {
        Failure::Failed(format!("the baseline {shown} cannot be read: {error}"))
    })?;
    Baselines::parse(&text)
        .map_err(|unusable| Failure::Failed(format!("the baseline {shown} {unusable}")))
}
