//! `inspector`

use std::fmt::Display;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use harnesslens_core::analysis::Aggregator;
use harnesslens_core::analysis::timeline::Timelines;
use harnesslens_core::report::Report;
use harnesslens_core::scan::{Outcome, Reader};
use harnesslens_core::select::Zone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{ContentArgs, Format, HarnessArgs, InputArgs, StepArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inspector::{Destination, Page};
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
    steps: StepArgs,
    #[command(flatten)]
    input: InputArgs,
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
    /// How many steps of its sessions are beyond `--max-steps`, if any. The totals count them.
    #[serde(skip_serializing_if = "Option::is_none")]
    steps_left_out: Option<NonZero<u64>>,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let privacy = args.content.privacy();
    if privacy.wants().details {
        return Err(Failure::WrongUsage(
            "the page does not show native records. `harnesslens events --include-details` does."
                .into(),
        ));
    }
    let destination = destination(&args.output)?;
    let mut reader = context.open(&args.harnesses, &args.input)?;
    guard::refuse_inside(destination.path(), "--output", &reader, &context.registry)?;
    let zone = reader.selection.zone.clone();
    let Reading { aggregator, timelines, outcome, matching } =
        read_newest(&mut reader, args, &zone);

    let page = Page::new(&reader, &outcome, &aggregator, timelines, privacy, matching);
    destination.write(&page).map_err(|error| unwritable(&args.output, error))?;

    let path = &destination.path().to_string_lossy();
    let sessions = page.sessions.len();
    let sessions_left_out = page.sessions_left_out;
    let steps_left_out = NonZero::new(page.steps_left_out());
    if format == Format::Json {
        out.json(&Json {
            path,
            sessions,
            sessions_left_out,
            steps_left_out,
            report: &outcome.report,
        })?;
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
    if let Some(steps) = steps_left_out {
        let steps = units::counted(steps.get(), "step");
        output::eprint_line(format_args!(
            "note: the page leaves out {steps}, which its totals include; --max-steps 0 holds all"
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

/// What the page is made from.
struct Reading<'z> {
    aggregator: Aggregator<'z>,
    timelines: Timelines,
    outcome: Outcome,
    /// How many sessions the selection has without its limit.
    matching: usize,
}

/// Sets the limit if more sessions match than the page holds, and reads those within it.
fn read_newest<'z>(reader: &mut Reader<'_>, args: &Args, zone: &'z Zone) -> Reading<'z> {
    let given = reader.selection.limit.take();
    // A source nearly always holds one session, so with few sources one reading is likely enough.
    if given.is_none() && reader.plan.sources.len() <= DEFAULT_LIMIT {
        let all = read(reader, args, zone);
        if all.matching <= DEFAULT_LIMIT {
            return all;
        }
    }
    let matching = reader.read_outcome().table.newest_first().len();
    reader.selection.limit = match given {
        None if matching > DEFAULT_LIMIT => Some(DEFAULT_LIMIT),
        _ => given,
    };
    Reading { matching, ..read(reader, args, zone) }
}

fn read<'z>(reader: &Reader<'_>, args: &Args, zone: &'z Zone) -> Reading<'z> {
    let mut observers = (Aggregator::new(Some(zone)), args.steps.timelines());
    let mut privacy = args.content.privacy().with_whole_edits();
    let wants = privacy.wants();
    if wants.content || wants.messages || wants.user_text {
        privacy = privacy.with_titles();
    }
    let Ok(outcome) = reader.read_events(privacy, &mut observers);
    let (aggregator, timelines) = observers;
    let matching = outcome.table.newest_first().len();
    Reading { aggregator, timelines, outcome, matching }
}

fn unwritable(path: &Path, error: impl Display) -> Failure {
    Failure::Failed(format!("cannot write {}: {error}. Give another --output.", path.display()))
}
