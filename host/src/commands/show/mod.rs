//! `show`

mod answers;
mod describe;
mod markdown;
mod resume;
mod table;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::{PathBuf, is_separator};

use clap::builder::NonEmptyStringValueParser;
use harnesslens_core::DiagnosticCode;
use harnesslens_core::analysis::timeline::{self, Jump, SessionTimelines, Timeline, Timelines};
use harnesslens_core::analysis::{Aggregator, SessionSummary, Trajectories};
use harnesslens_core::paths::expand_tilde;
use harnesslens_core::price::PriceBasis;
use harnesslens_core::report::Report;
use harnesslens_core::scan::{Outcome, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use self::answers::Answers;
use crate::args::{ContentArgs, Format, HarnessArgs, InputArgs, StepArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out, cost, json, totals};

/// Stands for the newest session of the selection, unless a session has this id.
const LAST: &str = "last";
/// Stands for the one session of a file that was named in the place of an id.
const ONLY: &str = "";
const JUMPS: usize = 5;
/// How many of the sessions that an ambiguous id matches are named.
const MOST_CANDIDATES: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, enough of its start to be unique, `last` for the newest, or a file
    #[arg(value_name = "SESSION", value_parser = NonEmptyStringValueParser::new())]
    session: String,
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
    session: &'a SessionSummary,
    /// The main agent's, then each subagent's.
    timelines: &'a [Timeline],
    /// How many steps are beyond `--max-steps`, if any. The timelines and jumps lack them, and
    /// `session` counts them. `--max-steps 0` keeps them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    steps_left_out: Option<NonZero<u64>>,
    largest_context_jumps: &'a [Jump],
    /// The command line that resumes it, where its harness has one.
    resume_command: Option<&'a str>,
    prices: &'a PriceBasis,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(mut args: Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    if let Some(file) = as_file(&args.session)? {
        args.session = ONLY.into();
        args.input.files.files.insert(0, file);
    }
    let args = &args;
    let format =
        context.global.format(&[Format::Table, Format::Json, Format::Markdown, Format::Atif])?;
    let mut reader = context.open(&args.harnesses, &args.input)?;
    let is_last = select(&args.session, &mut reader)?;
    let ((aggregator, mut timelines), mut outcome) = read(args, format, is_last, &mut reader);

    let sessions = aggregator.sessions(&reader, &outcome);
    let session = match pick_session(&sessions, &args.session) {
        Ok(session) => session,
        Err(_) if is_last => {
            let exit = context.conclude(&reader, &outcome, format, out)?;
            return Ok(if reader.selection.needs_session { exit } else { Exit::WrongUsage });
        }
        Err(failure) => {
            outcome.report.diagnostics.retain(|it| it.code != DiagnosticCode::UnknownSession);
            context.print_diagnostics(&outcome.report, format);
            if Exit::after_selecting(&reader, &outcome) == Exit::Findings {
                output::eprint_line(format_args!("error: {failure}"));
                return Ok(Exit::Findings);
            }
            return Err(failure);
        }
    };
    outcome.table.keep_only([session.index]);
    let SessionTimelines { timelines, steps_left_out } =
        timelines.take(session.index, &outcome.table);
    let jumps = timeline::largest_jumps(&timelines, JUMPS);
    let prices = reader.options.prices.basis();
    let zone = &reader.selection.zone;
    let manifest = reader.harnesses[outcome.table[session.index].harness].manifest();
    let resume_id = outcome.table[session.index].resume_id.as_deref();
    let resume_command = resume::command(manifest, session, resume_id);
    match format {
        Format::Json => out.json(&Json {
            session,
            timelines: &timelines,
            steps_left_out: NonZero::new(steps_left_out),
            largest_context_jumps: &jumps,
            resume_command: resume_command.as_deref(),
            prices: &prices,
            report: &outcome.report,
        })?,
        Format::Atif => print_trajectory(args, &reader, session, out)?,
        Format::Markdown => {
            let page = markdown::Page { session, zone, max_chars: args.content.max_text };
            page.print(&timelines, steps_left_out, out)?;
        }
        _ => {
            let stats = &aggregator.stats(&outcome);
            let workspace = session.workspace.as_deref();
            let answers = Answers { stats, timelines: &timelines, jumps: &jumps, workspace, zone };
            out.page();
            table::print(session, &answers, out)?;
            table::print_left_out(steps_left_out, out)?;
            totals::print_report(&outcome.report, out)?;
            cost::print_notes(&session.totals.counts.cost, &prices, out)?;
            table::print_resume_command(resume_command.as_deref(), out)?;
        }
    }
    out.flush()?;
    print_notes(args, format);
    Ok(context.print_diagnostics(&outcome.report, format))
}

