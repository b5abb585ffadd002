//! Keys for the records that have no id.

use std::collections::HashMap;

use harnesslens_adapter_api::{Key, Timestamp};

/// Names a record by the last id before it, its type and its time, all of which a fork keeps. Its
/// line would not do, because a fork of the first turns leaves some records out.
pub struct Keys {
    anchor: Key,
    repeats: HashMap<Key, u64>,
}

impl Keys {
    pub fn new(anchor: Key) -> Self {
        Self { anchor, repeats: HashMap::new() }
    }

    pub fn next(&mut self, kind: &str, time: Option<Timestamp>) -> Key {
        let key = self.anchor.and(kind).nth(time.map_or(0, |time| time.millis().cast_unsigned()));
        let repeats = self.repeats.entry(key).or_default();
        *repeats += 1;
        key.nth(*repeats)
    }
}
