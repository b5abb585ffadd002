//! Turns the parts of a transcript, in either form, into events.
//!
//! Nothing has an id, and Cursor rewrites the file, so a line's number does not last. A prompt's
//! key is made from its words, and the key of all else from its prompt and its place after it.
//! Both forms of one conversation then give the same keys.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::path::PathBuf;

use harnesslens_adapter_api::event::{
    AssistantMessage, Origin, SessionMeta, Status, System, ToolResult, UserMessage,
};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Text, Timestamp};

use crate::prompt::Prompt;
use crate::tool::{self, Arguments};
use crate::workspace;

const NEVER_RECORDED: [&str; 3] = [
    "model calls and their usage",
    "how tool calls ended, and when they were made",
    "compactions, and what a fork has copied",
];

/// What the agents of one session share.
pub struct Session {
    id: String,
    project: Option<PathBuf>,
    workspace: Option<String>,
    /// The calls that started subagents, by their prompts. Nothing else joins the two.
    tasks: HashMap<Key, VecDeque<Task>>,
    has_reported_gaps: bool,
}

struct Task {
    call_id: String,
    parent_agent_id: Option<String>,
    agent_type: Option<String>,
}

impl Session {
    pub fn new(id: String, project: Option<PathBuf>, workspace: Option<String>) -> Self {
        Self { id, project, workspace, tasks: HashMap::new(), has_reported_gaps: false }
    }

    /// Begins the file of a subagent, or with `None` that of the main agent.
    pub fn enter(&mut self, agent_id: Option<String>, out: &mut Sink<'_>) -> Transcript<'_> {
        out.enter(&self.id, agent_id.as_deref());
        let key = Key::new(&self.id).and(agent_id.as_deref().unwrap_or_default());
        Transcript {
            session: self,
            agent_id,
            key,
            turn: key,
            uses: HashMap::new(),
            is_introduced: false,
        }
    }
}

/// The file of one agent.
pub struct Transcript<'s> {
    session: &'s mut Session,
    agent_id: Option<String>,
    key: Key,
    /// The key of the latest prompt.
    turn: Key,
    uses: HashMap<Key, u64>,
    is_introduced: bool,
}

impl Transcript<'_> {
    pub fn prompt(&mut self, at: At, message: &str, out: &mut Sink<'_>) {
        let prompt = Prompt::new(message);
        let words = key_of(prompt.words);
        let task = match self.session.tasks.get_mut(&words) {
            Some(tasks) if self.agent_id.is_some() && !self.is_introduced => tasks.pop_front(),
            _ => None,
        };
        self.introduce(at, prompt.time, task.as_ref(), out);
        let origin = if prompt.is_from_harness {
            Origin::Harness
        } else if self.agent_id.is_some() {
            Origin::Agent
        } else {
            Origin::Human
        };
        self.turn = self.numbered(self.key.with(words));
        let emitter = Emitter::new(at, self.turn, prompt.time);
        emitter.emit(UserMessage::new(origin), Some(prompt.words.into()), out);
    }

    pub fn reply(&mut self, at: At, text: Text<'_>, out: &mut Sink<'_>) {
        self.next(at, self.turn.and("reply"), out).emit(AssistantMessage::new(), Some(text), out);
    }

    pub fn call(
        &mut self,
        at: At,
        name: &str,
        arguments: &Arguments<'_>,
        input: Option<Text<'_>>,
        out: &mut Sink<'_>,
    ) {
        let emitter = self.next(at, self.turn.and("call").and(name), out);
        let call_id = emitter.key.to_string();
        let call = tool::call(&call_id, name, arguments);
        if let Some(file) = &call.file_path {
            self.look_for_workspace(at, file, out);
        }
        if let Some(prompt) = &arguments.prompt
            && tool::starts_subagent(name, arguments)
        {
            self.session.tasks.entry(key_of(&prompt.decode())).or_default().push_back(Task {
                call_id: call_id.clone(),
                parent_agent_id: self.agent_id.clone(),
                agent_type: call.subagent_type.clone().map(String::from),
            });
        }
        emitter.emit(call, input, out);
    }

    /// A result names only its tool, so the results of a tool answer its calls in order.
    pub fn result(&mut self, at: At, name: &str, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        self.introduce(at, None, None, out);
        let earlier_results = self.count_use(self.turn.and("result").and(name));
        let key = self.turn.and("call").and(name).nth(earlier_results);
        let result = ToolResult::new(key.to_string(), Status::Unobserved);
        Emitter::new(at, key, None).emit(result, text, out);
    }

    pub fn end_turn(&mut self, at: At, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        self.next(at, self.turn.and("end"), out).emit(System::new("turn_ended"), text, out);
    }

    pub fn unknown(&mut self, at: At, native_type: &str, out: &mut Sink<'_>) {
        self.next(at, self.turn.and("unknown"), out).unknown(native_type, out);
    }

    /// An emitter for the next event in the series `key`. Only prompts have a time.
    fn next(&mut self, at: At, key: Key, out: &mut Sink<'_>) -> Emitter<'static> {
        self.introduce(at, None, None, out);
        Emitter::new(at, self.numbered(key), None)
    }

    fn numbered(&mut self, key: Key) -> Key {
        key.nth(self.count_use(key))
    }

    /// Returns how often `key` was used before.
    fn count_use(&mut self, key: Key) -> u64 {
        let uses = self.uses.entry(key).or_default();
        *uses += 1;
        *uses - 1
    }

    fn introduce(
        &mut self,
        at: At,
        time: Option<Timestamp>,
        task: Option<&Task>,
        out: &mut Sink<'_>,
    ) {
        if mem::replace(&mut self.is_introduced, true) {
            return;
        }
        let meta = SessionMeta::new()
            .workspaces(self.session.workspace.as_deref())
            .parent_call_id(task.map(|task| &task.call_id))
            .parent_agent_id(task.and_then(|task| task.parent_agent_id.as_deref()))
            .agent_type(task.and_then(|task| task.agent_type.as_deref()));
        Emitter::new(at, self.key.nth(0), time).emit(meta, None, out);
        if !mem::replace(&mut self.session.has_reported_gaps, true) {
            for what in NEVER_RECORDED {
                out.not_recorded(at, what);
            }
        }
    }

    fn look_for_workspace(&mut self, at: At, file: &str, out: &mut Sink<'_>) {
        if self.session.workspace.is_none()
            && let Some(project) = &self.session.project
            && let Some(folder) = workspace::above(file, project)
        {
            self.session.workspace = Some(folder.to_owned());
            let meta = SessionMeta::new().workspaces([folder]);
            Emitter::new(at, self.key.nth(1), None).emit(meta, None, out);
        }
    }
}

/// The same whatever the ends of its lines are.
fn key_of(words: &str) -> Key {
    words.trim().lines().fold(Key::new("words"), Key::and)
}
