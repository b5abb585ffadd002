//! Counts every event once, and joins tool results to their calls.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::event::{Event, Kind};
use harnesslens_adapter_api::{Key, Lack};

use super::{AgentIndex, Call};

/// The events that have been seen. Sources reach it oldest first, so the first is the original.
#[derive(Default)]
pub struct Ledger {
    harness: Option<Key>,
    /// The number of the source that is being read.
    source: u32,
    /// For each id, the source that has the original.
    sources: HashMap<Key, u32>,
    gaps: HashSet<Key>,
}

/// Where the original of an event is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Original {
    Unseen,
    InThisSource,
    InAnotherSource,
}

impl Ledger {
    /// Turns to the next source. Ids of different harnesses never meet, so the last one's are let go.
    pub fn open(&mut self, harness: &str) {
        self.source += 1;
        let harness = Some(Key::new(harness));
        if self.harness != harness {
            self.harness = harness;
            self.sources.clear();
            self.gaps.clear();
        }
    }

    /// Users keep these ids in their exports, so how one is made can never change.
    pub fn id(&self, key: Key, kind: &str) -> Key {
        self.harness.map_or(key, |harness| harness.with(key)).and(kind)
    }

    /// The event's id, and whether it is a copy.
    pub fn enter(&mut self, event: &Event<'_>) -> (Key, bool) {
        let id = self.id(event.key, event.body.tag());
        match self.sources.entry(id) {
            Entry::Vacant(slot) if !event.replayed => {
                slot.insert(self.source);
                (id, false)
            }
            _ => (id, true),
        }
    }

    pub fn original(&self, id: Key) -> Original {
        match self.sources.get(&id) {
            None => Original::Unseen,
            Some(&source) if source == self.source => Original::InThisSource,
            Some(_) => Original::InAnotherSource,
        }
    }

    /// Whether a gap in the model call with the key `call` counts. One in a copy does not, since
    /// the original may be whole, and else has reported the gap itself.
    pub fn enter_gap(&mut self, call: Key, lack: Lack) -> bool {
        let ids = [Kind::ModelResponse, Kind::UsageReport].map(|kind| self.id(call, kind.tag()));
        let is_copy = ids.iter().any(|&id| self.original(id) == Original::InAnotherSource);
        !is_copy && self.gaps.insert(call.nth(lack as u64))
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

    pub fn has(&self, agent: AgentIndex, call_id: &str) -> bool {
        self.calls.contains_key(&(agent, Key::new(call_id)))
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
