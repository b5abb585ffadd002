//! `sessions`

mod order;
mod table;

use std::io;

use foldhash::HashSet;
use harnesslens_adapter_api::Wants;
use harnesslens_core::analysis::{Aggregator, Dimension, SessionSummary};
use harnesslens_core::price::PriceBasis;
use harnesslens_core::privacy::Privacy;
use harnesslens_core::report::Report;
use harnesslens_core::scan::{Outcome, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use self::order::OrderArgs;
use self::table::Listing;
use crate::args::{Format, HarnessArgs, InputArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::short_ids::ShortIds;
use crate::output::{self, Out, cost, csv};

/// Enough of a prompt for a title.
const READ_CHARS: usize = 1000;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Include each session's title, or else its first prompt
    #[arg(long)]
    include_user_text: bool,
    #[command(flatten)]
    order: OrderArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// By the time at which they began, newest first, or else by `--sort`.
    sessions: &'a [SessionSummary],
    prices: &'a PriceBasis,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format =
        context.global.format(&[Format::Table, Format::Json, Format::Csv, Format::Paths])?;
    let mut reader = context.open(&args.harnesses, &args.input)?;
    let late_limit = reader.selection.limit.take_if(|_| args.order.needs_all());
    let mut wants = Wants::default();
    wants.user_text = args.include_user_text;
    wants.titles = args.include_user_text;
    let privacy = Privacy::new(wants, READ_CHARS, false).figures_only();
    let (aggregator, mut outcome) =
        reader.read_once(privacy, || Aggregator::new(None).only_for(&[Dimension::Model]));
    let mut sessions = aggregator.sessions(&reader, &outcome);
    let has_any = !sessions.is_empty();
    if args.order.needs_all() && has_any {
        args.order.apply(&mut sessions);
        sessions.truncate(late_limit.unwrap_or(usize::MAX));
        outcome.table.keep_only(sessions.iter().map(|session| session.index));
    }

    let prices = reader.options.prices.basis();
    match format {
        Format::Json => {
            out.json(&Json { sessions: &sessions, prices: &prices, report: &outcome.report })?
        }
        Format::Csv => print_csv(&sessions, args.include_user_text, out)?,
        Format::Paths => print_paths(&sessions, &reader, &outcome, out)?,
        _ if sessions.is_empty() => {}
        _ => {
            let total = aggregator.totals(&outcome).counts.cost;
            let listing = Listing {
                sessions: &sessions,
                ids: ShortIds::new(&reader, &outcome),
                total: &total,
                sort: args.order.sort,
                has_titles: args.include_user_text,
                zone: &reader.selection.zone,
            };
            out.page();
            listing.print(out)?;
            cost::print_notes(&total, &prices, out)?;
        }
    }
    if has_any && sessions.is_empty() {
        output::eprint_line(
            "No session called that model. `harnesslens stats --by model` lists them.",
        );
        let exit = context.print_diagnostics(&outcome.report, format);
        return Ok(exit.max(Exit::after_selecting(&reader, &outcome)));
    }
    context.conclude(&reader, &outcome, format, out)
}

/// Other programs open these, so they are the real paths, with no private name hidden.
fn print_paths(
    sessions: &[SessionSummary],
    reader: &Reader<'_>,
    outcome: &Outcome,
    out: &mut Out,
) -> io::Result<()> {
    let files = outcome.files_by_session();
    let mut printed = HashSet::default();
    for session in sessions {
        for &path in files.get(&session.index).into_iter().flatten() {
            if printed.insert(path) {
                out.path(&reader.plan.without_temporary(path))?;
            }
        }
    }
    Ok(())
}

fn print_csv(sessions: &[SessionSummary], has_titles: bool, out: &mut Out) -> io::Result<()> {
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
        let last = if has_titles { vec![session.title.clone()] } else { Vec::new() };
        rows.push(csv::Row { labels, counts: &session.totals.counts, last });
    }
    csv::write(out, names.map(str::to_owned), rows, if has_titles { &["title"] } else { &[] })
}
