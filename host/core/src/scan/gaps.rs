//! Counts the model calls whose figures are incomplete.

use std::collections::BTreeMap;
use std::sync::Arc;

use harnesslens_adapter_api::Lack;
use typed_index_collections::{TiVec, ti_vec};

use super::session_table::SessionTable;
use crate::index::{HarnessIndex, SessionIndex};
use crate::registry::Harnesses;
use crate::report::Gap;

/// How many calls of each session lack something, by what they lack and the adapter's words for it.
#[derive(Debug, Default)]
pub struct CallGaps(BTreeMap<(SessionIndex, Lack, Arc<str>), u64>);

impl CallGaps {
    pub fn add(&mut self, session: SessionIndex, lack: Lack, what: Arc<str>) {
        *self.0.entry((session, lack, what)).or_default() += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, other: CallGaps) {
        for (gap, calls) in other.0 {
            *self.0.entry(gap).or_default() += calls;
        }
    }

    /// Adds up the gaps of the selected sessions, and marks those sessions as partial.
    pub fn finish(self, table: &mut SessionTable, harnesses: &Harnesses<'_>) -> Vec<Gap> {
        let mut sums = BTreeMap::new();
        for ((index, lack, what), calls) in self.0 {
            let session = &mut table[index];
            if session.selected {
                session.partial = true;
                *sums.entry((session.harness, lack, what)).or_default() += calls;
            }
        }
        let mut model_calls: TiVec<HarnessIndex, u64> = ti_vec![0; harnesses.len()];
        for (_, session) in table.sessions().filter(|(_, session)| session.selected) {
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
