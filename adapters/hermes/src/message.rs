//! Messages to events.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Origin, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Key, Sink, Text, skip_reason};

use crate::copies::Entry;
use crate::usage::Calls;
use crate::{record, tool};

/// How the text begins that Hermes sends in the user's name.
const INJECTED: [&str; 9] = [
    "[System:",
    "[SYSTEM: Background process",
    "[IMPORTANT: Background process",
    "[IMPORTANT: MCP servers",
    "[ASYNC DELEGATION",
    "[Continuing toward",
    "[Your active task list",
    "Continue from the compressed conversation context",
    "You've reached the maximum number of tool-calling iterations",
];

/// The calls that have given out a task, by its text. Nothing else links a subagent to its call.
#[derive(Default)]
pub struct Tasks(HashMap<String, VecDeque<String>>);

impl Tasks {
    pub fn take(&mut self, text: &str) -> Option<String> {
        self.0.get_mut(text.trim())?.pop_front()
    }
}

/// What is carried from one message of a session to the next.
pub struct Conversation<'t> {
    session: Key,
    /// Who writes the prompts.
    origin: Origin,
    tasks: &'t mut Tasks,
    occurrences: HashMap<Key, u64>,
}

impl<'t> Conversation<'t> {
    pub fn new(session_id: &str, origin: Origin, tasks: &'t mut Tasks) -> Self {
        Self { session: Key::new(session_id), origin, tasks, occurrences: HashMap::new() }
    }

    pub fn read(&mut self, entries: &[Entry<'_>], calls: &mut Calls<'_>, out: &mut Sink<'_>) {
        for entry in entries {
            let time = record::time(entry.row.value.timestamp);
            if let Some(summary) = &entry.summary {
                let emitter = entry.row.emitter(self.key(Key::new(summary)), time);
                emitter.emit(Compaction::new(), None, out);
                emitter.emit(System::new("summary"), Some(summary.as_str().into()), out);
            }
            if entry.is_copy || entry.is_only_summary {
                out.skip(entry.row.at, skip_reason::ECHO);
            } else {
                let emitter = entry.row.emitter(self.key(entry.identity), time);
                self.message(emitter, entry, calls, out);
            }
        }
    }

    /// Row ids change when Hermes rewrites a session, as for `/retry`, so they are no part of a key.
    fn key(&mut self, identity: Key) -> Key {
        let occurrence = self.occurrences.entry(identity).or_default();
        *occurrence += 1;
        self.session.with(identity).nth(*occurrence)
    }

    fn message(
        &mut self,
        emitter: Emitter<'_>,
        entry: &Entry<'_>,
        calls: &mut Calls<'_>,
        out: &mut Sink<'_>,
    ) {
        let message = &entry.row.value;
        let text = Some(Text::from(&*entry.text)).filter(|text| !text.is_empty());
        emitter.skip(skip_reason::EMPTY, out);
        match &*message.role {
            "user" => {
                let is_injected = INJECTED.iter().any(|start| entry.text.starts_with(start));
                let is_harness = is_injected || message.observed == Some(1);
                let origin = if is_harness { Origin::Harness } else { self.origin };
                emitter.emit(UserMessage::new(origin), text, out);
            }
            "assistant" => {
                calls.reply(emitter, message, out);
                if let Some(reasoning) = message.reasoning.as_ref().filter(|it| !it.is_empty()) {
                    emitter.emit(Thinking::new(), Some(reasoning.into()), out);
                }
                if text.is_some() {
                    emitter.emit(AssistantMessage::new(), text, out);
                }
                for (index, call) in (0..).zip(message.calls()) {
                    self.call(emitter.nth(index), call, out);
                }
            }
            "tool" => match &message.tool_call_id {
                Some(id) => emitter.emit(tool::result(id, &entry.text), text, out),
                // Some branches copy only the role and the content.
                None if calls.are_lost() => emitter.emit(System::new("tool"), text, out),
                None => out.missing(emitter.at, "tool_call_id"),
            },
            role @ ("system" | "session_meta") => emitter.emit(System::new(role), text, out),
            role => emitter.unknown(role, out),
        }
    }

    fn call(&mut self, emitter: Emitter<'_>, call: &record::Call<'_>, out: &mut Sink<'_>) {
        let input = call.function.arguments.map(Raw::to_text);
        let arguments = input.as_ref().map(Text::decode).unwrap_or_default();
        if call.function.name == "delegate_task" {
            for goal in tool::goals(&arguments) {
                self.tasks
                    .0
                    .entry(goal.trim().to_owned())
                    .or_default()
                    .push_back(call.id.to_string());
            }
        }
        let call = tool::call(&call.id, &call.function.name, &arguments);
        emitter.emit(call, input.as_ref().map(Text::from), out);
    }
}
