//! Token counts: those of a response, and those of the calls that wrote history summaries.

use harnesslens_adapter_api::event::UsageReport;
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Str, Usage, UsageKeys};

use crate::record::{Summarization, TokenUsage};

const ALWAYS: &[&str] = &["input_tokens", "output_tokens"];
const CACHE: &[&str] = &["cache_read_input_tokens", "cache_creation_input_tokens"];

pub(crate) const RESPONSE_KEYS: UsageKeys =
    UsageKeys::new("exchange.response_nodes.token_usage", ALWAYS).optional(CACHE).unused(&[
        "max_context_tokens",
        "max_output_tokens",
        "system_prompt_tokens",
        "tool_definitions_tokens",
        "chat_history_tokens",
        "current_message_tokens",
        "tool_result_tokens",
        "assistant_response_tokens",
    ]);

const SUMMARIZATION_KEYS: UsageKeys = UsageKeys::new("summarizations", ALWAYS)
    .optional(CACHE)
    .unused(&["credits_consumed", "cost_usd"]);

/// The four lanes, which Auggie already keeps apart.
pub(crate) fn lanes(
    tokens: &Spanned<'_, TokenUsage>,
    keys: &UsageKeys,
    at: At,
    out: &mut Sink<'_>,
) -> Usage {
    let usage = Usage::new()
        .input(tokens.input_tokens)
        .output(tokens.output_tokens)
        .cache_read(tokens.cache_read_input_tokens)
        .cache_creation(tokens.cache_creation_input_tokens);
    let counts = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
    out.check_usage_if_incomplete(at, tokens.raw, keys, &counts);
    usage
}

/// The tokens of a call by the parts of its prompt. The parts may be estimates, so they are taken to
/// agree with a prompt that is within a quarter of their sum.
pub(crate) fn stated_total(tokens: &TokenUsage, usage: Usage) -> Option<u64> {
    let mut parts = 0_u64;
    for part in [
        tokens.system_prompt_tokens?,
        tokens.tool_definitions_tokens?,
        tokens.chat_history_tokens?,
        tokens.current_message_tokens?,
        tokens.tool_result_tokens?,
    ] {
        parts = parts.saturating_add(part);
    }
    if parts == 0 || usage.cache_read.is_none() || usage.cache_creation.is_none() {
        return None;
    }
    if usage.prompt()?.abs_diff(parts) <= parts / 4 {
        return usage.total();
    }
    Some(parts.saturating_add(usage.output?))
}

/// Reports the tokens of a summarizing call, and returns its request id. It is no model response,
/// because only a `token_usage` node is one.
pub(crate) fn summarization<'a>(
    record: Raw<'a>,
    key_without_id: Key,
    at: At,
    out: &mut Sink<'_>,
) -> Result<Option<Str<'a>>, json::Error> {
    let call: Summarization<'_> = out.parse(at, "summarizations", record)?;
    let tokens = out.parse(at, "summarizations", record)?;
    let usage = lanes(&tokens, &SUMMARIZATION_KEYS, at, out);
    let id = call.request_id.filter(|id| !id.is_empty());
    let key = id.as_deref().map_or(key_without_id, Key::new);
    let model = call.model.filter(|model| !model.is_empty());
    let report = UsageReport::new(usage, "summarization").model(model);
    Emitter::new(at, key, call.finished_at).emit(report, None, out);
    Ok(id)
}
