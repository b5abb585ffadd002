//! Copilot's usage objects, whose input count includes both cache lanes.

use harnesslens_adapter_api::event::ModelResponse;
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Key, Sink, StatedSum, Usage, UsageKeys};

use crate::billing;
use crate::record::Tokens;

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
        "requestBodyCompressionRejectedStatus",
        "requestBodyWireBytes",
        "thinkingDroppedBlocks",
        "timeToFirstTokenMs",
        "toolTokenCount",
        "unmatchedToolResultCount",
        "websocketFallbackAfterMs",
        "websocketFallbackCloseCode",
        "websocketFallbackStatusCode",
    ]);
pub(crate) const COMPACTION_KEYS: UsageKeys =
    UsageKeys::new("data.compactionTokensUsed", PROMPT_AND_OUTPUT).optional(CACHE_LANES).unused(&[
        "duration",
        "reasoningTokens",
        "requestCount",
    ]);
pub(crate) const SHUTDOWN_KEYS: UsageKeys = UsageKeys::new(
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
    let counts = [usage.input, usage.output, usage.cache_read, cache_write];
    out.check_usage_if_incomplete(at, tokens.raw, keys, &counts);
    usage
}

/// `inputTokens` includes the cache lanes, so it cannot be less than they are.
pub(crate) fn check_cache_within_input(
    at: At,
    tokens: &Tokens<'_>,
    usage: Usage,
    out: &mut Sink<'_>,
) {
    if let Some((stated, counted)) = tokens.input_tokens.zip(usage.prompt())
        && counted > stated
    {
        let key = Key::new("inputTokens").nth(stated).nth(counted);
        let sum = StatedSum::new(key, "inputTokens", Usage::new().input(Some(stated)));
        out.stated_sum(at, sum.counted(Some(Usage::new().input(Some(counted)))));
    }
}

pub(crate) fn response<'a>(usage: Usage, tokens: &'a Tokens<'_>) -> ModelResponse<'a> {
    ModelResponse::new(usage)
        .response_id(tokens.api_call_id.as_ref())
        .model(tokens.model.as_ref())
        .context_window(tokens.max_prompt_tokens)
        .stop_reason(tokens.finish_reason.as_ref())
        .duration_ms(tokens.duration.map(|millis| millis as u64))
        .provider(tokens.provider())
        .stated_total(
            tokens.input_tokens.zip(tokens.output_tokens).map(|(a, b)| a.saturating_add(b)),
        )
        .recorded_usd(billing::dollars(tokens.nano_credits()))
}
