//! Joins results to calls by position: call `k` of step `n` is answered by step `n + 1 + k`.
//!
//! A queue would not do, because a call may get no result. A background task is answered twice, at
//! once with `RUNNING` and later by mail, and only the second is its result.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use harnesslens_adapter_api::event::{SessionMeta, System, ToolResult};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Text, Timestamp};

use crate::note::Note;
use crate::outcome::{self, Outcome};
use crate::tool::Tool;

/// How many results may wait for a call that is written late.
const MAX_UNCLAIMED: usize = 16;

/// The steps that answer the calls of step `index`, in order.
pub(crate) fn slots_after(index: u64) -> Range<u64> {
    index.saturating_add(1)..u64::MAX
}

/// A call that has no result yet.
pub(crate) struct OpenCall {
    pub id: String,
    pub key: Key,
    pub tool: Tool,
    pub time: Option<Timestamp>,
}

/// A step that answers a call.
pub(crate) struct Answer<'a> {
    /// Has the time of the outcome.
    pub emitter: Emitter<'static>,
    pub outcome: Outcome,
    pub text: Option<Text<'a>>,
}

/// A subagent that a result or a note names, with what is said about it.
pub(crate) struct Launched {
    pub id: String,
    pub at: At,
    pub meta: SessionMeta<'static>,
}

/// Each map is keyed by the slot: the number of the step that answers the call.
#[derive(Default)]
pub(crate) struct Pairing {
    pending: BTreeMap<u64, OpenCall>,
    /// Background tasks, each with the place of its `RUNNING` step.
    running: BTreeMap<u64, (OpenCall, At)>,
    /// Results whose call is lost, or is written late.
    unclaimed: BTreeMap<u64, Answer<'static>>,
    /// The id and place of each call that starts subagents.
    invocations: BTreeMap<u64, (String, At)>,
    launched: Vec<Launched>,
}

impl Pairing {
    pub fn expect(&mut self, slot: u64, call: OpenCall, out: &mut Sink<'_>) {
        match self.unclaimed.remove(&slot) {
            Some(early) if early.outcome.time >= call.time => self.join(slot, call, early, out),
            stale => {
                if let Some(answer) = stale {
                    orphan(slot, answer, out);
                }
                self.pending.insert(slot, call);
            }
        }
    }

    pub fn invoked(&mut self, slot: u64, call_id: &str, at: At) {
        self.invocations.insert(slot, (call_id.to_owned(), at));
    }

    pub fn expects(&self, slot: u64) -> bool {
        self.pending.contains_key(&slot)
    }

    pub fn answer(&mut self, slot: u64, answer: Answer<'_>, out: &mut Sink<'_>) {
        if let Some(call) = self.pending.remove(&slot) {
            return self.join(slot, call, answer, out);
        }
        let Answer { emitter, outcome, text } = answer;
        // The whole text is kept, since it may name the subagents that the call started.
        let text = text.map(|text| text.decode().into_owned().into());
        let kept = Answer { emitter, outcome, text };
        if let Some(stale) = self.unclaimed.insert(slot, kept) {
            orphan(slot, stale, out);
        }
        if self.unclaimed.len() > MAX_UNCLAIMED
            && let Some((slot, oldest)) = self.unclaimed.pop_first()
        {
            orphan(slot, oldest, out);
        }
    }

    /// A prompt is step `index`. After a rewind the numbers from there on are used again, so no
    /// earlier call can be answered by them. A prompt that is merely written late ends nothing.
    pub fn restart(&mut self, index: u64, time: Option<Timestamp>) {
        let later = self.pending.split_off(&index);
        self.pending.extend(later.into_iter().filter(|(_, call)| call.time > time));
    }

    /// Ends the background task of step `slot`, and says whether there was one.
    pub fn end_task(&mut self, slot: u64, answer: Answer<'_>, out: &mut Sink<'_>) -> bool {
        let Some((call, _)) = self.running.remove(&slot) else { return false };
        self.result(call, answer, out);
        true
    }

    /// Emits what was still waiting when the transcript ended, and returns the subagents.
    pub fn finish(mut self, notes: Vec<Note>, out: &mut Sink<'_>) -> Vec<Launched> {
        for (call, at) in std::mem::take(&mut self.running).into_values() {
            self.abandon(call, at, out);
        }
        for (slot, answer) in self.unclaimed {
            orphan(slot, answer, out);
        }
        let named: HashSet<_> = self.launched.iter().map(|child| child.id.clone()).collect();
        for note in notes.into_iter().filter(|note| !named.contains(&note.child)) {
            if let Some((call_id, at)) = note.slot.and_then(|slot| self.invocations.get(&slot)) {
                let meta = SessionMeta::new()
                    .parent_call_id(Some(call_id.clone()))
                    .agent_type(note.agent_type);
                self.launched.push(Launched { id: note.child, at: *at, meta });
            }
        }
        self.launched
    }

    fn join(&mut self, slot: u64, call: OpenCall, answer: Answer<'_>, out: &mut Sink<'_>) {
        if !answer.outcome.is_running() {
            return self.result(call, answer, out);
        }
        let notice = System::new("background_task").call_id(Some(&call.id));
        answer.emitter.emit(notice, answer.text, out);
        if let Some((rewound, at)) = self.running.insert(slot, (call, answer.emitter.at)) {
            self.abandon(rewound, at, out);
        }
    }

    /// A task whose end is not recorded has a result with no status, time or text.
    fn abandon(&mut self, call: OpenCall, at: At, out: &mut Sink<'_>) {
        let emitter = Emitter::new(at, call.key, None);
        let answer = Answer { emitter, outcome: Outcome::unclear(None), text: None };
        self.result(call, answer, out);
    }

    fn result(&mut self, call: OpenCall, answer: Answer<'_>, out: &mut Sink<'_>) {
        let outcome = answer.outcome;
        let (status, exit_code) = match call.tool {
            Tool::Command => outcome.command_status(),
            _ => (outcome.status(), None),
        };
        let only_child = match &call.tool {
            Tool::Subagents(types) => self.launch(&call.id, types, &answer),
            _ => None,
        };
        let result = ToolResult::new(&call.id, status)
            .exit_code(exit_code)
            .duration_ms(outcome.duration_ms)
            .child_agent_id(only_child);
        answer.emitter.key(call.key).emit(result, answer.text, out);
    }

    /// Notes the subagents that a result names, and returns the id if there is just one.
    fn launch(
        &mut self,
        call_id: &str,
        types: &[Option<String>],
        answer: &Answer<'_>,
    ) -> Option<String> {
        let children = outcome::children(answer.text.as_ref()?);
        let only = children.first().filter(|_| children.len() == 1).map(|child| child.id.clone());
        // If one failed to start, positions no longer tell which type is whose.
        let types = if types.len() == children.len() { types } else { &[] };
        for (position, child) in children.into_iter().enumerate() {
            let meta = SessionMeta::new()
                .parent_call_id(Some(call_id.to_owned()))
                .agent_type(types.get(position).cloned().flatten())
                .workspaces(child.workspaces);
            self.launched.push(Launched { id: child.id, at: answer.emitter.at, meta });
        }
        only
    }
}

fn orphan(slot: u64, answer: Answer<'_>, out: &mut Sink<'_>) {
    let id = format!("orphan-{slot}-{}", answer.outcome.time.map_or(0, Timestamp::millis));
    let result = ToolResult::new(id, answer.outcome.status());
    answer.emitter.emit(result, answer.text, out);
}
