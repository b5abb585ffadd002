//! A row, and what it takes from a later copy of its event.

use std::cmp::Ordering;
use std::mem;

use super::column::{COLUMNS, CellValue, Rule, position};

const OWNER: [usize; 2] = [position("session_id"), position("agent_id")];
const LANES: [usize; 4] = [
    position("input_tokens"),
    position("output_tokens"),
    position("cache_read_tokens"),
    position("cache_creation_tokens"),
];
const STATUS: usize = position("status");
const ORIGIN: usize = position("origin");
const SIZE: usize = position("size");
const TEXT: usize = position("text");

/// A cell for each of [`COLUMNS`], then one for each column of its file that is not among them.
pub struct StoredRow(pub Vec<CellValue>);

/// How far an event had got when it was copied. Each part only ever rises.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    tokens: Option<i64>,
    has_failed: bool,
    /// A prompt passes for a person's until another record shows who sent it.
    is_automatic: bool,
    size: Option<i64>,
}

impl StoredRow {
    /// Takes whatever `copy` knows better, and says whether there was anything.
    pub fn absorb(&mut self, mut copy: StoredRow) -> bool {
        let (stored, new) = (self.progress(), copy.progress());
        let is_ahead = new > stored;
        let is_local = OWNER.iter().all(|&at| self.0[at] == copy.0[at]);
        let mut changed = false;
        if is_ahead && stored.size.is_some() && new.size > stored.size && !self.0[TEXT].is_null() {
            // The stored text is now only the start, whether or not the copy brings the rest.
            self.0[TEXT + 1] = CellValue::Flag(true);
        }
        for (at, column) in COLUMNS.iter().enumerate() {
            let (own, other) = (&self.0[at], &copy.0[at]);
            let improves = !other.is_null() && (own.is_null() || is_ahead);
            let takes = match column.rule {
                Rule::Fixed | Rule::Cut => false,
                Rule::Local => improves && is_local,
                Rule::Fact => improves,
                Rule::Tokens => match new.tokens.cmp(&stored.tokens) {
                    Ordering::Greater => true,
                    Ordering::Equal => own.is_null(),
                    Ordering::Less => false,
                },
                Rule::Content => {
                    let (was_cut, is_cut) = (!self.0[at + 1].is_null(), !copy.0[at + 1].is_null());
                    let is_longer = other.bytes().len() > own.bytes().len();
                    let has_more = was_cut && (is_longer || (!is_cut && new >= stored));
                    let takes = !other.is_null() && (own.is_null() || has_more);
                    if takes {
                        let is_start = at == TEXT && new.size < stored.size;
                        let cut = if is_cut || is_start {
                            CellValue::Flag(true)
                        } else {
                            CellValue::Null
                        };
                        changed |= self.set(at + 1, cut);
                    }
                    takes
                }
            };
            if takes {
                changed |= self.set(at, mem::take(&mut copy.0[at]));
            }
        }
        changed
    }

    /// Takes the figures and facts of `reading`, which has shown the stored ones to be wrong. Text
    /// that an earlier export was asked for stays, unless it was another text. Says whether anything
    /// changed.
    pub fn correct(&mut self, reading: StoredRow) -> bool {
        let is_local = OWNER.iter().all(|&at| self.0[at] == reading.0[at]);
        let mut changed = false;
        if self.0[SIZE] != reading.0[SIZE] {
            changed |= self.set(TEXT, CellValue::Null);
            changed |= self.set(TEXT + 1, CellValue::Null);
        }
        for (at, column) in COLUMNS.iter().enumerate() {
            if matches!(column.rule, Rule::Fact | Rule::Tokens)
                || (column.rule == Rule::Local && is_local)
            {
                changed |= self.set(at, reading.0[at].clone());
            }
        }
        self.absorb(reading) || changed
    }

    pub fn tokens(&self) -> Option<i64> {
        LANES.iter().filter_map(|&at| self.0[at].integer()).reduce(i64::saturating_add)
    }

