//! `sessions`

use std::io;

use foldhash::HashSet;
use harnesslens_core::analysis::{Aggregator, Cost, Dimension, SessionSummary};
use harnesslens_core::price::PriceBasis;
use harnesslens_core::report::Report;
use harnesslens_core::scan::{Outcome, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Figure, Path, Spare, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, cost, csv, units};

/// The fewest characters of an id that the table shows.
const SHORT_ID: usize = 8;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// By the time at which they began, newest first.
    sessions: &'a [SessionSummary],
    prices: &'a PriceBasis,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format =
        context.global.format(&[Format::Table, Format::Json, Format::Csv, Format::Paths])?;
    let reader = context.open_homes(&granted.harnesses, &args.selection)?;
    let (aggregator, outcome) =
        reader.read_totals(|| Aggregator::new(None).only_for(&[Dimension::Model]));
    let sessions = aggregator.sessions(&reader, &outcome);
    let prices = reader.options.prices.basis();
    match format {
        Format::Json => {
            out.json(&Json { sessions: &sessions, prices: &prices, report: &outcome.report })?
        }
        Format::Csv => print_csv(&sessions, out)?,
        Format::Paths => print_paths(&reader, &outcome, out)?,
        _ if sessions.is_empty() => {}
        _ => {
            let total = aggregator.totals(&outcome).counts.cost;
            print_table(&sessions, &total, &reader, out)?;
            cost::print_notes(&total, &prices, out)?;
        }
    }
    context.conclude(&reader, &outcome, format, out)
}

/// Other programs open these, so they are the real paths, with no private name hidden.
fn print_paths(reader: &Reader<'_>, outcome: &Outcome, out: &mut Out) -> io::Result<()> {
    let files = outcome.files_by_session();
    let mut printed = HashSet::default();
    for session in outcome.table.newest_first() {
        for &path in files.get(&session).into_iter().flatten() {
            if printed.insert(path) {
                out.path(&reader.plan.without_temporary(path))?;
            }
        }
    }
    Ok(())
}

fn print_csv(sessions: &[SessionSummary], out: &mut Out) -> io::Result<()> {
    let names = ["harness", "session_id", "started", "workspace", "branch", "partial"];
    let mut rows = Vec::new();
    for session in sessions {
        let labels = vec![
            Some(session.harness.clone()),
            Some(session.session_id.to_string()),
            session.started.map(|started| started.0.to_string()),
            session.workspace.as_deref().map(str::to_owned),
            session.branch.as_deref().map(str::to_owned),
            Some(session.totals.partial.to_string()),
        ];
        rows.push((labels, &session.totals.counts));
    }
    csv::write(out, names.map(str::to_owned), rows, None)
}

fn print_table(
    sessions: &[SessionSummary],
    total: &Cost,
    reader: &Reader<'_>,
    out: &mut Out,
) -> io::Result<()> {
    // A shortened id must also be unique among the sessions that the selection leaves out.
    let mut ids: Vec<&str> = sessions.iter().map(|session| &*session.session_id).collect();
    for planned in &reader.plan.sources {
        ids.extend(planned.source.session_id.as_deref());
    }
    ids.sort_unstable();
    ids.dedup();

    let mut table = Table::new([
        ("Session", Whole),
        ("Harness", Whole),
        ("Started", Whole),
        ("Tokens", Figure),
        ("Cost", Figure),
        ("Calls", Spare),
        ("Failed", Spare),
        ("Workspace", Path),
    ]);
    let any_partial = sessions.iter().any(|session| session.totals.partial);
    let unmarked = if any_partial { " " } else { "" };
    for session in sessions {
        let counts = &session.totals.counts;
        let mark = if session.totals.partial { "*" } else { unmarked };
        table.row(cells![
            unique_start(&session.session_id, &ids),
            session.harness.as_str(),
            units::minute(session.started, &reader.selection.zone),
            units::or_dash(counts.usage.total().map(units::rounded)) + mark,
            cost::cell(&counts.cost, total),
            counts.model_calls,
            counts.failed_tool_calls,
            units::or_dash(session.workspace.as_deref()),
        ]);
    }
    table.print(out)?;
    out.line("")?;
    let partial = if any_partial { " * Partial." } else { "" };
    let count = units::counted(sessions.len() as u64, "session");
    out.line(format_args!("{count}.{partial} `harnesslens show SESSION` opens one."))
}

/// The start of `id`, long enough to tell it from the others of the sorted `ids`.
fn unique_start<'a>(id: &'a str, ids: &[&str]) -> &'a str {
    let index = ids.partition_point(|other| *other < id);
    let before = ids[..index].last().map_or(0, |other| common_prefix_len(id, other));
    let after = ids.get(index + 1).map_or(0, |other| common_prefix_len(id, other));
    let length = SHORT_ID.max(before.max(after) + 1);
    &id[..id.ceil_char_boundary(length)]
}

fn common_prefix_len(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}
