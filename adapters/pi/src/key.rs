//! Keys that a fork's copies share with their originals.

use harnesslens_adapter_api::{Key, Timestamp};

/// An entry's id has only 32 bits, so unrelated entries share one unless the time is added.
pub fn from_id_and_time(id: Option<&str>, time: Option<Timestamp>) -> Key {
    Key::new(id.unwrap_or_default()).nth(time.map_or(0, |time| time.millis().cast_unsigned()))
}

/// Gives out the keys of one file's entries, in order.
pub struct Keys {
    session: Key,
    /// The last key that was made from a time alone, and how often it has been made in a row.
    last: Option<(Key, u64)>,
}

impl Keys {
    pub fn new(session_id: &str) -> Self {
        Self { session: Key::new(session_id), last: None }
    }

    /// Format 1 has no ids. There the time stands in, with the entry's place among equal times.
    pub fn entry(&mut self, id: Option<&str>, time: Option<Timestamp>, line: Option<u64>) -> Key {
        let key = from_id_and_time(id, time);
        match (id, time) {
            (Some(_), Some(_)) => key,
            (Some(_), None) => self.session.with(key),
            (None, None) => self.session.nth(line.unwrap_or(0)),
            (None, Some(_)) => {
                let tie = self.last.filter(|&(last, _)| last == key).map_or(0, |(_, tie)| tie + 1);
                self.last = Some((key, tie));
                key.nth(tie)
            }
        }
    }
}
