//! `inspector`

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use harnesslens_core::analysis::Aggregator;
use harnesslens_core::analysis::timeline::Timelines;
use harnesslens_core::report::Report;
use harnesslens_core::scan::Reader;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{ContentArgs, Format, HarnessArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inspector::{self, Destination, Page};
use crate::output::{self, Out, units};
use crate::{guard, platform};

const DEFAULT_LIMIT: usize = 100;

#[derive(Debug, clap::Args)]
#[command(after_help = "The page holds the 100 newest sessions, unless --limit says otherwise.")]
pub struct Args {
    /// Write the page here, in place of any file of that name
    #[arg(long, short, value_name = "FILE", default_value = "harnesslens-inspector.html")]
    output: PathBuf,
    /// Open the page in your browser
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    content: ContentArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// The page, as an absolute path.
    path: &'a str,
    /// How many sessions it holds.
    sessions: usize,
    /// How many older sessions match the selection, and are beyond its limit.
    sessions_left_out: usize,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let privacy = args.content.privacy();
    if privacy.wants().details {
        return Err(Failure::WrongUsage(
            "the page does not show native records. `harnesslens events --include-details` does."
                .into(),
        ));
    }
    let destination = destination(&args.output)?;
    let mut reader = context.open_homes(&granted.harnesses, &args.selection)?;
    guard::refuse_inside(destination.path(), &reader, &context.registry)?;
    let matching = count_and_limit(&mut reader);
    let mut observers = (Aggregator::new(Some(&reader.selection.zone)), Timelines::default());
    let Ok(outcome) = reader.read_events(privacy, &mut observers);
    let (aggregator, timelines) = observers;

    let page = Page::new(&reader, &outcome, &aggregator, timelines, privacy, matching);
    let html = inspector::html(&page).map_err(|error| unwritable(&args.output, error))?;
    destination.write(&html).map_err(|error| unwritable(&args.output, error))?;

    let path = &destination.path().to_string_lossy();
    let sessions = page.sessions.len();
    let sessions_left_out = page.sessions_left_out;
    if format == Format::Json {
        out.json(&Json { path, sessions, sessions_left_out, report: &outcome.report })?;
    } else {
        out.line(path)?;
    }
    out.flush()?;
    if sessions_left_out > 0 {
        let older = units::counted(sessions_left_out as u64, "older session");
        output::eprint_line(format_args!(
            "note: the page leaves out {older}; --limit {matching} holds all"
        ));
    }
    if args.open
        && let Err(reason) = platform::open_in_browser(destination.path())
    {
        output::eprint_line(format_args!(
            "warning: {reason}. Open the page in a browser yourself."
        ));
    }
    context.conclude(&reader, &outcome, format, out)
}

fn destination(given: &Path) -> Result<Destination, Failure> {
    if given == "-" {
        return Err(Failure::WrongUsage(
            "the page goes to a file. Give --output a file's name.".into(),
        ));
    }
    Destination::resolve(given).map_err(|error| unwritable(given, error))
}

/// Counts the sessions that match, which requires reading them all, and then sets the limit.
fn count_and_limit(reader: &mut Reader<'_>) -> usize {
    let given = reader.selection.limit.take();
    let matching = reader.read_outcome().table.newest_first().len();
    reader.selection.limit = match given {
        None if matching > DEFAULT_LIMIT => Some(DEFAULT_LIMIT),
        _ => given,
    };
    matching
}

fn unwritable(path: &Path, error: impl Display) -> Failure {
    Failure::Failed(format!("cannot write {}: {error}. Give another --output.", path.display()))
}
