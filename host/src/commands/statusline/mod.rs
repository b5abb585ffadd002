//! `statusline`
//!
//! A harness shows this line all the time. So nothing here warns or fails: a figure that cannot be
//! had is left out, or shown as a dash.

mod input;

use std::convert::Infallible;

use harnesslens_adapter_api::Usage;
use harnesslens_core::analysis::{Aggregator, Counts, Dimension, Group, SessionSummary};
use harnesslens_core::discover;
use harnesslens_core::registry::Harnesses;
use harnesslens_core::scan::{Observer, ReadOptions, Reader, Row};
use harnesslens_core::select::{Horizon, Selection, Span, Window, Zone};

use self::input::{Input, percent};
use crate::args::{HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::table::shortened;
use crate::output::{Out, units};

const MODEL_WIDTH: usize = 24;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The zone in which today begins, such as Europe/Paris [default: local]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<String>,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

/// What the transcripts say.
#[derive(Default)]
struct Figures {
    session: Option<SessionSummary>,
    /// `None` if the homes could not be read.
    today: Option<String>,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let input = Input::from_stdin();
    let figures = read(args, &input, context).unwrap_or_default();
    let session = figures.session.as_ref().map(|session| &session.totals);

    let mut parts = Vec::new();
    parts.extend(input.model.as_deref().map(|model| shortened(model, MODEL_WIDTH)));
    let estimate = session.filter(|totals| totals.counts.cost.usd.is_some());
    match (estimate, input.recorded_usd) {
        (Some(totals), _) => {
            parts.push(format!("session {}", cost(&totals.counts, totals.partial)))
        }
        (None, Some(usd)) => parts.push(format!("session {} (recorded)", units::dollars(usd))),
        (None, None) if input.session_id.is_some() => parts.push("session -".into()),
        (None, None) => {}
    }
    parts.push(format!("today {}", units::or_dash(figures.today)));
    parts.extend(input.context_percent.map(|percent| format!("context {percent:.0}%")));
    let reuse = session.and_then(|totals| {
        let lanes = totals.counts.usage;
        let prompt = Usage::new().input(lanes.input).cache_creation(lanes.cache_creation);
        cache_reuse(prompt.cache_read(lanes.cache_read))
    });
    let reuse = reuse.or(cache_reuse(input.latest_call));
    parts.extend(reuse.map(|percent| format!("cache {percent:.0}%")));
    out.line(parts.join(" | "))?;
    Ok(Exit::Done)
}

/// Reads the session and all of today in one pass.
fn read(args: &Args, input: &Input, context: &Context) -> Option<Figures> {
    let harnesses = args.harnesses.grant(&context.registry).ok()?.harnesses;
    let zone = args.timezone.as_deref().map_or(Ok(Zone::default()), Zone::named).ok()?;
    let midnight =
        Window::parse(Some("today"), None, &zone, jiff::Timestamp::now()).ok()?.since()?;
    let today = zone.civil(midnight).date().to_string();

    let horizon = Horizon { since: midnight, sessions: input.session_id.iter().cloned().collect() };
    let selection = Selection { horizon: Some(horizon), ..Selection::default() };
    let reader = open(&harnesses, selection, discover::Input::Homes, context)?;
    let ((aggregator, divided), outcome) = reader.read_totals(|| {
        let divided = DividedTotals { window: Window::new(Some(midnight), None), any: false };
        (Aggregator::new(Some(&zone)).only_for(&[]), divided)
    });
    let days = aggregator.groups(&[Dimension::Day], &outcome.table, &harnesses);
    let is_today = |group: &&Group| group.labels[&Dimension::Day].as_ref() == Some(&today);
    let mut sessions = aggregator.sessions(&reader, &outcome);

    let is_of_today =
        |it: &&SessionSummary| it.totals.last_event.is_some_and(|last| last.0 >= midnight);
    let is_partial = sessions.iter().filter(is_of_today).any(|session| session.totals.partial)
        || divided.any
        || reader.plan.diagnostics.iter().any(|it| it.code.policy().makes_partial);
    let today = match days.iter().find(is_today) {
        Some(day) if day.counts.model_calls != Some(0) || day.counts.cost.usd.is_some() => {
            cost(&day.counts, is_partial)
        }
        _ if is_partial => "-".into(),
        _ => units::dollars(0.0),
    };
    sessions.retain(|session| input.session_id.as_deref() == Some(&session.session_id));
    let session = sessions.pop().or_else(|| named_session(&harnesses, input, context));
    Some(Figures { session, today: Some(today) })
}

/// Looks for a total of tokens that were used both inside and outside `window`.
struct DividedTotals {
    window: Window,
    any: bool,
}

impl Observer for DividedTotals {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        let span = Span::of_total(row.event).filter(|_| !row.replayed);
        self.any |= span.is_some_and(|span| self.window.divides(span));
        Ok(())
    }
}

/// The session in the transcript that the harness names, which may lie outside every home.
fn named_session(
    harnesses: &Harnesses<'_>,
    input: &Input,
    context: &Context,
) -> Option<SessionSummary> {
    let files = [input.transcript.clone().filter(|path| path.is_file())?];
    let reader = open(harnesses, Selection::default(), discover::Input::Files(&files), context)?;
    let (aggregator, outcome) = reader.read_totals(|| Aggregator::new(None).only_for(&[]));
    aggregator.sessions(&reader, &outcome).pop()
}

fn open<'h>(
    harnesses: &Harnesses<'h>,
    selection: Selection,
    input: discover::Input<'_>,
    context: &Context,
) -> Option<Reader<'h>> {
    let options = ReadOptions { progress: Box::new(()), ..context.read_options(harnesses).ok()? };
    Reader::open(harnesses, selection, input, options).ok()
}

/// `$1.23`, with a `+` if the true figure is higher.
fn cost(counts: &Counts, is_partial: bool) -> String {
    let Some(usd) = counts.cost.usd else { return "-".into() };
    let mark = if is_partial || counts.cost.unpriced_calls > 0 { "+" } else { "" };
    units::dollars(usd) + mark
}

fn cache_reuse(prompt: Usage) -> Option<f64> {
    percent(prompt.cache_read, prompt.prompt())
}
