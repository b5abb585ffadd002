//! What each kind of token costs in one call.

use harnesslens_adapter_api::Usage;

use super::Usd;

/// Dollars for one token of each kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rates {
    pub(super) input: f64,
    pub(super) output: f64,
    pub(super) reasoning: f64,
    pub(super) cache_read: f64,
    pub(super) cache_write: f64,
    pub(super) cache_write_1h: f64,
    /// A few providers also charge for the request.
    pub(super) request: f64,
}

impl Rates {
    pub(super) fn cost(&self, usage: Usage) -> Usd {
        let (answer, reasoning) = split(usage.output, usage.reasoning);
        let output = answer * self.output + reasoning * self.reasoning;
        let cached = count(usage.cache_read) * self.cache_read;
        Usd::from_dollars(self.request + self.uncached(usage) + cached + output)
    }

    /// How many dollars each prompt token of `usage` that missed the cache cost more than a hit.
    pub fn miss_penalty(&self, usage: Usage) -> Option<f64> {
        let missed = count(usage.input) + count(usage.cache_creation);
        (missed > 0.0).then(|| (self.uncached(usage) / missed - self.cache_read).max(0.0))
    }

    fn uncached(&self, usage: Usage) -> f64 {
        let (brief, for_an_hour) = split(usage.cache_creation, usage.cache_creation_1h);
        count(usage.input) * self.input
            + brief * self.cache_write
            + for_an_hour * self.cache_write_1h
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self {
            input: self.input * factor,
            output: self.output * factor,
            reasoning: self.reasoning * factor,
            cache_read: self.cache_read * factor,
            cache_write: self.cache_write * factor,
            cache_write_1h: self.cache_write_1h * factor,
            request: self.request * factor,
        }
    }
}

fn count(tokens: Option<u64>) -> f64 {
    tokens.unwrap_or(0) as f64
}

/// The tokens of `lane` outside its `part`, and those in it.
fn split(lane: Option<u64>, part: Option<u64>) -> (f64, f64) {
    let part = count(part.min(lane));
    (count(lane) - part, part)
}
