//! `show`

mod describe;
mod table;

use std::io::Write;
use std::num::NonZero;

use clap::builder::NonEmptyStringValueParser;
use harnesslens_core::DiagnosticCode;
use harnesslens_core::analysis::timeline::{self, Jump, SessionTimelines, Timeline};
use harnesslens_core::analysis::{Aggregator, SessionSummary};
use harnesslens_core::price::PriceBasis;
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{ContentArgs, Format, HarnessArgs, SelectionArgs, StepArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out, cost, totals};

const JUMPS: usize = 5;
/// How many of the sessions that an ambiguous id matches are named.
const MOST_CANDIDATES: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, or enough of its start to be unique
    #[arg(value_name = "SESSION", conflicts_with = "session_id", value_parser = NonEmptyStringValueParser::new())]
    session: String,
    #[command(flatten)]
    steps: StepArgs,
    #[command(flatten)]
    selection: SelectionArgs,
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
    prices: &'a PriceBasis,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(mut args: Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    args.selection.session_id = vec![args.session.clone()];
    let mut reader = context.open_homes(&granted.harnesses, &args.selection)?;
    let mut observers = (Aggregator::new(None), args.steps.timelines());
    let Ok(mut outcome) = reader.read_events(args.content.privacy(), &mut observers);
    if !outcome.table.any_selected() {
        // Only reading every session tells whether the id is a subagent's.
        reader.selection.session_ids.clear();
        let parents = reader.read_outcome().table.sessions_with_subagent(&args.session);
        if !parents.is_empty() {
            reader.selection.session_ids = parents;
            observers = (Aggregator::new(None), args.steps.timelines());
            let Ok(of_parents) = reader.read_events(args.content.privacy(), &mut observers);
            outcome = of_parents;
        }
    }
    let (aggregator, mut timelines) = observers;

    let sessions = aggregator.sessions(&reader, &outcome);
    let session = match pick_session(&sessions, &args.session) {
        Ok(session) => session,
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
    let SessionTimelines { timelines, steps_left_out } =
        timelines.take(session.index, &outcome.table);
    let jumps = timeline::largest_jumps(&timelines, JUMPS);
    let prices = reader.options.prices.basis();
    if format == Format::Json {
        out.json(&Json {
            session,
            timelines: &timelines,
            steps_left_out: NonZero::new(steps_left_out),
            largest_context_jumps: &jumps,
            prices: &prices,
            report: &outcome.report,
        })?;
    } else {
        table::print(session, &timelines, &jumps, &reader.selection.zone, out)?;
        table::print_left_out(steps_left_out, out)?;
        totals::print_report(&outcome.report, out)?;
        cost::print_notes(&session.totals.counts.cost, &prices, out)?;
    }
    out.flush()?;
    if args.content.privacy().wants().details {
        output::eprint_line(
            "note: --include-details has no effect here. `harnesslens events` prints native records.",
        );
    }
    Ok(context.print_diagnostics(&outcome.report, format))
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
