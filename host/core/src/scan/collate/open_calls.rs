//! Remembers tool calls until their results come.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use harnesslens_adapter_api::Key;

use crate::index::AgentIndex;
use crate::scan::row::Call;

/// The tool calls of one source that have no result yet.
#[derive(Default)]
pub struct OpenCalls {
    calls: HashMap<(AgentIndex, Key), (u64, Call)>,
    opened: u64,
}

impl OpenCalls {
    /// Remembers `call`. Also returns any call whose id it has taken, which can now get no result.
    pub fn open(&mut self, call_id: &str, call: Call) -> (&Call, Option<Call>) {
        self.opened += 1;
        match self.calls.entry((call.agent, Key::new(call_id))) {
            Entry::Vacant(slot) => (&slot.insert((self.opened, call)).1, None),
            // A line that was written twice must not displace the call that counts.
            Entry::Occupied(slot) if slot.get().1.id == call.id => (&slot.into_mut().1, None),
            Entry::Occupied(mut slot) => {
                let (_, displaced) = slot.insert((self.opened, call));
                (&slot.into_mut().1, Some(displaced))
            }
        }
    }

    pub fn has(&self, agent: AgentIndex, call_id: &str) -> bool {
        self.calls.contains_key(&(agent, Key::new(call_id)))
    }

    pub fn answer(&mut self, agent: AgentIndex, call_id: &str) -> Option<Call> {
        self.calls.remove(&(agent, Key::new(call_id))).map(|(_, call)| call)
    }

    /// The calls that were never answered, in the order in which they were made.
    pub fn close(&mut self) -> impl Iterator<Item = Call> + use<> {
        // Draining would go through the room of the largest source again for every later one.
        let mut calls: Vec<_> = std::mem::take(&mut self.calls).into_values().collect();
        calls.sort_unstable_by_key(|(order, _)| *order);
        calls.into_iter().map(|(_, call)| call)
    }
}
