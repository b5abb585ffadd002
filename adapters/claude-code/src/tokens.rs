//! Reads a usage object, and finds the inferences that a reply's own counts leave out.

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Key, Sink, Usage, UsageKeys};

use crate::record::{self, Message, Tokens};

const IN_MESSAGE: UsageKeys = keys_at("message.usage");
const IN_ITERATION: UsageKeys = keys_at("message.usage.iterations");
const IN_PAUSED: UsageKeys = keys_at("message.pausedResponses.usage");

/// The refusals that are billed even if they come before any output.
const BILLED_REFUSALS: &[&str] = &["bio", "frontier_llm", "reasoning_extraction"];

/// Gateways to other providers leave the cache lanes out.
pub(crate) const fn keys_at(path: &'static str) -> UsageKeys {
    UsageKeys::new(path, &["input_tokens", "output_tokens"])
        .optional(&["cache_read_input_tokens", "cache_creation_input_tokens"])
}

impl Tokens<'_> {
    pub(crate) fn lanes(&self) -> Usage {
        Usage::new()
            .input(self.input_tokens)
            .output(self.output_tokens)
            .cache_read(self.cache_read_input_tokens)
            .cache_creation(self.cache_creation_input_tokens)
            .cache_creation_1h(self.cache_creation.and_then(|it| it.ephemeral_1h_input_tokens))
            .reasoning(self.output_tokens_details.and_then(|it| it.thinking_tokens))
    }
}

/// The call that a usage object describes, with a warning for a count that is missing or renamed.
pub(crate) fn call<'t>(
    at: At,
    tokens: &'t Spanned<'_, Tokens<'_>>,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> ModelResponse<'t> {
    let usage = tokens.lanes();
    let lanes = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
    out.check_usage_if_incomplete(at, tokens.raw, keys, &lanes);
    ModelResponse::new(usage)
        .speed(tokens.speed.as_ref())
        .service_tier(tokens.service_tier.as_ref())
}

/// The call that gave `message`.
pub(crate) fn own_call<'m>(
    at: At,
    message: &'m Message<'_>,
    out: &mut Sink<'_>,
) -> ModelResponse<'m> {
    let response = match &message.usage {
        Some(tokens) => call(at, tokens, &IN_MESSAGE, out),
        None => {
            out.missing(at, "message.usage");
            ModelResponse::new(Usage::new())
        }
    };
    response.model(message.model.as_ref())
}

/// An inference that was made for a reply, and is not in its counts. Each is numbered in its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ExtraCall {
    /// A response that the server paused, and that the reply went on from.
    Paused(u64),
    Advisor(u64),
    /// An attempt by a model that refused, after which another answered.
    Declined(u64),
    Compaction(u64),
}

impl ExtraCall {
    pub(crate) fn key(self, call: Key) -> Key {
        match self {
            Self::Paused(index) => call.and("paused").nth(index),
            Self::Advisor(index) => call.and("advisor").nth(index),
            Self::Declined(index) => call.and("declined").nth(index),
            Self::Compaction(index) => call.and("compaction").nth(index),
        }
    }
}

/// The models whose refusal in `message` is billed whether or not they wrote anything.
pub(crate) fn billed_refusals(message: &Message<'_>) -> impl Iterator<Item = String> {
    let blocks = message.content.iter().flat_map(record::blocks);
    blocks.filter_map(|block| {
        let category = block.trigger?.get_str(&["category"])?;
        let model = block.from?.get_str(&["model"])?;
        if BILLED_REFUSALS.contains(&&*category) { Some(model.into()) } else { None }
    })
}

/// How often the reply was begun anew. The rows from before then hold another inference's counts.
pub(crate) fn restarts(message: &Message<'_>) -> usize {
    let mut restarts = message.paused_responses.as_ref().map_or(0, Vec::len);
    for iteration in message.iterations() {
        if matches!(iteration.kind.as_deref(), Some("fallback_message" | "compaction")) {
            restarts += 1;
        }
    }
    restarts
}

pub(crate) fn extra_calls<'m>(
    at: At,
    message: &'m Message<'_>,
    billed_refusals: &[String],
    out: &mut Sink<'_>,
) -> Vec<(ExtraCall, ModelResponse<'m>)> {
    let mut extras = Vec::new();
    for (index, paused) in (0..).zip(message.paused_responses.iter().flatten()) {
        let Some(tokens) = &paused.usage else {
            out.missing(at, "message.pausedResponses.usage");
            continue;
        };
        let model = paused.model.as_ref().or(message.model.as_ref());
        extras.push((ExtraCall::Paused(index), call(at, tokens, &IN_PAUSED, out).model(model)));
    }

    let iterations = message.iterations();
    let answer = iterations.iter().rposition(|it| it.kind.as_deref() == Some("fallback_message"));
    let mut advisors = 0;
    for (position, iteration) in iterations.iter().enumerate() {
        let (extra, purpose, model) = match iteration.kind.as_deref() {
            Some("advisor_message") => {
                advisors += 1;
                (ExtraCall::Advisor(advisors - 1), Purpose::Other, iteration.model.as_ref())
            }
            Some("compaction") => {
                let model = iteration.model.as_ref().or(message.model.as_ref());
                (ExtraCall::Compaction(position as u64), Purpose::Compaction, model)
            }
            _ if is_billed_refusal(message, position, answer, billed_refusals) => {
                (ExtraCall::Declined(position as u64), Purpose::Other, iteration.model.as_ref())
            }
            // The other iterations are already in the sums around them.
            _ => continue,
        };
        let response = call(at, iteration, &IN_ITERATION, out);
        extras.push((extra, response.model(model).purpose(Some(purpose))));
    }
    extras
}

/// Whether the iteration at `position` is a billed attempt by another model than that of the
/// later iteration at `answer`.
fn is_billed_refusal(
    message: &Message<'_>,
    position: usize,
    answer: Option<usize>,
    billed_refusals: &[String],
) -> bool {
    let Some(answer) = answer.filter(|&answer| position < answer) else { return false };
    let iterations = message.iterations();
    let attempt = &iterations[position];
    let answering_model = iterations[answer].model.as_ref().or(message.model.as_ref());
    let is_billed = attempt.output_tokens != Some(0)
        || billed_refusals.iter().any(|model| attempt.model.as_deref() == Some(model));
    is_billed && attempt.model.as_ref() != answering_model
}