    pub fn set(&mut self, at: usize, cell: CellValue) -> bool {
        mem::replace(&mut self.0[at], cell) != self.0[at]
    }

    fn progress(&self) -> Progress {
        Progress {
            tokens: self.tokens(),
            has_failed: self.0[STATUS].bytes() == b"failed",
            is_automatic: !matches!(self.0[ORIGIN].bytes(), b"" | b"human"),
            size: self.0[SIZE].integer(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn record(values: &Value) -> StoredRow {
        let cell = |name: &str| match &values[name] {
            Value::String(text) => CellValue::Bytes(text.as_str().into()),
            Value::Bool(flag) => CellValue::Flag(*flag),
            other => other.as_i64().map_or(CellValue::Null, CellValue::Integer),
        };
        StoredRow(COLUMNS.iter().map(|column| cell(column.name)).collect())
    }

    #[track_caller]
    fn check(stored: Value, copy: Value, merged: Value) {
        let mut row = record(&stored);
        assert_eq!(row.absorb(record(&copy)), merged != stored);
        assert_eq!(row.0, record(&merged).0);
        assert!(!row.absorb(record(&copy)), "the same copy changed it again");
    }

    #[test]
    fn the_counts_of_the_more_complete_copy_stand_together() {
        let early = json!({"input_tokens": 90, "output_tokens": 1, "reasoning_tokens": 1});
        let late = json!({"input_tokens": 10, "cache_read_tokens": 80, "output_tokens": 7});
        check(early.clone(), late.clone(), late.clone());
        check(late.clone(), early, late);
    }

    #[test]
    fn a_fork_raises_the_counts_and_leaves_the_attribution() {
        check(
            json!({"session_id": "a", "timestamp": 1, "output_tokens": 1}),
            json!({"session_id": "b", "agent_id": "c", "timestamp": 2, "branch": "d", "output_tokens": 5}),
            json!({"session_id": "a", "timestamp": 1, "output_tokens": 5}),
        );
    }

    #[test]
    fn a_failure_that_shows_later_is_taken_and_stays() {
        let (ok, failed) = (json!({"status": "ok"}), json!({"status": "failed"}));
        check(ok.clone(), failed.clone(), failed.clone());
        check(failed.clone(), ok, failed);
    }

    #[test]
    fn text_is_lengthened_and_never_shortened() {
        let cut = json!({"size": 4, "text": "ab", "text_truncated": true});
        let whole = json!({"size": 4, "text": "abcd"});
        check(cut.clone(), whole.clone(), whole.clone());
        check(whole.clone(), cut, whole);
    }

    #[test]
    fn text_that_its_event_has_outgrown_is_marked_as_cut() {
        let (early, late) = (json!({"size": 2, "text": "ab"}), json!({"size": 4}));
        let merged = json!({"size": 4, "text": "ab", "text_truncated": true});
        check(early.clone(), late.clone(), merged.clone());
        check(late, early, merged);
    }

    #[test]
    fn a_correction_keeps_stored_text_only_if_it_is_still_the_events() {
        let stored = json!({"origin": "harness", "size": 9, "text": "ab", "text_truncated": true});
        let same_text = json!({"origin": "human", "size": 9, "text": "ab", "text_truncated": true});
        let other_text = json!({"origin": "human", "size": 4});
        for corrected in [same_text, other_text] {
            let mut row = record(&stored);
            assert!(row.correct(record(&json!({"origin": "human", "size": corrected["size"]}))));
            assert_eq!(row.0, record(&corrected).0);
        }
    }

    #[test]
    fn redacted_text_is_not_replaced_by_its_secret() {
        let redacted = json!({"size": 14, "text": "[REDACTED]"});
        check(redacted.clone(), json!({"size": 14, "text": "a-longer-token"}), redacted);
    }

    #[test]
    fn every_content_column_is_followed_by_its_mark() {
        for pair in COLUMNS.windows(2) {
            assert_eq!(
                pair[0].rule == Rule::Content,
                pair[1].rule == Rule::Cut,
                "{}",
                pair[0].name
            );
        }
    }
}
