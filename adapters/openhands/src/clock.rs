//! Places the times of events, which are local and have no zone.
//!
//! The cost of a call is stamped in seconds since 1970, just before the event of its reply is
//! written. The two differ by the zone's offset.

use std::collections::BTreeMap;

use harnesslens_adapter_api::Timestamp;

const MINUTE_MS: i64 = 60_000;
/// Every zone's offset is a multiple of this.
const OFFSET_STEP_MS: i64 = 15 * MINUTE_MS;
const MAX_OFFSET_MS: i64 = 14 * 60 * MINUTE_MS;
/// How far apart a cost and its reply may be written.
const MAX_DELAY_MS: i64 = 2 * MINUTE_MS;

/// Reads a local time as if it were UTC.
pub fn as_utc(text: &str) -> Option<Timestamp> {
    Timestamp::parse(&format!("{text}Z"))
}

#[derive(Default)]
pub struct Clock {
    /// By local time. The offset changes if a session is resumed elsewhere or in another season.
    offsets_ms: BTreeMap<i64, i64>,
}

impl Clock {
    pub fn learn(&mut self, local: Option<Timestamp>, utc: Option<Timestamp>) {
        let (Some(local), Some(utc)) = (local, utc) else { return };
        let difference = local.millis() - utc.millis();
        let offset = (difference + OFFSET_STEP_MS / 2).div_euclid(OFFSET_STEP_MS) * OFFSET_STEP_MS;
        if offset.abs() <= MAX_OFFSET_MS && (difference - offset).abs() <= MAX_DELAY_MS {
            self.offsets_ms.insert(local.millis(), offset);
        }
    }

    pub fn place(&self, text: &str) -> Option<Timestamp> {
        Timestamp::parse(text).or_else(|| self.to_utc(as_utc(text)?))
    }

    /// Whether [`Self::place`] can only take this time to be UTC.
    pub fn lacks_zone(&self, text: &str) -> bool {
        self.offsets_ms.is_empty() && Timestamp::parse(text).is_none()
    }

    /// Applies the offset that was learned nearest to that time, if any was.
    pub fn to_utc(&self, local: Timestamp) -> Option<Timestamp> {
        let local = local.millis();
        let before = self.offsets_ms.range(..local).next_back();
        let after = self.offsets_ms.range(local..).next();
        let nearest = before.into_iter().chain(after).min_by_key(|(time, _)| time.abs_diff(local));
        Timestamp::from_millis(local - nearest.map_or(0, |(_, offset)| *offset))
    }
}
