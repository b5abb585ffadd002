//! The five stored token counts as the four lanes.

use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Sink, Usage, UsageKeys};

use crate::record::Tokens;

const TOKENS: UsageKeys =
    UsageKeys::new("tokens", &["input", "output", "reasoning", "cache"]).unused(&["total"]);
const CACHE: UsageKeys = UsageKeys::new("tokens.cache", &["read", "write"]);

/// Which counts include others, where no total shows it. By default none does.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    pub cache_in_input: bool,
    pub reasoning_in_output: bool,
}

/// The counts of one call, as they are stored.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    stored: Usage,
    total: Option<u64>,
}

impl Counts {
    /// Takes them from `tokens`, with a warning for each that is not there.
    pub fn read(at: At, tokens: Option<&Spanned<'_, Tokens<'_>>>, out: &mut Sink<'_>) -> Self {
        let Some(tokens) = tokens else {
            out.missing(at, "tokens");
            return Self::default();
        };
        let cache = tokens.cache.as_ref();
        if cache.is_none() || [tokens.input, tokens.output, tokens.reasoning].contains(&None) {
            out.check_usage(at, tokens.raw, &TOKENS);
        }
        if let Some(cache) = cache {
            out.check_usage_if_incomplete(at, cache.raw, &CACHE, &[cache.read, cache.write]);
        }
        let stored = Usage::new()
            .input(tokens.input)
            .output(tokens.output)
            .reasoning(tokens.reasoning)
            .cache_read(cache.and_then(|cache| cache.read))
            .cache_creation(cache.and_then(|cache| cache.write));
        Self { stored, total: tokens.total }
    }

    pub fn lanes(self, overlap: Overlap) -> Usage {
        let Self { stored, total } = self;
        let mut usage = stored;
        // A release that writes a total has taken the cache out of `input`. In those before it,
        // cache writes are recorded only for the providers that leave the cache out themselves.
        if overlap.cache_in_input
            && total.is_none()
            && stored.cache_creation == Some(0)
            && stored.input >= stored.cache_read
        {
            usage = usage.input_with_cache(stored.input);
        }
        let holds_reasoning = match total {
            Some(_) => total == stored.total(),
            None => overlap.reasoning_in_output,
        };
        if holds_reasoning && stored.output >= stored.reasoning {
            return usage;
        }
        let reasoning = stored.reasoning.unwrap_or(0);
        usage
            .output(stored.output.map(|output| output.saturating_add(reasoning)))
            .reasoning(stored.output.and(stored.reasoning))
    }

    pub fn stated_total(self) -> Option<u64> {
        self.total.filter(|&total| total > 0)
    }

    /// Whether they are the zeros that a message holds until its usage arrives.
    pub fn is_blank(self) -> bool {
        self.lanes(Overlap::default()).total() == Some(0)
    }
}
