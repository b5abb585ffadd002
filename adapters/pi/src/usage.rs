//! Pi's usage object, whose counts are already the four lanes.

use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{Amount, At, Emitter, Sink, Usage, UsageKeys};

use crate::record::Tokens;

const LANES: &[&str] = &["input", "output", "cacheRead", "cacheWrite"];
const OTHERS: &[&str] =
    &["totalTokens", "reasoning", "cacheWrite1h", "cost", "contextTokens", "imageOutput", "turns"];

pub const MESSAGE_KEYS: UsageKeys = UsageKeys::new("message.usage", LANES).unused(OTHERS);
pub const ENTRY_KEYS: UsageKeys = UsageKeys::new("usage", LANES).unused(OTHERS);

impl From<&Tokens<'_>> for Usage {
    fn from(tokens: &Tokens<'_>) -> Self {
        Usage::new()
            .input(tokens.input)
            .output(tokens.output)
            .cache_read(tokens.cache_read)
            .cache_creation(tokens.cache_write)
            .cache_creation_1h(tokens.cache_write_1h)
            .reasoning(tokens.reasoning)
    }
}

impl Tokens<'_> {
    /// A marked copy has none, because the host would not find its original by the key.
    pub(crate) fn stated_total(&self, emitter: Emitter<'_>) -> Option<u64> {
        self.total_tokens.filter(|&total| total > 0 && !emitter.replayed)
    }

    pub(crate) fn usd(&self) -> Option<Amount> {
        let cost = self.cost?;
        Amount::positive(cost.get(&["total"]).unwrap_or(cost).parse().ok()?)
    }

    /// The cost of what is left of these tokens beyond `counted`. It is known only if that is all.
    pub(crate) fn usd_beyond(&self, counted: Usage) -> Option<Amount> {
        self.usd().filter(|_| counted.total().unwrap_or(0) == 0)
    }
}

/// The lanes of `tokens`, with a warning for each that is not there.
pub fn lanes(
    at: At,
    tokens: &Spanned<'_, Tokens<'_>>,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> Usage {
    let counts = [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write];
    out.check_usage_if_incomplete(at, tokens.raw, keys, &counts);
    Usage::from(&tokens.value)
}

/// What `total` holds beyond the usage that is `counted` already, if anything.
pub fn remainder(total: Usage, counted: Usage) -> Option<Usage> {
    Some(total.minus(counted)).filter(|rest| rest.total() > Some(0))
}
