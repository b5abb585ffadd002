//! Counts every event once, and joins tool results to their calls.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::event::Event;

use super::{AgentIndex, Call};

/// The events that have been seen. Sources reach it oldest first, so the first is the original.
#[derive(Default)]
pub struct Ledger {
    harness: Option<Key>,
    seen: HashSet<Key>,
}

impl Ledger {
    /// Turns to a harness. Ids of different harnesses never meet, so the last one's are let go.
    pub fn open(&mut self, harness: &str) {
        let harness = Some(Key::new(harness));
        if self.harness != harness {
            self.harness = harness;
            self.seen.clear();
        }
    }

    /// The event's id, and whether it is a copy.
    ///
    /// Users keep these ids in their exports, so how one is made can never change.
    pub fn enter(&mut self, event: &Event<'_>) -> (Key, bool) {
        let id =
            self.harness.map_or(event.key, |harness| harness.with(event.key)).and(event.body.tag());
        (id, event.replayed || !self.seen.insert(id))
    }
}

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

    pub fn answer(&mut self, agent: AgentIndex, call_id: &str) -> Option<Call> {
        self.calls.remove(&(agent, Key::new(call_id))).map(|(_, call)| call)
    }

    /// The calls that were never answered, in the order in which they were made.
    pub fn close(&mut self) -> impl Iterator<Item = Call> + use<> {
        let mut calls: Vec<_> = self.calls.drain().map(|(_, call)| call).collect();
        calls.sort_unstable_by_key(|(order, _)| *order);
        calls.into_iter().map(|(_, call)| call)
    }
}
