//! Tells the messages that Hermes wrote again from those that are new.
//!
//! A message has no id that its copy keeps, and a person may well send the same words twice. So a
//! copy is known by what it says together with when it was written.

use std::borrow::Cow;
use std::collections::HashSet;

use harnesslens_adapter_api::Key;
use harnesslens_adapter_sqlite::Parsed;

use crate::record::Message;

const SUMMARY_STARTS: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]"];
/// A summary may be merged into a message that is kept, whose text then stands between these.
const MERGED_START: &str = "[PRIOR CONTEXT";
const MERGED_END: &str = "[END OF PRIOR CONTEXT";
/// A compaction may append this to the prompt that it keeps.
const TASK_LIST: &str = "\n\n[Your active task list was preserved";

/// In seconds. The rows of a compaction are dated a microsecond apart, unless they keep their time.
const NEXT_ROW: f64 = 5e-6;
const SAME_COMPACTION: f64 = 2e-3;
/// In seconds. Copying a row takes less, and a person or a model takes more.
const PAUSE: f64 = 1.0;

/// A message, with its text taken apart.
pub struct Entry<'a> {
    pub row: &'a Parsed<'a, Message<'a>>,
    /// Without what a compaction has added.
    pub text: Cow<'a, str>,
    /// Set for the one message that stands for a compaction.
    pub summary: Option<String>,
    /// Whether it has nothing but a summary, which may be a copy.
    pub is_only_summary: bool,
    /// The same in a message and in its copies.
    pub identity: Key,
    pub is_copy: bool,
}

impl<'a> Entry<'a> {
    pub fn new(row: &'a Parsed<'a, Message<'a>>) -> Self {
        let message = &row.value;
        let mut text = message.text();
        let mut summary = None;
        if message.role != "tool" {
            let (own, added) = split_summary(&text);
            let own = own.split_once(TASK_LIST).map_or(own, |(prompt, _)| prompt);
            summary = added.map(str::to_owned);
            if own.len() < text.len() {
                text = own.to_owned().into();
            }
        }
        // A compaction shortens the input and output of tools, and keeps their ids.
        let call_id =
            message.calls().first().map(|call| &call.id).or(message.tool_call_id.as_ref());
        let identity = Key::new(&message.role).and(call_id.map_or(text.trim(), |id| id));
        let is_only_summary = summary.is_some() && text.is_empty() && call_id.is_none();
        Self { row, text, summary, is_only_summary, identity, is_copy: false }
    }

    fn seconds(&self) -> f64 {
        self.row.value.timestamp.unwrap_or(f64::NAN)
    }
}

fn split_summary(text: &str) -> (&str, Option<&str>) {
    if SUMMARY_STARTS.iter().any(|start| text.starts_with(start)) {
        return ("", Some(text));
    }
    let merged = text.strip_prefix(MERGED_START).and_then(|rest| rest.split_once('\n'));
    match merged.and_then(|(_, rest)| Some(rest.split_at(rest.find(MERGED_END)?))) {
        Some((own, summary)) => (own.trim_end(), Some(summary)),
        None => (text, None),
    }
}

/// The messages that one agent has had so far.
#[derive(Default)]
pub struct History {
    identities: HashSet<Key>,
    dated: HashSet<(Key, u64)>,
}

impl History {
    /// Marks what compactions have copied, and leaves each compaction one summary.
    ///
    /// A row that a compaction wrote can still be new: the prompt that set the compaction off.
    pub fn mark_copies(&mut self, entries: &mut [Entry<'_>], is_continuation: bool) {
        let was_compacted =
            entries.iter().any(|it| it.summary.is_some() || it.row.value.compacted == Some(1));
        let times: Vec<f64> = entries.iter().map(Entry::seconds).collect();
        let mut last_summary = f64::NAN;
        for (index, entry) in entries.iter_mut().enumerate() {
            let time = times[index];
            let keeps_its_time = !self.dated.insert((entry.identity, time.to_bits()));
            let is_known = !self.identities.insert(entry.identity);
            let is_with_summary = (time - last_summary).abs() < SAME_COMPACTION;
            let neighbours = &times[index.saturating_sub(1)..times.len().min(index + 2)];
            let is_in_batch =
                neighbours.windows(2).any(|pair| (pair[1] - pair[0]).abs() < NEXT_ROW);
            let is_rewritten = keeps_its_time || is_with_summary || is_in_batch;
            let is_handed_over = is_continuation && time - times[0] < PAUSE;
            entry.is_copy = is_known && (is_handed_over || (was_compacted && is_rewritten));

            if let Some(summary) = &entry.summary {
                let is_new = self.dated.insert((Key::new(summary), time.to_bits()));
                if is_new && !is_with_summary {
                    last_summary = time;
                } else {
                    entry.summary = None;
                }
            }
        }
    }
}

/// How many of a branch's first messages are copies. They are written in one go, and its own part
/// begins with a prompt that has a pause before or after it.
pub fn inherited(entries: &[Entry<'_>]) -> usize {
    let has_pause_before = |index: usize| match (index.checked_sub(1), entries.get(index)) {
        (_, None) => true,
        (None, _) => false,
        (Some(previous), Some(entry)) => entry.seconds() - entries[previous].seconds() >= PAUSE,
    };
    let is_own = |&index: &usize| {
        entries[index].row.value.role == "user"
            && (has_pause_before(index) || has_pause_before(index + 1))
    };
    (0..entries.len()).find(is_own).unwrap_or(entries.len())
}
