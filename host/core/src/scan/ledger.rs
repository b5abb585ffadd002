//! Counts every event once.

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::event::{Event, Kind};
use harnesslens_adapter_api::{Key, Lack};

use super::id_set::IdSet;

/// The events that have been seen. Sources reach it oldest first, so the first is the original.
#[derive(Default)]
pub struct Ledger {
    harness: Option<Key>,
    /// Whether the source that is being read is of stored events, which have their ids for keys.
    keys_are_ids: bool,
    /// The ids whose originals are in the source that is being read.
    own: IdSet,
    earlier: IdSet,
    /// For the calls that have two ids: the one that counts, by the other.
    counted_ids: HashMap<Key, Key>,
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
        let harness = Some(Key::new(harness));
        if self.harness != harness {
            *self = Self { harness, ..Self::default() };
        }
        self.earlier.take_all_from(&mut self.own);
        self.keys_are_ids = false;
    }

    /// Turns to a source of stored events.
    pub fn open_stored(&mut self, harness: &str) {
        self.open(harness);
        self.keys_are_ids = true;
    }

    /// Users keep these ids in their exports, so how one is made can never change.
    pub fn id(&self, key: Key, kind: &str) -> Key {
        if self.keys_are_ids {
            return key;
        }
        self.harness.map_or(key, |harness| harness.with(key)).and(kind)
    }

    /// The event's id, and whether it is a copy.
    pub fn enter(&mut self, event: &Event<'_>) -> (Key, bool) {
        let id = self.id(event.key, event.body.tag());
        if !self.counted_ids.is_empty()
            && let Some(&counted) = self.counted_ids.get(&id)
        {
            return (counted, true);
        }
        let is_copy = event.replayed || self.earlier.contains(id) || !self.own.insert(id);
        (id, is_copy)
    }

    /// Links the two keys of a model call that is about to be entered under the first.
    pub fn link_call(&mut self, key: Key, other_key: Key) {
        let [id, other] = [key, other_key].map(|key| self.id(key, Kind::ModelResponse.tag()));
        if self.original(other) == Original::Unseen {
            self.counted_ids.insert(other, id);
        } else {
            self.counted_ids.insert(id, other);
        }
    }

    /// Whether something that is no event is the original. A source may state the same again.
    pub fn enter_statement(&mut self, key: Key, kind: &str) -> bool {
        let id = self.id(key, kind);
        let is_original = !self.earlier.contains(id);
        if is_original {
            self.own.insert(id);
        }
        is_original
    }

    pub fn original(&self, id: Key) -> Original {
        if self.own.contains(id) {
            Original::InThisSource
        } else if self.earlier.contains(id) {
            Original::InAnotherSource
        } else {
            Original::Unseen
        }
    }

    /// Whether a gap in the model call with the key `call` counts. A gap in a copy does not:
    /// either the original has the whole call, or its source has reported the gap.
    pub fn enter_gap(&mut self, call: Key, lack: Lack) -> bool {
        let ids = [Kind::ModelResponse, Kind::UsageReport].map(|kind| self.id(call, kind.tag()));
        let is_copy = ids.iter().any(|&id| self.original(id) == Original::InAnotherSource);
        !is_copy && self.gaps.insert(call.nth(lack as u64))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use harnesslens_adapter_api::Usage;
    use harnesslens_adapter_api::event::{ModelResponse, Origin, UserMessage};
    use proptest::prelude::*;

    use super::*;

    fn call(key: &str) -> Event<'static> {
        Event::new(Key::new(key), ModelResponse::new(Usage::new()))
    }

    #[test]
    fn an_id_is_made_of_the_harness_the_key_and_the_kind() {
        let mut ledger = Ledger::default();
        ledger.open("one");
        let (id, _) = ledger.enter(&call("k"));
        assert_eq!(id, Key::new("one").and("k").and("model_response"));

        let prompt = Event::new(Key::new("k"), UserMessage::new(Origin::Human));
        assert!(!ledger.enter(&prompt).1, "another kind is another event");
        ledger.open("other");
        assert!(!ledger.enter(&call("k")).1, "so is another harness's");
    }

    #[test]
    fn an_event_that_is_marked_as_a_copy_leaves_its_key_to_the_original() {
        let mut ledger = Ledger::default();
        ledger.open("one");
        let copies = [call("k").replayed(true), call("k"), call("k")].map(|it| ledger.enter(&it).1);
        assert_eq!(copies, [true, false, true]);
    }

    #[test]
    fn a_gap_counts_once_and_only_in_the_source_of_the_original() {
        let mut ledger = Ledger::default();
        ledger.open("one");
        ledger.enter(&call("whole"));
        ledger.enter(&call("cut"));
        assert!(ledger.enter_gap(Key::new("cut"), Lack::Output));
        assert!(!ledger.enter_gap(Key::new("cut"), Lack::Output));
        assert!(ledger.enter_gap(Key::new("cut"), Lack::Input));
        assert!(ledger.enter_gap(Key::new("unrecorded"), Lack::Call));

        ledger.open("one");
        assert!(!ledger.enter_gap(Key::new("whole"), Lack::Output));
        assert!(!ledger.enter_gap(Key::new("unrecorded"), Lack::Call));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn each_key_counts_once_in_the_first_source_that_has_it(
            sources in prop::collection::vec(prop::collection::vec("[a-h]", 0..8), 0..6),
        ) {
            let mut ledger = Ledger::default();
            let mut earlier = BTreeSet::new();
            for keys in &sources {
                ledger.open("one");
                let mut own = BTreeSet::new();
                for key in keys {
                    let (id, replayed) = ledger.enter(&call(key));
                    prop_assert_eq!(replayed, earlier.contains(key) || !own.insert(key));
                    let is_elsewhere = ledger.original(id) == Original::InAnotherSource;
                    prop_assert_eq!(is_elsewhere, earlier.contains(key));
                }
                earlier.extend(own);
            }
        }
    }
}
