//! Tells from a source's calls alone that their input has begun to include the cache.
//!
//! If it has, no call's input is below its cache lanes, and most are just above them. True counts
//! can look so while a fixed start of the prompt is cached, but not while the cache keeps growing.

use harnesslens_adapter_api::Usage;
use harnesslens_adapter_api::wire::Place;

use crate::index::SessionIndex;

/// How often the cache must be seen to grow, unless it once grows to just the last call's input.
const LEAST_RISES: u64 = 2;

#[derive(Default)]
pub(super) struct CacheSigns {
    is_ruled_out: bool,
    /// The calls that read from the cache.
    calls: u64,
    /// Those whose input is less than one and a half times their cache lanes.
    close: u64,
    rises: u64,
    has_risen_to_input: bool,
    /// The input and the cache read of the last call that read from the cache.
    last: Option<(u64, u64)>,
    cached_tokens: u64,
    first: Option<(SessionIndex, Place<'static>)>,
}

impl CacheSigns {
    pub fn add(&mut self, usage: Usage, session: SessionIndex, place: &Place<'_>) {
        if self.is_ruled_out {
            return;
        }
        let read = usage.cache_read.unwrap_or(0);
        let cached = read.saturating_add(usage.cache_creation.unwrap_or(0));
        let Some(input) = usage.input else { return };
        self.is_ruled_out = input < cached;
        self.cached_tokens = self.cached_tokens.saturating_add(cached);
        if self.is_ruled_out || read == 0 {
            return;
        }
        self.calls += 1;
        self.close += u64::from(input - cached < cached / 2);
        if let Some((last_input, last_read)) = self.last.replace((input, read))
            && read > last_read
        {
            self.rises += 1;
            self.has_risen_to_input |= read <= last_input && last_input - read <= read / 100;
        }
        if self.first.is_none() {
            self.first = Some((session, place.to_static()));
        }
    }

    /// The tokens that seem to be counted twice, and the first call that shows it.
    pub fn counted_twice(self) -> Option<(SessionIndex, u64, Place<'static>)> {
        let has_grown = self.rises >= LEAST_RISES || self.has_risen_to_input;
        let is_clear = !self.is_ruled_out && has_grown && 2 * self.close > self.calls;
        let (session, place) = self.first.filter(|_| is_clear)?;
        Some((session, self.cached_tokens, place))
    }
}
