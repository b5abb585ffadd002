//! How much of a subscription's allowance is used, as a harness was told by its server.

use crate::schema::growing_struct;
use crate::wire::Message;
use crate::{Amount, Key, Sink, Str, Timestamp};

growing_struct! {
    /// The limits of a plan at one moment. Send it with [`Sink::plan_limits`].
    pub struct PlanLimits<'a> {
        required {
            /// Its identity across copies, so that a fork does not make old figures look new.
            key: Key,
            /// When the harness recorded it.
            time: Timestamp,
        }
        optional {
            /// Tells apart sets of limits that are recorded separately. The newest of each is shown.
            #[serde(borrow)]
            id: Str<'a>,
        }
        lists {
            /// Each of the limits.
            limits: PlanLimit<'a>,
        }
    }
}

growing_struct! {
    /// One allowance.
    pub struct PlanLimit<'a> {
        required {
            /// Its name, in the harness's words.
            #[serde(borrow)]
            name: Str<'a>,
        }
        optional {
            /// How much of it is used, from 0 to 100 or beyond.
            used_percent: Amount,
            /// Whether it has no bound.
            unlimited: bool,
            /// The length of the period that it is for.
            window_minutes: u64,
            /// When that period ends.
            resets_at: Timestamp,
        }
    }
}

impl Sink<'_> {
    /// Reports the limits that a record of the current session states, if the host
    /// [wants](crate::Wants::plan_limits) them. That is no event, so account for the record too.
    pub fn plan_limits(&mut self, limits: PlanLimits<'_>) {
        if self.wants().plan_limits && !limits.limits.is_empty() {
            self.outbox.send(&Message::PlanLimits(limits));
        }
    }
}
