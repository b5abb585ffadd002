//! OpenCode's five token buckets as the four lanes.

use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Sink, Usage, UsageKeys};

use crate::record::Tokens;

const TOKENS: UsageKeys =
    UsageKeys::new("tokens", &["input", "output", "reasoning", "cache"]).unused(&["total"]);
const CACHE: UsageKeys = UsageKeys::new("tokens.cache", &["read", "write"]);

/// The lanes of `tokens`, with a warning for each that is not there.
pub fn lanes(at: At, tokens: Option<&Spanned<'_, Tokens<'_>>>, out: &mut Sink<'_>) -> Usage {
    let Some(tokens) = tokens else {
        out.missing(at, "tokens");
        return Usage::new();
    };
    let cache = tokens.cache.as_ref();
    let usage = Usage::new()
        .input(tokens.input)
        .output(tokens.output)
        .reasoning(tokens.reasoning)
        .cache_read(cache.and_then(|cache| cache.read))
        .cache_creation(cache.and_then(|cache| cache.write));
    if cache.is_none() || [tokens.input, tokens.output, tokens.reasoning].contains(&None) {
        out.check_usage(at, tokens.raw, &TOKENS);
    }
    if let Some(cache) = cache.filter(|cache| cache.read.and(cache.write).is_none()) {
        out.check_usage(at, cache.raw, &CACHE);
    }
    // `output` leaves reasoning out, unless the recorded total adds up without it.
    if tokens.total == usage.total() && tokens.output >= tokens.reasoning {
        return usage;
    }
    let reasoning = tokens.reasoning.unwrap_or(0);
    usage
        .output(tokens.output.map(|output| output.saturating_add(reasoning)))
        .reasoning(tokens.output.and(tokens.reasoning))
}

/// Whether `usage` is the row of zeros that a message holds until its usage arrives.
pub fn is_blank(usage: Usage) -> bool {
    usage.total() == Some(0)
}
