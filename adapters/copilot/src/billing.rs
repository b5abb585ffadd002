//! What a call was charged, and the quotas that are left after it.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Amount, Emitter, PlanLimit, PlanLimits, Sink, Str, Timestamp};
use serde::Deserialize;

use crate::record::Tokens;

/// The provider of every call that is not made with the user's own key.
pub(crate) const COPILOT: &str = "github-copilot";
/// An AI credit is a cent, and costs are recorded in billionths of one.
const NANO_CREDITS_PER_DOLLAR: f64 = 1e11;

pub(crate) fn dollars(nano_credits: f64) -> Option<Amount> {
    Amount::positive(nano_credits / NANO_CREDITS_PER_DOLLAR)
}

impl Tokens<'_> {
    pub(crate) fn nano_credits(&self) -> f64 {
        self.copilot_usage.as_ref().and_then(|billed| billed.total_nano_aiu).unwrap_or(0.0)
    }

    pub(crate) fn provider(&self) -> Option<&str> {
        if self.is_byok == Some(true) { self.model_provider.as_deref() } else { Some(COPILOT) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quota<'a> {
    remaining_percentage: Option<f64>,
    #[serde(borrow)]
    reset_date: Option<Str<'a>>,
    is_unlimited_entitlement: Option<bool>,
}

impl Quota<'_> {
    /// A date without a time is taken to begin in UTC, as GitHub's billing months do.
    fn reset(&self) -> Option<Timestamp> {
        let date = self.reset_date.as_deref()?;
        Timestamp::parse(date).or_else(|| Timestamp::parse(&format!("{date}T00:00:00Z")))
    }
}

pub(crate) fn report_quotas(emitter: Emitter<'_>, recorded: Raw<'_>, out: &mut Sink<'_>) {
    let Some(time) = emitter.time else { return };
    let quotas: BTreeMap<Str<'_>, Option<Quota<'_>>> =
        match out.parse(emitter.at, "data.usage.quotaSnapshots", recorded) {
            Ok(quotas) => quotas,
            Err(error) => return out.reject(emitter.at, &error),
        };
    for (name, quota) in &quotas {
        let Some(quota) = quota else { continue };
        let remaining =
            quota.remaining_percentage.filter(|_| quota.is_unlimited_entitlement != Some(true));
        let limit = PlanLimit::new(name)
            .used_percent(remaining.and_then(|remaining| Amount::new(100.0 - remaining)))
            .unlimited(quota.is_unlimited_entitlement)
            .resets_at(quota.reset());
        out.plan_limits(
            PlanLimits::new(emitter.key.and(name), time).id(Some(name)).limits([limit]),
        );
    }
}
