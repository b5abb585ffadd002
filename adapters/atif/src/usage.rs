//! Token counts and costs.
//!
//! The format has no field for tokens written to the cache, so each converter puts them into
//! `extra` under a name of its own. Some leave them out of `prompt_tokens`.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Usage, UsageKeys};

use crate::record::{FinalMetrics, Metrics};

pub(crate) const KEYS: UsageKeys = UsageKeys::new("metrics", &[])
    .optional(&["prompt_tokens", "completion_tokens", "cached_tokens"])
    .unused(&["cost_usd"]);

const CACHE_WRITE: [&str; 6] = [
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "cache_write_tokens",
    "cache_creation_tokens",
    "input_cache_creation",
    "cacheWriteTokens",
];
const REASONING: [&str; 3] = ["reasoning_output_tokens", "reasoning_tokens", "thoughts_tokens"];

/// How a converter's counts depart from the format.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dialect {
    prompt_lacks_cache_write: bool,
    completion_lacks_reasoning: bool,
    /// Whether harnesslens wrote it. Its `cost_usd` is then an estimate, and it says if it is partial.
    pub is_own: bool,
}

impl Dialect {
    pub(crate) fn of(agent: &str, converter: Option<&str>) -> Self {
        if converter == Some("harnesslens") {
            return Self { is_own: true, ..Self::default() };
        }
        let is_opencode = matches!(agent, "opencode" | "mimo");
        Self {
            prompt_lacks_cache_write: is_opencode || matches!(agent, "openclaw" | "rovodev-cli"),
            completion_lacks_reasoning: is_opencode,
            is_own: false,
        }
    }

    pub(crate) fn lanes(self, counts: Counts) -> Usage {
        let Counts { prompt, completion, cached, cache_write, reasoning, .. } = counts;
        let usage = Usage::new().cache_read(cached);
        let cannot_include =
            prompt < Some(cached.unwrap_or(0).saturating_add(cache_write.unwrap_or(0)));
        let usage = if self.prompt_lacks_cache_write || cannot_include {
            usage.input_with_cache(prompt).cache_creation(cache_write)
        } else {
            usage.cache_creation(cache_write).input_with_cache(prompt)
        };
        let left_out = reasoning.filter(|_| self.completion_lacks_reasoning);
        usage
            .output(add(completion, left_out))
            .reasoning(reasoning)
            .cache_creation_1h(counts.cache_write_1h)
    }

    fn recorded_usd(self, cost_usd: Option<f64>, extra: Option<Raw<'_>>) -> f64 {
        let recorded = extra.and_then(|extra| extra.get(&["recorded_usd"])?.parse().ok());
        if self.is_own { recorded } else { cost_usd }.unwrap_or(0.0)
    }
}

/// Counts as the converter wrote them. A total is compared with its steps in these terms.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub prompt: Option<u64>,
    pub completion: Option<u64>,
    pub cached: Option<u64>,
    cache_write: Option<u64>,
    cache_write_1h: Option<u64>,
    reasoning: Option<u64>,
    pub usd: f64,
}

impl Counts {
    pub(crate) fn of_step(metrics: &Metrics<'_>, dialect: Dialect) -> Self {
        let for_an_hour = ["cache_creation", "ephemeral_1h_input_tokens"];
        Self {
            prompt: metrics.prompt_tokens,
            completion: metrics.completion_tokens,
            cached: metrics.cached_tokens,
            cache_write: first_count(metrics.extra, &CACHE_WRITE),
            cache_write_1h: metrics.extra.and_then(|extra| extra.get(&for_an_hour)?.parse().ok()),
            reasoning: first_count(metrics.extra, &REASONING),
            usd: dialect.recorded_usd(metrics.cost_usd, metrics.extra),
        }
    }

    pub(crate) fn of_total(total: &FinalMetrics<'_>, dialect: Dialect) -> Self {
        Self {
            prompt: total.total_prompt_tokens,
            completion: total.total_completion_tokens,
            cached: total.total_cached_tokens,
            cache_write: first_count(total.extra, &CACHE_WRITE),
            usd: dialect.recorded_usd(total.total_cost_usd, total.extra),
            ..Self::default()
        }
    }

    pub(crate) fn tokens(self) -> Option<u64> {
        add(self.prompt, self.completion)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { usd: self.usd + other.usd, ..self.zip(other, add) }
    }

    pub(crate) fn max(self, other: Self) -> Self {
        Self { usd: self.usd.max(other.usd), ..self.zip(other, Ord::max) }
    }

    /// What this total has beyond `counted`.
    pub(crate) fn beyond(self, counted: Self) -> Self {
        let rest = self.zip(counted, |total, part| Some(total?.saturating_sub(part.unwrap_or(0))));
        // With no prompt tokens left, the cache's can only be those that a step has counted as input.
        let cached = rest.cached.min(rest.prompt);
        let cache_write = rest.cache_write.filter(|_| rest.prompt > Some(0));
        Self { cached, cache_write, usd: (self.usd - counted.usd).max(0.0), ..rest }
    }

    fn zip(self, other: Self, count: impl Fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            prompt: count(self.prompt, other.prompt),
            completion: count(self.completion, other.completion),
            cached: count(self.cached, other.cached),
            cache_write: count(self.cache_write, other.cache_write),
            ..Self::default()
        }
    }
}

fn add(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).reduce(u64::saturating_add)
}

/// The count under the first of `names` that `extra` has, as it is or after `total_`.
fn first_count(extra: Option<Raw<'_>>, names: &[&str]) -> Option<u64> {
    let extra = extra?;
    let found = |name: &&str| extra.get(&[name]).or_else(|| extra.get(&[&format!("total_{name}")]));
    names.iter().find_map(|name| found(name)?.parse().ok())
}
