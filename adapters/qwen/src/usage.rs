//! Token counts. The prompt includes the cache, and whether the output includes the thoughts
//! depends on the provider.

use harnesslens_adapter_api::event::ModelResponse;
use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Usage, UsageKeys};
use serde::Deserialize;

use crate::record::{Telemetry, UsageMetadata};

const EVENT: UsageKeys =
    UsageKeys::new("systemPayload.uiEvent", &["input_token_count", "output_token_count"])
        .optional(&["cached_content_token_count", "thoughts_token_count"])
        .unused(&[
            "total_token_count",
            "tool_token_count",
            "status_code",
            "duration_ms",
            "ttft_ms",
        ]);
const REPLY: UsageKeys = UsageKeys::new("usageMetadata", &["promptTokenCount"])
    .optional(&["candidatesTokenCount", "cachedContentTokenCount", "thoughtsTokenCount"])
    .unused(&["totalTokenCount", "toolUsePromptTokenCount"]);
const LEGACY: UsageKeys = UsageKeys::new("tokens", &["input", "output"])
    .optional(&["cached", "thoughts"])
    .unused(&["tool", "total"]);

/// The counts as recorded. The aliases are their names in a subagent's summary.
#[derive(Clone, Copy, Deserialize)]
pub struct Tokens {
    #[serde(alias = "inputTokens")]
    pub input: Option<u64>,
    #[serde(alias = "outputTokens")]
    output: Option<u64>,
    #[serde(alias = "cachedTokens")]
    cached: Option<u64>,
    #[serde(alias = "thoughtTokens")]
    thoughts: Option<u64>,
    #[serde(alias = "totalTokens")]
    total: Option<u64>,
}

impl Tokens {
    pub fn from_event(event: &Spanned<'_, Telemetry<'_>>, at: At, out: &mut Sink<'_>) -> Self {
        let tokens = Self {
            input: event.input_token_count,
            output: event.output_token_count,
            cached: event.cached_content_token_count,
            thoughts: event.thoughts_token_count,
            total: event.total_token_count,
        };
        tokens.checked(event.raw, &EVENT, at, out)
    }

    pub fn from_reply(usage: &Spanned<'_, UsageMetadata>, at: At, out: &mut Sink<'_>) -> Self {
        let tokens = Self {
            input: usage.prompt_token_count,
            output: usage.candidates_token_count,
            cached: usage.cached_content_token_count,
            thoughts: usage.thoughts_token_count,
            total: usage.total_token_count,
        };
        tokens.checked(usage.raw, &REPLY, at, out)
    }

    pub fn from_legacy(tokens: &Spanned<'_, Self>, at: At, out: &mut Sink<'_>) -> Self {
        tokens.checked(tokens.raw, &LEGACY, at, out)
    }

    fn checked(self, raw: Raw<'_>, keys: &UsageKeys, at: At, out: &mut Sink<'_>) -> Self {
        out.check_usage_if_incomplete(
            at,
            raw,
            keys,
            &[self.input, self.output, self.cached, self.thoughts],
        );
        self
    }

    /// A real call has input. The harness writes zeros where the provider sent no counts.
    fn are_zeros(self) -> bool {
        self.input == Some(0) && self.output == Some(0)
    }

    /// Emits the model call that has these counts, with a gap if they are zeros.
    pub fn emit(self, emitter: Emitter<'_>, response: ModelResponse<'_>, out: &mut Sink<'_>) {
        emitter.emit(response.stated_total(self.total.filter(|&total| total > 0)), None, out);
        if self.are_zeros() {
            emitter.gap(Lack::Usage, "the usage of a call whose provider sent none", out);
        }
    }

    pub fn lanes(self) -> Usage {
        if self.are_zeros() {
            return Usage::new();
        }
        let usage = Usage::new().cache_read(self.cached).input_with_cache(self.input);
        let usage = usage.output(self.output).reasoning(self.thoughts);
        let with_thoughts = usage.plus(Usage::new().output(self.output.and(self.thoughts)));
        if self.total >= with_thoughts.total() { with_thoughts } else { usage }
    }

    /// Whether two records may be of one call.
    pub fn agrees_with(self, other: Self) -> bool {
        agree(self.input, other.input) && agree(self.output, other.output)
    }

    /// `key`, narrowed by the counts that every record of a call repeats.
    pub fn narrow(self, key: Key) -> Key {
        key.nth(self.input.unwrap_or(0)).nth(self.output.unwrap_or(0))
    }
}

/// Whether two counts are equal, or one is absent.
fn agree(one: Option<u64>, other: Option<u64>) -> bool {
    one.is_none() || other.is_none() || one == other
}
