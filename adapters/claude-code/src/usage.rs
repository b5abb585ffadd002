//! Folds the rows of a response into one model call.
//!
//! Each block of a response is a row that repeats `message.usage`, and early rows may hold the
//! placeholder from the start of the stream. Tool results can stand between the rows, so a response
//! is only taken to be over when the next one begins.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{ModelResponse, Purpose, UsageReport};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Key, Sink, Str, Usage, UsageKeys};

use crate::read::Line;
use crate::record::{Message, Tokens};

/// How many calls back a straggling row is still matched to its response.
const REMEMBERED: usize = 64;

const IN_MESSAGE: UsageKeys = keys_at("message.usage");
const IN_ITERATION: UsageKeys = keys_at("message.usage.iterations");

/// Gateways to other providers leave the cache lanes out.
pub(crate) const fn keys_at(path: &'static str) -> UsageKeys {
    UsageKeys::new(path, &["input_tokens", "output_tokens"])
        .optional(&["cache_read_input_tokens", "cache_creation_input_tokens"])
}

/// The call that a usage object describes, with a warning for any lane that has gone astray.
pub(crate) fn call<'t>(
    at: At,
    tokens: &'t Spanned<'_, Tokens<'_>>,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> ModelResponse<'t> {
    let usage = Usage::new()
        .input(tokens.input_tokens)
        .output(tokens.output_tokens)
        .cache_read(tokens.cache_read_input_tokens)
        .cache_creation(tokens.cache_creation_input_tokens)
        .cache_creation_1h(tokens.cache_creation.and_then(|split| split.ephemeral_1h_input_tokens))
        .reasoning(tokens.output_tokens_details.and_then(|split| split.thinking_tokens));
    if [usage.input, usage.output, usage.cache_read, usage.cache_creation].contains(&None) {
        out.check_usage(at, tokens.raw, keys);
    }
    ModelResponse::new(usage)
        .speed(tokens.speed.as_ref())
        .service_tier(tokens.service_tier.as_ref())
}

/// The model calls of one agent.
#[derive(Default)]
pub(crate) struct Responses {
    /// The response under way and the advisors that it consulted, each with its first row.
    held: Vec<(Line, ModelResponse<'static>)>,
    /// What has been reported for the latest calls.
    reported: VecDeque<(Key, Usage)>,
}

impl Responses {
    pub(crate) fn row(
        &mut self,
        line: Line,
        id: Option<&str>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        out.skip(line.at, "streamed_row");
        let line = line.keyed(id.map_or(line.key, Key::new));
        let response = match &message.usage {
            Some(tokens) => call(line.at, tokens, &IN_MESSAGE, out),
            None => {
                out.missing(line.at, "message.usage");
                ModelResponse::new(Usage::new())
            }
        };
        let mut response = response.model(message.model.as_ref());
        // Holding a response back means copying its words, so leave out those that are unwanted.
        if out.wants().figures_only {
            (response.speed, response.service_tier) = (None, None);
        } else {
            response = response.response_id(id).stop_reason(message.stop_reason.as_ref());
        }
        self.observe(line, &response, out);

        // The other iterations are already in the sums around them.
        let iterations = message.usage.iter().flat_map(|tokens| tokens.iterations.iter().flatten());
        let advisors = iterations.filter(|turn| turn.kind.as_deref() == Some("advisor_message"));
        for (index, tokens) in (0..).zip(advisors) {
            let advice = call(line.at, tokens, &IN_ITERATION, out);
            let advice = advice.model(tokens.model.as_ref()).purpose(Some(Purpose::Other));
            self.observe(line.keyed(line.key.and("advisor").nth(index)), &advice, out);
        }
    }

    fn observe(&mut self, line: Line, seen: &ModelResponse<'_>, out: &mut Sink<'_>) {
        if let Some((_, held)) = self.held.iter_mut().find(|(first, _)| first.key == line.key) {
            return merge(held, seen);
        }
        if let Some((_, reported)) = self.reported.iter_mut().find(|(key, _)| *key == line.key) {
            return report_growth(line, seen, reported, out);
        }
        if seen.purpose.is_none() {
            self.release(out);
        }
        let blank = ModelResponse::new(Usage::new()).purpose(seen.purpose);
        merge(&mut self.held.push_mut((line, blank)).1, seen);
    }

    pub(crate) fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Emits the calls that are held back.
    pub(crate) fn release(&mut self, out: &mut Sink<'_>) {
        for (line, call) in self.held.drain(..) {
            self.reported.truncate(REMEMBERED - 1);
            self.reported.push_front((line.key, call.usage));
            line.emit(call, None, out);
        }
    }
}

fn merge(held: &mut ModelResponse<'static>, seen: &ModelResponse<'_>) {
    let latest = |held: &mut Option<Str<'static>>, seen: &Option<Str<'_>>| {
        if seen.is_some() && held.as_deref() != seen.as_deref() {
            *held = seen.clone().map(Str::into_owned);
        }
    };
    held.usage = held.usage.max(seen.usage);
    latest(&mut held.response_id, &seen.response_id);
    latest(&mut held.model, &seen.model);
    latest(&mut held.stop_reason, &seen.stop_reason);
    latest(&mut held.speed, &seen.speed);
    latest(&mut held.service_tier, &seen.service_tier);
}

/// Keeps the totals exact when a row of a call that was already emitted holds more.
fn report_growth(line: Line, seen: &ModelResponse<'_>, reported: &mut Usage, out: &mut Sink<'_>) {
    let whole = reported.max(seen.usage);
    let growth = whole.minus(*reported);
    if growth.total().is_some_and(|tokens| tokens > 0) {
        let report = UsageReport::new(growth, "late_row").model(seen.model.as_ref());
        line.keyed(line.key.nth(whole.total().unwrap_or_default())).emit(report, None, out);
        *reported = whole;
    }
}
