//! Counts every token once, from records that overlap.
//!
//! A call may record all its tokens, its output alone, or nothing. A `session.shutdown` has totals
//! per model, which cover its own run in early releases and the earlier runs too in later ones. No
//! record says which, and a resume does not name its release, so the number of requests decides.
//! A shutdown then reports only what no earlier event holds. Nothing here looks ahead, so a file
//! that has grown still gives the same earlier events.
//!
//! A compaction's call is in no total, and stays out of the ledger.

use std::collections::BTreeMap;
use std::mem;

use harnesslens_adapter_api::event::{
    Body, Compaction, ModelResponse, Purpose, System, UsageReport,
};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Sink, Usage, UsageKeys};

use crate::record::{Compacted, Shutdown, Tokens};
use crate::stamp::Stamp;

/// The earliest release whose shutdown totals were seen to include earlier runs.
const FIRST_KNOWN_CUMULATIVE: [u64; 3] = [1, 0, 88];

const PROMPT_AND_OUTPUT: &[&str] = &["inputTokens", "outputTokens"];
const CACHE_LANES: &[&str] = &["cacheReadTokens", "cacheWriteTokens"];

pub(crate) const CALL_KEYS: UsageKeys =
    UsageKeys::new("data.usage", PROMPT_AND_OUTPUT).optional(CACHE_LANES).unused(&[
        "acceptedPredictionTokens",
        "availableToolCount",
        "cachePolicyTtlSeconds",
        "cacheTtlSeconds",
        "cost",
        "customToolCallCount",
        "duration",
        "interTokenLatencyMs",
        "maxOutputTokens",
        "maxPromptTokens",
        "numToolCalls",
        "orphanToolCallCount",
        "outputTtftMs",
        "reasoningTokens",
        "rejectedPredictionTokens",
        "requestBodyBytes",
        "requestBodyWireBytes",
        "timeToFirstTokenMs",
        "toolTokenCount",
        "unmatchedToolResultCount",
    ]);
const COMPACTION_KEYS: UsageKeys = UsageKeys::new("data.compactionTokensUsed", PROMPT_AND_OUTPUT)
    .optional(CACHE_LANES)
    .unused(&["duration", "reasoningTokens", "requestCount"]);
const SHUTDOWN_KEYS: UsageKeys = UsageKeys::new(
    "data.modelMetrics.*.usage",
    &["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"],
)
.unused(&["reasoningTokens"]);

pub(crate) fn lanes(
    at: At,
    tokens: &Spanned<'_, Tokens<'_>>,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> Usage {
    let usage = Usage::new()
        .output(tokens.output_tokens)
        .reasoning(tokens.reasoning_tokens)
        .cache_read(tokens.cache_read_tokens.or(tokens.cached_input))
        .cache_creation(tokens.cache_write_tokens)
        .input_with_cache(tokens.input_tokens);
    let cache_write = usage.cache_creation.or(tokens.cached_input);
    if [usage.input, usage.output, usage.cache_read, cache_write].contains(&None) {
        out.check_usage(at, tokens.raw, keys);
    }
    usage
}

pub(crate) fn response<'a>(usage: Usage, tokens: &'a Tokens<'_>) -> ModelResponse<'a> {
    ModelResponse::new(usage)
        .response_id(tokens.api_call_id.as_ref())
        .model(tokens.model.as_ref())
        .context_window(tokens.max_prompt_tokens)
        .stop_reason(tokens.finish_reason.as_ref())
        .duration_ms(tokens.duration.map(|millis| millis as u64))
}

/// A compaction and its call. The record holds the summary, so no event has all of it as details.
pub(crate) fn compaction(stamp: Stamp, name: &str, data: Compacted<'_>, out: &mut Sink<'_>) {
    let has_failed = data.success == Some(false);
    let used = data.compaction_tokens_used.as_ref();
    let details = used.map_or("{}", |tokens| tokens.raw.as_str());
    let emit = |body: Body<'_>, out: &mut Sink<'_>| {
        let mut event = stamp.event(body);
        event.details = Some(details.into());
        out.emit(stamp.at, event);
    };
    let call = match used {
        Some(tokens) => Some(response(lanes(stamp.at, tokens, &COMPACTION_KEYS, out), tokens)),
        None if has_failed => None,
        None => {
            out.not_recorded(stamp.at, "the usage of a compaction call");
            Some(ModelResponse::new(Usage::new()))
        }
    };
    if let Some(call) = call {
        emit(call.context_window(data.token_limit).purpose(Some(Purpose::Compaction)).into(), out);
    }
    if has_failed {
        emit(System::new(name).into(), out);
    } else {
        let compaction = Compaction::new()
            .trigger(data.trigger)
            .tokens_before(data.pre_compaction_tokens)
            .tokens_after(data.post_compaction_tokens);
        stamp.emit(compaction, None, out);
    }
}

/// A number of calls, and their tokens by model. A call that names no model is under `""`.
#[derive(Default, Clone)]
struct Tally {
    calls: u64,
    models: BTreeMap<String, Usage>,
}

impl Tally {
    fn of(at: At, shutdown: &Shutdown<'_>, out: &mut Sink<'_>) -> Self {
        let mut tally = Self::default();
        for (model, metrics) in shutdown.model_metrics.iter().flatten() {
            let calls = metrics.requests.as_ref().and_then(|requests| requests.count);
            match &metrics.usage {
                Some(tokens) => {
                    tally.add(calls.unwrap_or(0), model, lanes(at, tokens, &SHUTDOWN_KEYS, out));
                }
                None => out.missing(at, "data.modelMetrics.*.usage"),
            }
        }
        tally
    }

    fn add(&mut self, calls: u64, model: &str, usage: Usage) {
        self.calls = self.calls.saturating_add(calls);
        match self.models.get_mut(model) {
            Some(sum) => *sum = sum.plus(usage),
            None => drop(self.models.insert(model.to_owned(), usage)),
        }
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.calls = sum.calls.saturating_add(other.calls);
        other.models.iter().for_each(|(model, &usage)| sum.add(0, model, usage));
        sum
    }

    fn usage(&self, model: &str) -> Usage {
        self.models.get(model).copied().unwrap_or_default()
    }

    /// Whether no figure has fallen since `earlier`.
    fn can_include(&self, earlier: &Self) -> bool {
        let has_grown = |(model, before): (&String, &Usage)| {
            let now = self.usage(model);
            now.prompt() >= before.prompt() && now.output >= before.output
        };
        self.calls >= earlier.calls && earlier.models.iter().all(has_grown)
    }

    /// What each model has beyond `counted`.
    fn beyond<'a>(&'a self, counted: &'a Self) -> impl Iterator<Item = (&'a str, Usage)> {
        // Calls that name no model, or another than the total does, are in the total all the same.
        let excess = counted.models.iter().map(|(model, usage)| usage.minus(self.usage(model)));
        let mut misplaced = excess.fold(Usage::new(), Usage::plus);
        self.models.iter().map(move |(model, total)| {
            let own = total.minus(counted.usage(model));
            let rest = own.minus(misplaced);
            misplaced = misplaced.minus(own);
            (model.as_str(), rest)
        })
    }
}

