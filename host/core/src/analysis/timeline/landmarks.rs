//! The steps at which a context did something other than grow.

use std::sync::Arc;

use serde::Serialize;

use super::{Fall, Response, StepKind, Timeline};
use crate::analysis::figures::sum;
use crate::price::Usd;

/// Providers cache in blocks, so a shortfall below this is rounding.
const LEAST_CACHE_LOSS: u64 = 1024;
/// A context that falls by less has lost only thinking or a reminder, as it often does.
const LEAST_SHRINK_PERCENT: u64 = 2;

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Landmark {
    /// A recorded compaction.
    Compaction {
        trigger: Option<Arc<str>>,
        #[serde(flatten)]
        fall: Fall,
    },
    /// The context fell, and no compaction is recorded.
    Shrink {
        before: u64,
        after: u64,
    },
    ModelChange {
        from: Arc<str>,
        to: Arc<str>,
    },
    /// A call read less than half of what the call before it had left in the cache.
    CacheLoss {
        /// What could have been read from the cache, and was not.
        tokens: u64,
        /// What they cost more than reading them would have, if the call has a price.
        extra_usd: Option<f64>,
        /// The time since the call before.
        idle_ms: Option<u64>,
        model_changed: bool,
        after_compaction: bool,
    },
}

impl Timeline {
    /// Each with its index in the steps, in that order.
    pub fn landmarks(&self) -> Vec<(usize, Landmark)> {
        let calls: Vec<_> = self.conversation().collect();
        let mut landmarks = self.compactions();
        for (&(earlier, previous), &(step, call)) in calls.iter().zip(calls.iter().skip(1)) {
            let times = self.steps[step].timestamp.zip(self.steps[earlier].timestamp);
            let change = model_change(previous, call);
            let loss = lost_cache(previous, call).map(|tokens| Landmark::CacheLoss {
                tokens,
                extra_usd: call
                    .miss_penalty
                    .map(|penalty| Usd::from_dollars(penalty * tokens as f64).dollars()),
                idle_ms: times.and_then(|(now, then)| now.0.since(then.0)),
                model_changed: change.is_some(),
                after_compaction: call.after_compaction,
            });
            for landmark in [call.shrink(), change, loss].into_iter().flatten() {
                landmarks.push((step, landmark));
            }
        }
        landmarks.sort_by_key(|(step, _)| *step);
        landmarks
    }

    fn compactions(&self) -> Vec<(usize, Landmark)> {
        let mut compactions = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            if let StepKind::Compaction(compaction) = &step.kind {
                let trigger = compaction.trigger.clone();
                compactions
                    .push((index, Landmark::Compaction { trigger, fall: compaction.fall() }));
            }
        }
        compactions
    }
}

impl Response {
    /// The fall of its context, if that is large enough to need a compaction and none is recorded.
    pub fn shrink(&self) -> Option<Landmark> {
        let fall = self.context_delta.filter(|&delta| delta < 0 && !self.after_compaction)?;
        let after = self.context_tokens?;
        let before = after.saturating_add(fall.unsigned_abs());
        let percent = fall.unsigned_abs().saturating_mul(100) / before;
        (percent >= LEAST_SHRINK_PERCENT).then_some(Landmark::Shrink { before, after })
    }
}

fn model_change(previous: &Response, call: &Response) -> Option<Landmark> {
    let from = previous.model.as_ref()?;
    let to = call.model.as_ref()?;
    (from != to).then(|| Landmark::ModelChange { from: Arc::clone(from), to: Arc::clone(to) })
}

fn lost_cache(previous: &Response, call: &Response) -> Option<u64> {
    let cached = sum([previous.usage.cache_read, previous.usage.cache_creation])?;
    let reusable = cached.min(call.context_tokens?);
    let read = call.usage.cache_read?;
    Some(reusable.saturating_sub(read)).filter(|&lost| lost > read && lost >= LEAST_CACHE_LOSS)
}
