//! Finds the prompts that only the queue's log records.
//!
//! What is sent while the model works is logged as an `enqueue`. A `dequeue` makes it the next
//! turn, with a `user` row. A `popAll` takes it back into the editor. A `remove` hands it to the
//! model in mid-turn, and older releases then write nothing else.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Origin, System};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Str, Text, Timestamp};
use serde::Deserialize;

use crate::prompt::AuthorMarks;
use crate::record::{self, Content};

/// The most entries that are remembered.
const LIMIT: usize = 256;

#[derive(Deserialize)]
struct Operation<'a> {
    #[serde(borrow)]
    operation: Option<Str<'a>>,
    timestamp: Option<Timestamp>,
    content: Option<Content<'a>>,
    reason: Option<Str<'a>>,
}

struct Entry {
    emitter: Emitter<'static>,
    /// A hash of its text, to match it to the rows that repeat it.
    digest: Option<Key>,
    text: Option<Text<'static>>,
    is_command: bool,
    /// Whether a person wrote it, and no other row has recorded it.
    is_uncounted_prompt: bool,
}

#[derive(Default)]
pub(crate) struct Queue {
    waiting: VecDeque<Entry>,
    /// How many of those have left by a `dequeue`, which does not say which.
    dequeued: usize,
    /// The prompts that were handed over since the last reply. An attachment may yet record them.
    delivered: VecDeque<Entry>,
    /// The log has no ids, so an entry is keyed by the row before it and its place after that.
    last_row: Option<Key>,
    entries_since: u64,
}

impl Queue {
    /// Notes a row of the conversation.
    pub(crate) fn set_last_row(&mut self, row: Key) {
        self.last_row = Some(row);
        self.entries_since = 0;
    }

    /// `is_scheduled` says that a schedule has just fired.
    pub(crate) fn log(&mut self, at: At, json: Raw<'_>, is_scheduled: bool, out: &Sink<'_>) {
        let Ok(logged) = json.parse::<Operation<'_>>() else { return };
        match logged.operation.as_deref() {
            Some("enqueue") => {
                let entry = self.new_entry(at, &logged, is_scheduled, out);
                push(&mut self.waiting, entry);
            }
            Some("dequeue") => self.dequeued = self.waiting.len().min(self.dequeued + 1),
            Some("remove") => self.remove(at, &logged, out),
            Some("popAll") => {
                self.drop_dequeued();
                self.waiting.retain(|entry| !entry.is_uncounted_prompt && !entry.is_command);
            }
            Some("popOne") => {
                self.drop_dequeued();
                let named = position(&self.waiting, digest(logged.content.as_ref()));
                let latest = self.waiting.iter().rposition(|entry| entry.is_uncounted_prompt);
                if let Some(index) = named.or(latest) {
                    self.waiting.remove(index);
                }
            }
            _ => {}
        }
    }

    fn new_entry(
        &mut self,
        at: At,
        logged: &Operation<'_>,
        is_scheduled: bool,
        out: &Sink<'_>,
    ) -> Entry {
        let content = logged.content.as_ref();
        let text = content.and_then(record::text);
        let is_command = text.as_ref().is_some_and(is_slash_command);
        let is_task = text.as_ref().is_some_and(announces_task);
        let origin = AuthorMarks { is_scheduled, ..AuthorMarks::default() }.decide_origin(content);
        let millis = logged.timestamp.map_or(0, Timestamp::millis).cast_unsigned();
        let place = self.last_row.unwrap_or(Key::new("")).and("queued").nth(self.entries_since);
        self.entries_since += 1;
        Entry {
            emitter: Emitter::new(at, place.nth(millis), logged.timestamp),
            digest: digest(content),
            text: text.map(|text| out.keep(&text)),
            is_command,
            is_uncounted_prompt: origin == Origin::Human && !is_command && !is_task,
        }
    }