/// The usage that a session's events have reported so far, split by what a shutdown may cover.
#[derive(Default)]
pub(crate) struct Ledger {
    /// The totals of the latest shutdown.
    settled: Tally,
    /// Killed runs since then that have usage records, from which a resume restores its totals.
    restored: Tally,
    /// Killed runs since then that have none.
    lost: Tally,
    run: Tally,
    /// Whether a call of this run has no usage record.
    run_is_unmetered: bool,
    is_known_cumulative: bool,
}

impl Ledger {
    pub(crate) fn begun_by(&mut self, release: &str) {
        let numbers = release.split(['.', '-']).map_while(|number| number.parse::<u64>().ok());
        self.is_known_cumulative = numbers.ge(FIRST_KNOWN_CUMULATIVE);
    }

    pub(crate) fn metered_call(&mut self, model: Option<&str>, usage: Usage) {
        self.run.add(1, model.unwrap_or_default(), usage);
    }

    pub(crate) fn unmetered_call(&mut self, model: Option<&str>, output: Usage) {
        self.metered_call(model, output);
        self.run_is_unmetered = true;
    }

    /// Ends a run, and says whether it has calls that neither a record nor a shutdown measured.
    pub(crate) fn end_run(&mut self) -> bool {
        let killed = if self.run_is_unmetered { &mut self.lost } else { &mut self.restored };
        *killed = killed.plus(&mem::take(&mut self.run));
        mem::take(&mut self.run_is_unmetered)
    }

    pub(crate) fn shutdown(&mut self, stamp: Stamp, shutdown: &Shutdown<'_>, out: &mut Sink<'_>) {
        if shutdown.model_metrics.is_none() {
            out.missing(stamp.at, "data.modelMetrics");
        }
        let total = Tally::of(stamp.at, shutdown, out);
        if total.models.is_empty() {
            return;
        }
        let counted = self.covered_by(&total, stamp.at, out);
        for (model, rest) in total.beyond(&counted).filter(|(_, rest)| rest.total() > Some(0)) {
            let report = UsageReport::new(rest, "shutdown_remainder").model(Some(model));
            stamp.and(model).emit(report, None, out);
        }
        let is_known_cumulative = self.is_known_cumulative;
        *self = Self { settled: total, is_known_cumulative, ..Self::default() };
    }

    /// The part of what was reported earlier that a shutdown's `total` holds again.
    fn covered_by(&self, total: &Tally, at: At, out: &mut Sink<'_>) -> Tally {
        if !total.can_include(&self.settled) {
            return self.run.clone();
        }
        let miss = |reading: &Tally| reading.calls.abs_diff(total.calls);
        let nearer =
            |best: Tally, other: Tally| if miss(&other) < miss(&best) { other } else { best };
        let resumed = self.settled.plus(&self.run);
        let restored = resumed.plus(&self.restored);
        let recovered = restored.plus(&self.lost);
        let cumulative = nearer(nearer(restored, resumed), recovered);

        let is_proven = self.is_known_cumulative || self.settled.models.is_empty();
        if is_proven && miss(&self.run) > 0 {
            return cumulative;
        }
        let reading = nearer(cumulative, self.run.clone());
        if miss(&reading) > 0 {
            out.not_recorded(at, "whether the totals of a shutdown include earlier runs");
        }
        reading
    }
}
