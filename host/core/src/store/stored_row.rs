//! A row, and what it takes from a later copy of its event.

use std::cmp::Ordering;
use std::mem;

use super::column::{COLUMNS, CellValue, MergeRule, position};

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
const TEXT: ContentColumn = ContentColumn::new("text", "text_truncated");
const CONTENT: [ContentColumn; 3] = [
    TEXT,
    ContentColumn::new("command", "command_truncated"),
    ContentColumn::new("details", "details_truncated"),
];

/// The position of a column of content, and that of the flag which says that it was cut.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ContentColumn {
    value: usize,
    cut_flag: usize,
}

impl ContentColumn {
    const fn new(value: &str, cut_flag: &str) -> Self {
        Self { value: position(value), cut_flag: position(cut_flag) }
    }
}

/// A cell for each known column, then one for each column of its file that is not among them.
pub struct StoredRow(pub Vec<CellValue>);

/// How far an event had got when it was copied. Each part only ever rises.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Completeness {
    tokens: Option<i64>,
    has_failed: bool,
    /// A prompt is taken to be a person's until another record shows who sent it.
    is_automatic: bool,
    size: Option<i64>,
}

impl StoredRow {
    /// Takes whatever `copy` knows better, and says whether there was anything.
    pub fn absorb(&mut self, mut copy: StoredRow) -> bool {
        let stored = self.completeness();
        let new = copy.completeness();
        let is_ahead = new > stored;
        let is_local = self.has_same_owner(&copy);
        let has_grown = is_ahead && stored.size.is_some() && new.size > stored.size;
        if has_grown && !self.0[TEXT.value].is_null() {
            // The stored text is now only the start, whether or not the copy brings the rest.
            self.set_cut(TEXT, true);
        }
        let mut changed = false;
        for (at, column) in COLUMNS.iter().enumerate() {
            let is_empty = self.0[at].is_null();
            let improves = !copy.0[at].is_null() && (is_empty || is_ahead);
            let takes = match column.rule {
                MergeRule::Fixed | MergeRule::Content | MergeRule::Cut => false,
                MergeRule::Local => improves && is_local,
                MergeRule::Fact => improves,
                MergeRule::Latest => copy.0[at].integer() > self.0[at].integer(),
                MergeRule::Doubt => is_empty || copy.0[at] == CellValue::Flag(false),
                MergeRule::Tokens => match new.tokens.cmp(&stored.tokens) {
                    Ordering::Greater => true,
                    Ordering::Equal => is_empty,
                    Ordering::Less => false,
                },
                MergeRule::Price => match new.tokens.cmp(&stored.tokens) {
                    Ordering::Greater => true,
                    Ordering::Equal => !copy.0[at].is_null() && (is_empty || is_local),
                    Ordering::Less => false,
                },
            };
            if takes {
                changed |= self.set(at, mem::take(&mut copy.0[at]));
            }
        }
        for column in CONTENT {
            let own = &self.0[column.value];
            let other = mem::take(&mut copy.0[column.value]);
            let is_longer = other.bytes().len() > own.bytes().len();
            let is_whole = !copy.is_cut(column) && new >= stored;
            let has_more = self.is_cut(column) && (is_longer || is_whole);
            if !other.is_null() && (own.is_null() || has_more) {
                let is_only_start = column == TEXT && new.size < stored.size;
                changed |= self.set_cut(column, copy.is_cut(column) || is_only_start);
                changed |= self.set(column.value, other);
            }
        }
        changed
    }

    /// Takes the figures and facts of `corrected`, which has shown the stored ones to be wrong. Text
    /// that an earlier export was asked for stays, unless it was another text. Says whether anything
    /// changed.
    pub fn correct(&mut self, corrected: StoredRow) -> bool {
        let is_local = self.has_same_owner(&corrected);
        let mut changed = false;
        if self.0[SIZE] != corrected.0[SIZE] {
            changed |= self.set(TEXT.value, CellValue::Null);
            changed |= self.set_cut(TEXT, false);
        }
        for (at, column) in COLUMNS.iter().enumerate() {
            if matches!(
                column.rule,
                MergeRule::Fact | MergeRule::Latest | MergeRule::Tokens | MergeRule::Price
            ) || (column.rule == MergeRule::Local && is_local)
            {
                changed |= self.set(at, corrected.0[at].clone());
            }
        }
        self.absorb(corrected) || changed
    }

    /// The memory that it takes, roughly.
    pub fn bytes(&self) -> usize {
        let content = CONTENT.iter().map(|column| self.0[column.value].bytes().len());
        size_of_val(&*self.0) + content.sum::<usize>()
    }

    pub fn tokens(&self) -> Option<i64> {
        LANES.iter().filter_map(|&at| self.0[at].integer()).reduce(i64::saturating_add)
    }

    /// Returns whether that changed the cell.
    pub fn set(&mut self, at: usize, cell: CellValue) -> bool {
        mem::replace(&mut self.0[at], cell) != self.0[at]
    }

    fn is_cut(&self, column: ContentColumn) -> bool {
        !self.0[column.cut_flag].is_null()
    }

    fn set_cut(&mut self, column: ContentColumn, is_cut: bool) -> bool {
        self.set(column.cut_flag, if is_cut { CellValue::Flag(true) } else { CellValue::Null })
    }

    fn has_same_owner(&self, other: &StoredRow) -> bool {
        OWNER.iter().all(|&at| self.0[at] == other.0[at])
    }

    fn completeness(&self) -> Completeness {
        Completeness {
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

    fn stored_row(values: &Value) -> StoredRow {
        let cell = |name: &str| match &values[name] {
            Value::String(text) => CellValue::Bytes(text.as_str().into()),
            Value::Bool(flag) => CellValue::Flag(*flag),
            other => other.as_i64().map_or(CellValue::Null, CellValue::Integer),
        };
        StoredRow(COLUMNS.iter().map(|column| cell(column.name)).collect())
    }

    #[track_caller]
    fn check(stored: Value, copy: Value, merged: Value) {
        let mut row = stored_row(&stored);
        assert_eq!(row.absorb(stored_row(&copy)), merged != stored);
        assert_eq!(row.0, stored_row(&merged).0);
        assert!(!row.absorb(stored_row(&copy)), "the same copy changed it again");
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
            let mut row = stored_row(&stored);
            assert!(
                row.correct(stored_row(&json!({"origin": "human", "size": corrected["size"]})))
            );
            assert_eq!(row.0, stored_row(&corrected).0);
        }
    }

    #[test]
    fn redacted_text_is_not_replaced_by_its_secret() {
        let redacted = json!({"size": 14, "text": "[REDACTED]"});
        check(redacted.clone(), json!({"size": 14, "text": "a-longer-token"}), redacted);
    }

    #[test]
    fn every_content_column_is_merged_with_its_flag() {
        for (at, column) in COLUMNS.iter().enumerate() {
            let is_value = CONTENT.iter().any(|content| content.value == at);
            let is_flag = CONTENT.iter().any(|content| content.cut_flag == at);
            assert_eq!(column.rule == MergeRule::Content, is_value, "{}", column.name);
            assert_eq!(column.rule == MergeRule::Cut, is_flag, "{}", column.name);
        }
    }
}
