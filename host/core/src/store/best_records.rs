//! Chooses among the records of one session that share no event ids.
//!
//! A run can leave its transcript, its headless output and a trajectory that was made from either.
//! The last two are *secondary*. They are read only where there is no transcript, and then only
//! those of one harness.

use foldhash::HashMap;
use harnesslens_adapter_api::Key;

/// For each session: `None` if it has a record that is not secondary, or else the first by name of
/// the harnesses that have one.
#[derive(Debug, Default)]
pub struct BestRecords(HashMap<Key, Option<Box<str>>>);

impl BestRecords {
    pub fn add(&mut self, session: &str, harness: &str, is_secondary: bool) {
        let record = if is_secondary { Some(harness) } else { None };
        let best = self.0.entry(Key::new(session)).or_insert_with(|| record.map(Box::from));
        if record < best.as_deref() {
            *best = record.map(Box::from);
        }
    }

    /// Whether `session` has a better record than a secondary one of `harness`.
    pub fn outranks(&self, session: &str, harness: &str) -> bool {
        self.0.get(&Key::new(session)).is_some_and(|best| best.as_deref() != Some(harness))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_outranks_all_and_one_harness_the_other_secondary_records() {
        let mut records = BestRecords::default();
        for (session, harness, is_secondary) in
            [("s", "a", true), ("s", "b", false), ("t", "b", true), ("t", "a", true)]
        {
            records.add(session, harness, is_secondary);
        }
        let asked = [("s", "a"), ("s", "b"), ("t", "a"), ("t", "b"), ("u", "a")];
        let outranked = asked.map(|(session, harness)| records.outranks(session, harness));
        assert_eq!(outranked, [true, true, false, true, false]);
    }
}
