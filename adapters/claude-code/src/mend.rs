//! Retracts the rows that the adapter of `adapter-api` 1.1 exported and that were wrong.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use harnesslens_adapter_api::event::{Kind, Origin};
use harnesslens_adapter_api::{Emitter, Key, Peek, Sink, Timestamp, Usage, json};

use crate::late_rows::{self, REMEMBERED_CALLS};
use crate::layout;
use crate::record::{self, Content, Message, Row};
use crate::tokens::ExtraCall;
use crate::wording::REMINDER;

/// The calls of an agent as they were exported: one for each `message.id`, with the largest count
/// in each lane. Those that the present reading does not give again are wrong.
#[derive(Default)]
pub(crate) struct ExportedCalls {
    held: Vec<Exported>,
    /// The latest calls, newest first.
    reported: VecDeque<(Key, Usage)>,
    exported: Vec<Exported>,
    confirmed: HashMap<(&'static str, Key), Usage>,
}

struct Exported {
    kind: Kind,
    key: Key,
    time: Option<Timestamp>,
    usage: Usage,
}

impl ExportedCalls {
    pub(crate) fn row(&mut self, emitter: Emitter<'static>, row: &Row<'_>, message: &Message<'_>) {
        let key = message.id.as_deref().or(row.request_id.as_deref()).map_or(emitter.key, Key::new);
        let usage = message.usage.as_ref().map(|tokens| tokens.lanes()).unwrap_or_default();
        if !self.add_to_known(emitter.key(key), usage) {
            self.end_call();
            self.hold(emitter.key(key), usage);
        }
        let iterations = message.iterations().iter();
        let advisors = iterations.filter(|it| it.kind.as_deref() == Some("advisor_message"));
        for (index, tokens) in (0..).zip(advisors) {
            let emitter = emitter.key(ExtraCall::Advisor(index).key(key));
            if !self.add_to_known(emitter, tokens.lanes()) {
                self.hold(emitter, tokens.lanes());
            }
        }
    }

    fn add_to_known(&mut self, emitter: Emitter<'static>, usage: Usage) -> bool {
        let Emitter { key, time, .. } = emitter;
        if let Some(held) = self.held.iter_mut().find(|held| held.key == key) {
            held.usage = held.usage.max(usage);
            return true;
        }
        let Some((_, reported)) = self.reported.iter_mut().find(|(call, _)| *call == key) else {
            return false;
        };
        if let Some((key, usage)) = late_rows::grow(key, reported, usage) {
            self.exported.push(Exported { kind: Kind::UsageReport, key, time, usage });
        }
        true
    }

    fn hold(&mut self, emitter: Emitter<'static>, usage: Usage) {
        let Emitter { key, time, .. } = emitter;
        self.held.push(Exported { kind: Kind::ModelResponse, key, time, usage });
    }

    /// Moves the held calls to the exported ones, as the old adapter did at the next call.
    pub(crate) fn end_call(&mut self) {
        for call in self.held.drain(..) {
            self.reported.truncate(REMEMBERED_CALLS - 1);
            self.reported.push_front((call.key, call.usage));
            self.exported.push(call);
        }
    }

    /// Always true unless retractions are wanted.
    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty() && self.exported.is_empty()
    }

    /// Notes an event of the present reading.
    pub(crate) fn confirm(&mut self, kind: Kind, key: Key, usage: Usage) {
        if !self.is_empty() {
            self.confirmed.entry((kind.tag(), key)).or_insert(usage);
        }
    }

    pub(crate) fn retract_wrong(mut self, out: &mut Sink<'_>) {
        self.end_call();
        for Exported { kind, key, time, usage } in self.exported {
            if self.confirmed.get(&(kind.tag(), key)) != Some(&usage) {
                out.retract(kind, key, time);
            }
        }
    }
}

/// Retracts a message that has words after a reminder. It was exported as the harness's own.
pub(crate) fn words_after_reminder(
    kind: Kind,
    emitter: Emitter<'static>,
    content: Option<&Content<'_>>,
    origin: Origin,
    out: &mut Sink<'_>,
) {
    if out.wants().retractions
        && origin != Origin::Harness
        && let Some(last) = content.and_then(|content| record::texts(content).last())
        && last.starts_with(REMINDER)
    {
        emitter.retract(kind, out);
    }
}

/// Retracts an aside's history, which was exported as a subagent. The rows that it shares with the
/// main file are emitted from there again, and so they stay.
pub(crate) fn aside_history(path: &Path, session: &str, out: &mut Sink<'_>) {
    if !out.wants().retractions {
        return;
    }
    let named = layout::agent_named(path).unwrap_or_default();
    let mut metas = 0;
    Peek::open(path).find_line(usize::MAX, |line| -> Option<()> {
        let row: Row<'_> = json::skim(line).ok()?;
        let time = row.timestamp;
        // Any row may have given a `session_meta`, so retract one key for each row.
        let agent = row.agent_id.as_deref().unwrap_or(&named);
        out.retract(Kind::SessionMeta, Key::new(session).and(agent).nth(metas), time);
        metas += 1;

        let key = Key::new(row.uuid.as_deref()?);
        let message = row.message.as_ref()?;
        if row.kind.as_deref() == Some("user") {
            out.retract(Kind::UserMessage, key, time);
            return None;
        }
        out.retract(Kind::ModelResponse, message.id.as_deref().map_or(key, Key::new), time);
        for (index, block) in (0..).zip(message.content.iter().flat_map(record::blocks)) {
            let kind = if block.text.is_some() { Kind::AssistantMessage } else { Kind::Thinking };
            out.retract(kind, key.nth(index), time);
        }
        None
    });
}