/// No id has a separator or an extension, so a folder that is named like one is not taken.
fn as_file(given: &str) -> Result<Option<PathBuf>, Failure> {
    let file =
        expand_tilde(given.into()).map_err(|error| Failure::WrongUsage(error.to_string()))?;
    let is_path = given.contains(is_separator) || given.contains('.');
    Ok(Some(file).filter(|file| given == "-" || (is_path && file.exists())))
}

/// Narrows the selection to the `given` session. Returns whether that stands for the newest.
fn select(given: &str, reader: &mut Reader<'_>) -> Result<bool, Failure> {
    let mut listed = reader.plan.sources.iter().filter_map(|it| it.source.session_id.as_deref());
    let is_last = given.eq_ignore_ascii_case(LAST) && !listed.any(|id| id == given);
    if is_last {
        reader.selection.limit = Some(1);
    } else if given != ONLY {
        if !reader.selection.session_ids.is_empty() {
            return Err(Failure::WrongUsage("give either a SESSION or --session-id".into()));
        }
        reader.selection.session_ids = vec![given.to_owned()];
    }
    Ok(is_last)
}

fn read<'z>(
    args: &Args,
    format: Format,
    is_last: bool,
    reader: &mut Reader<'_>,
) -> ((Aggregator<'z>, Timelines), Outcome) {
    let mut privacy = args.content.privacy();
    if format == Format::Markdown {
        privacy = privacy.with_whole_edits();
    }
    if privacy.wants().content {
        privacy = privacy.with_titles();
    }
    let mut observers = (Aggregator::new(None), args.steps.timelines());
    let Ok(mut outcome) = reader.read_events(privacy, &mut observers);
    if !outcome.table.any_selected() && !is_last && args.session != ONLY {
        // Only reading every session tells whether the id is a subagent's.
        reader.selection.session_ids.clear();
        let parents = reader.read_outcome().table.sessions_with_subagent(&args.session);
        if !parents.is_empty() {
            reader.selection.session_ids = parents;
            observers = (Aggregator::new(None), args.steps.timelines());
            let Ok(of_parents) = reader.read_events(privacy, &mut observers);
            outcome = of_parents;
        }
    }
    (observers, outcome)
}

/// Reads the session again, because a trajectory has no limit on its steps.
fn print_trajectory(
    args: &Args,
    reader: &Reader<'_>,
    session: &SessionSummary,
    out: &mut Out,
) -> io::Result<()> {
    let mut trajectories = Trajectories::default();
    let Ok(Outcome { table, .. }) = reader.read_events(args.content.privacy(), &mut trajectories);
    for (index, read) in table.sessions() {
        let harness = reader.harnesses[read.harness].id();
        if read.id == session.session_id && harness == session.harness {
            json::write_unversioned(out, &trajectories.take(index, harness, &table))?;
        }
    }
    Ok(())
}

fn print_notes(args: &Args, format: Format) {
    let wants = args.content.privacy().wants();
    if wants.details {
        output::eprint_line(
            "note: --include-details has no effect here. `harnesslens events` prints native records.",
        );
    }
    if matches!(format, Format::Markdown | Format::Atif) && !wants.any_text() {
        output::eprint_line(
            "note: --include-messages adds prompts and answers, and --include-content all text",
        );
    }
}

/// The one of `sessions` whose id is `given`, or else the only one.
fn pick_session<'s>(
    sessions: &'s [SessionSummary],
    given: &str,
) -> Result<&'s SessionSummary, Failure> {
    let exact: Vec<_> = sessions.iter().filter(|session| *session.session_id == *given).collect();
    if let [session] = exact[..] {
        return Ok(session);
    }
    match sessions {
        [session] => Ok(session),
        _ if given == ONLY => Err(Failure::WrongUsage(format!(
            "it holds {} sessions. Give `last` or an id before it: `harnesslens sessions` lists them.",
            sessions.len()
        ))),
        [] => Err(Failure::WrongUsage(format!(
            "no session matches `{given}`. `harnesslens sessions` lists them."
        ))),
        _ => {
            let mut names = Vec::new();
            for session in sessions.iter().take(MOST_CANDIDATES) {
                names.push(format!("{} ({})", session.session_id, session.harness));
            }
            Err(Failure::WrongUsage(format!(
                "`{given}` matches {} sessions, among them {}. Give more of the id, or --harness.",
                sessions.len(),
                names.join(", "),
            )))
        }
    }
}
