//! Counts the model calls whose figures are incomplete.

use std::collections::BTreeMap;
use std::rc::Rc;

use harnesslens_adapter_api::Lack;

use super::{Roster, SessionIndex};
use crate::registry::Harness;
use crate::report::Gap;

/// How many calls of each session lack something, by what they lack and the adapter's words for it.
#[derive(Debug, Default)]
pub struct CallGaps(BTreeMap<(SessionIndex, Lack, Rc<str>), u64>);

impl CallGaps {
    pub fn add(&mut self, session: SessionIndex, lack: Lack, what: Rc<str>) {
        *self.0.entry((session, lack, what)).or_default() += 1;
    }

    pub fn extend(&mut self, other: CallGaps) {
        for (gap, calls) in other.0 {
            *self.0.entry(gap).or_default() += calls;
        }
    }

    /// Adds up the gaps of the selected sessions, and marks those sessions as partial.
    pub fn finish(self, roster: &mut Roster, harnesses: &[Harness<'_>]) -> Vec<Gap> {
        let mut sums = BTreeMap::new();
        for ((index, lack, what), calls) in self.0 {
            let session = &mut roster[index];
            if session.selected {
                session.partial = true;
                *sums.entry((session.harness, lack, what)).or_default() += calls;
            }
        }
        let mut model_calls = vec![0; harnesses.len()];
        for (_, session) in roster.sessions().filter(|(_, session)| session.selected) {
            model_calls[session.harness] += session.model_calls;
        }
        let mut gaps = Vec::new();
        for ((harness, lack, what), calls) in sums {
            gaps.push(Gap::in_calls(
                harnesses[harness].id(),
                &what,
                lack,
                calls,
                model_calls[harness],
            ));
        }
        gaps
    }
}
