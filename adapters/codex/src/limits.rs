//! The plan's limits, which each `token_count` repeats from the server's latest answer.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Amount, Key, PlanLimit, PlanLimits, Sink, Str, Timestamp};
use serde::Deserialize;

use crate::record::Counters;
use crate::stamp::Stamp;

/// The id of the limits in releases that record none.
const GENERAL: &str = "codex";

#[derive(Deserialize)]
struct RateLimits<'a> {
    #[serde(borrow)]
    limit_id: Option<Str<'a>>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    window_minutes: Option<u64>,
    /// In seconds since 1970.
    resets_at: Option<i64>,
    /// What early releases have in its place.
    resets_in_seconds: Option<i64>,
}

impl Window {
    fn reset(&self, now: Timestamp) -> Option<Timestamp> {
        Timestamp::from_millis(match self.resets_at {
            Some(seconds) => seconds.checked_mul(1000)?,
            None => self.resets_in_seconds?.checked_mul(1000)?.checked_add(now.millis())?,
        })
    }
}

pub(crate) fn report(
    stamp: Stamp,
    recorded: Raw<'_>,
    counters: Option<&Counters<'_>>,
    out: &mut Sink<'_>,
) {
    let Some(time) = stamp.time.filter(|_| stamp.is_own()) else { return };
    let recorded: RateLimits<'_> = match out.parse(stamp.at, "payload.rate_limits", recorded) {
        Ok(recorded) => recorded,
        Err(error) => return out.reject(stamp.at, &error),
    };
    let id = recorded.limit_id.unwrap_or(GENERAL.into());
    // A fork's copy has a new time, and the same figures.
    let total = counters.and_then(|it| it.total_token_usage.as_ref()?.input_tokens);
    let mut key = Key::new(&id).nth(total.unwrap_or(0));
    let mut limits = Vec::new();
    for (name, window) in [("primary", recorded.primary), ("secondary", recorded.secondary)] {
        let Some(window) = window else { continue };
        let reset = window.resets_at.or(window.resets_in_seconds).unwrap_or(0);
        key = key.nth(window.used_percent.to_bits()).nth(reset.cast_unsigned());
        limits.push(
            PlanLimit::new(name)
                .used_percent(Amount::new(window.used_percent))
                .window_minutes(window.window_minutes)
                .resets_at(window.reset(time)),
        );
    }
    out.plan_limits(PlanLimits::new(key, time).id(Some(id)).limits(limits));
}
