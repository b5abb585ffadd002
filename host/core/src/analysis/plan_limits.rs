//! The newest limits of a plan that each harness has recorded.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::{Amount, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::Time;
use crate::index::SessionIndex;
use crate::scan::{LimitsRecord, Observer, Row, SessionTable};

/// One allowance of a plan, as its harness last recorded it. Nothing is estimated.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Limit {
    pub harness: Arc<str>,
    /// The set of limits that it is recorded with, in the harness's words.
    pub limit_id: Option<String>,
    /// Its name in that set.
    pub name: String,
    /// `null` if it is unlimited, or not recorded.
    pub used_percent: Option<f64>,
    pub unlimited: bool,
    /// The length of the period that it is for.
    pub window_minutes: Option<u64>,
    pub resets_at: Option<Time>,
    pub observed_at: Time,
    /// Whether `resets_at` has passed, so that `used_percent` is of a window that is over.
    pub expired: bool,
}

/// Keeps each session's newest limits, since it is not yet known which sessions are selected.
pub struct NewestLimits {
    now: Option<Timestamp>,
    by_session: HashMap<(SessionIndex, Option<String>), Vec<Limit>>,
}

impl NewestLimits {
    pub fn new(now: jiff::Timestamp) -> Self {
        Self { now: Timestamp::from_millis(now.as_millisecond()), by_session: HashMap::default() }
    }

    /// The newest set of each harness and id, in that order.
    pub fn finish(self, table: &SessionTable) -> Vec<Limit> {
        let mut sets: Vec<_> = self.by_session.into_iter().collect();
        sets.retain(|((session, _), _)| table[*session].selected);
        sets.sort_by_key(|((session, _), limits)| (observed(limits), *session));
        let mut newest = BTreeMap::new();
        for ((session, id), limits) in sets {
            newest.insert((table[session].harness, id), limits);
        }
        newest.into_values().flatten().collect()
    }
}

impl Observer for NewestLimits {
    type Error = Infallible;

    fn row(&mut self, _: &Row<'_>) -> Result<(), Infallible> {
        Ok(())
    }

    fn wants_plan_limits(&self) -> bool {
        true
    }

    fn plan_limits(&mut self, record: &LimitsRecord<'_>) {
        let set = record.limits;
        let id = set.id.as_deref().map(str::to_owned);
        let kept = self.by_session.entry((record.session, id.clone())).or_default();
        if observed(kept) > Some(Time(set.time)) {
            return;
        }
        kept.clear();
        for limit in &set.limits {
            kept.push(Limit {
                harness: record.harness.into(),
                limit_id: id.clone(),
                name: limit.name.to_string(),
                used_percent: limit.used_percent.map(Amount::to_f64),
                unlimited: limit.unlimited == Some(true),
                window_minutes: limit.window_minutes,
                resets_at: limit.resets_at.map(Time),
                observed_at: Time(set.time),
                expired: limit.resets_at.is_some() && limit.resets_at <= self.now,
            });
        }
    }
}

fn observed(set: &[Limit]) -> Option<Time> {
    set.first().map(|limit| limit.observed_at)
}