    fn remove(&mut self, at: At, logged: &Operation<'_>, out: &Sink<'_>) {
        self.drop_dequeued();
        let entry = match digest(logged.content.as_ref()) {
            // The oldest entry is removed, except that commands wait for the end of the turn.
            None => {
                let oldest = self.waiting.iter().position(|entry| !entry.is_command);
                self.waiting.remove(oldest.unwrap_or(0))
            }
            named => match position(&self.waiting, named) {
                Some(index) => self.waiting.remove(index),
                None => Some(self.new_entry(at, logged, false, out)),
            },
        };
        let is_delivery = logged.reason.as_deref().is_none_or(|why| why == "absorbed_mid_turn");
        if let Some(entry) = entry
            && is_delivery
            && entry.is_uncounted_prompt
        {
            push(&mut self.delivered, entry);
        }
    }

    fn drop_dequeued(&mut self) {
        let count = std::mem::take(&mut self.dequeued).min(self.waiting.len());
        self.waiting.drain(..count);
    }

    fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.delivered.is_empty()
    }

    /// Notes a `user` row that is no tool result.
    pub(crate) fn user_row(
        &mut self,
        emitter: Emitter<'static>,
        content: &Content<'_>,
        origin: Origin,
    ) {
        if self.is_empty() {
            return;
        }
        let digest = digest(Some(content));
        if let Some(index) = position(&self.waiting, digest) {
            self.waiting.remove(index);
            self.dequeued = self.dequeued.saturating_sub(1);
        } else if self.dequeued > 0 {
            self.drop_dequeued();
        } else if let Some(index) = position(&self.delivered, digest) {
            self.delivered.remove(index);
        } else if origin == Origin::Human {
            // A prompt bypasses the queue only if the queue is empty. So older entries were lost,
            // as happens at a restart.
            self.waiting.retain(|entry| entry.emitter.time >= emitter.time);
        }
    }

    /// Notes a `queued_command` attachment, which may stand before or after its `remove`.
    pub(crate) fn attachment(&mut self, content: Option<&Content<'_>>, origin: Origin) {
        if self.is_empty() {
            return;
        }
        let digest = digest(content);
        let entries = self.delivered.iter_mut().chain(&mut self.waiting);
        let mut prompts: Vec<_> = entries.filter(|entry| entry.is_uncounted_prompt).collect();
        let same_text = prompts.iter().position(|entry| entry.digest == digest);
        let oldest = if origin == Origin::Human { Some(0) } else { None };
        if let Some(entry) = same_text.or(oldest).and_then(|index| prompts.get_mut(index)) {
            entry.is_uncounted_prompt = false;
        }
    }

    pub(crate) fn has_delivered(&self) -> bool {
        !self.delivered.is_empty()
    }

    /// Emits the prompts that were handed over, once it is too late for an attachment.
    pub(crate) fn emit_delivered(&mut self, out: &mut Sink<'_>) {
        self.drop_dequeued();
        for entry in self.delivered.drain(..).filter(|entry| entry.is_uncounted_prompt) {
            let prompt = System::new("queued_command").origin(Some(Origin::Human));
            entry.emitter.emit(prompt, entry.text, out);
        }
    }
}

fn push(entries: &mut VecDeque<Entry>, entry: Entry) {
    if entries.len() == LIMIT {
        entries.pop_front();
    }
    entries.push_back(entry);
}

fn position(entries: &VecDeque<Entry>, digest: Option<Key>) -> Option<usize> {
    entries.iter().position(|entry| digest.is_some() && entry.digest == digest)
}

fn digest(content: Option<&Content<'_>>) -> Option<Key> {
    let text = record::text(content?).filter(|text| !text.is_empty())?;
    Some(Key::new(text.decode().trim()))
}

/// Some releases queue a JSON object when a command or a subagent starts in the background.
fn announces_task(text: &Text<'_>) -> bool {
    text.head(16).starts_with(r#"{"task_id""#) && json::has(&text.decode(), &["task_type"])
}

/// A prompt may begin with a path, which has a second slash.
fn is_slash_command(text: &Text<'_>) -> bool {
    let head = text.head(128);
    let name = head.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    name.is_some_and(|name| !name.contains('/'))
}
