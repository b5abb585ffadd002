//! `drift`

pub mod accept;
mod baseline;
mod print;
pub mod repair;
pub mod scan;

use std::fs;
use std::io::Write;
use std::path::Path;

use harnesslens_core::drift::{Baselines, Expected};
use harnesslens_core::files::private;
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::registry::Harness;
use harnesslens_core::scan::Reader;
use harnesslens_core::user_file::UserFile;
use typed_index_collections::TiVec;

use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::replace::{Access, replace};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Compare transcripts with the validated format. As table, json or markdown
    Scan(scan::Args),
    /// Add a rule for each renamed field, so that every command reads it again
    Repair(repair::Args),
    /// Record the present findings as seen, so that they stop warning and failing
    Accept(accept::Args),
    /// Write down the format of transcripts, for `drift scan --baseline` or for an adapter
    Baseline(baseline::Args),
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    match &args.action {
        Action::Scan(args) => scan::run(args, context, out),
        Action::Repair(args) => repair::run(args, context, out),
        Action::Accept(args) => accept::run(args, context, out),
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

/// Writes one of the user's files, and returns its path.
fn save(file: &UserFile) -> Result<String, Failure> {
    let Some(path) = &file.path else {
        return Err(Failure::Failed("there is no home folder to keep the file in".into()));
    };
    private::create_folders(path.parent().unwrap_or(path))
        .and_then(|()| replace(path, Access::AsBefore, |new| new.write_all(file.text.as_bytes())))
        .map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))?;
    Ok(path.display().to_string())
}

/// What each harness's records are compared with.
fn expectations(reader: &Reader<'_>, mut file: Option<Baselines>) -> TiVec<HarnessIndex, Expected> {
    let mut expectations = TiVec::new();
    for (index, harness) in reader.harnesses.iter_enumerated() {
        let is_read = reader.plan.has_sources(index);
        expectations.push(if is_read {
            expected(harness, file.as_mut())
        } else {
            Expected::default()
        });
    }
    expectations
}

/// Prints a note if `file` lacks the harness, and a warning if there is no baseline at all.
fn expected(harness: &Harness<'_>, file: Option<&mut Baselines>) -> Expected {
    let id = harness.id();
    let mut stored = None;
    if let Some(file) = file {
        stored = file.harnesses.remove(id);
        if stored.is_none() {
            output::eprint_line(format_args!(
                "note: {id}: --baseline lacks it, so the adapter's own is used"
            ));
        }
    }
    let expected = Expected::new(harness, stored);
    if expected.baseline.is_none() {
        let reason = match &expected.unusable {
            Some(why) => format!("the adapter's baseline {why}"),
            None => "the adapter has no baseline".to_owned(),
        };
        output::eprint_line(format_args!(
            "warning: {id}: {reason}; only records that it fails to read are found"
        ));
    }
    expected
}
