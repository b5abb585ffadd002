//! Updates to events.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, ModelResponse, Origin, SessionMeta, System, Thinking, ToolKind,
    UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::skip_reason::{BOOKKEEPING, ECHO};
use harnesslens_adapter_api::{
    At, Emitter, Key, Lack, Record, Sink, Source, Str, Text, Timestamp, Usage,
};

use crate::record::{self, Line, LineMeta, Summary, Update};
use crate::turn::{Bill, Turn};
use crate::{discover, tool};

/// Each level of subagents takes room on the stack.
const MAX_DEPTH: usize = 16;

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let part = source.part.as_deref();
    if part == Some(discover::NO_UPDATES) {
        return out.unreadable(&source.path, "the session has messages, and no updates.jsonl");
    }
    let id = source.session_id.as_deref().unwrap_or_default();
    let mut session = Session { id, bills: HashMap::from([(id.to_owned(), VecDeque::new())]) };
    let agent = Agent { id, file: &source.path, is_main: part.is_none(), depth: 0 };
    Reader::new(&mut session, agent).read(SessionMeta::new(), out);
}

struct Session<'s> {
    id: &'s str,
    /// For each agent that has been met, the bills that no turn of its parent has claimed yet.
    bills: HashMap<String, VecDeque<(Option<Timestamp>, Bill)>>,
}

#[derive(Clone, Copy)]
struct Agent<'a> {
    id: &'a str,
    file: &'a Path,
    is_main: bool,
    depth: usize,
}

/// The reading of one agent's updates.
struct Reader<'r, 's> {
    session: &'r mut Session<'s>,
    agent: Agent<'r>,
    state: State,
}

#[derive(Default)]
struct State {
    model: Option<String>,
    /// The `promptIndex` of the update before, if that was a part of a prompt.
    open_prompt: Option<Option<u64>>,
    streams: HashSet<u64>,
    /// By the id of their prompt.
    turns: BTreeMap<String, Turn>,
    /// The subagents that each open turn has started, and when.
    started: HashMap<String, Vec<(String, Option<Timestamp>)>>,
    /// The calls that are about to start a subagent, by their description.
    tasks: HashMap<Key, VecDeque<String>>,
    subagent_of_call: HashMap<String, String>,
    answered: HashSet<Key>,
    /// A compaction whose sizes are still to come.
    checkpoint: Option<Emitter<'static>>,
}

impl<'r, 's> Reader<'r, 's> {
    fn new(session: &'r mut Session<'s>, agent: Agent<'r>) -> Self {
        Self { session, agent, state: State::default() }
    }

    fn enter(&self, out: &mut Sink<'_>) {
        out.enter(self.session.id, self.subagent_id());
    }

    fn subagent_id(&self) -> Option<&'r str> {
        (!self.agent.is_main).then_some(self.agent.id)
    }

    fn read(mut self, meta: SessionMeta<'_>, out: &mut Sink<'_>) {
        self.enter(out);
        let mut meta = Some(meta);
        if let Some(file) = discover::summary_file(self.agent.file).filter(|it| out.exists(it)) {
            out.document(&file, "summary", |record, out| {
                let summary = record.parse(out)?;
                self.describe(record.at, summary, meta.take(), out);
                Ok(())
            });
        }
        let mut last = None;
        out.lines(self.agent.file, "updates", |record, out| {
            if meta.is_some() {
                self.describe(record.at, Summary::default(), meta.take(), out);
            }
            last = Some(record.at);
            self.record(record, out)
        });
        self.end_compaction(out);
        for turn in self.state.turns.values() {
            turn.report_unbilled(0, out);
        }
        // The update that names a subagent may be damaged.
        for id in discover::listed_subagents(self.agent.file) {
            self.read_subagent(last, &id, SessionMeta::new(), out);
        }
    }

    fn describe(
        &self,
        at: At,
        summary: Summary<'_>,
        meta: Option<SessionMeta<'_>>,
        out: &mut Sink<'_>,
    ) {
        let workspace = summary.info.and_then(|info| info.cwd);
        if workspace.is_none() && self.agent.is_main {
            out.not_recorded(at, "the workspace of a session that lacks its summary.json");
        }
        let root = summary.git_root_dir.as_deref();
        let meta = (meta.unwrap_or_else(SessionMeta::new).workspaces(workspace))
            .repository(root.map(|root| root.trim_end_matches(['/', '\\'])))
            .branch(summary.head_branch)
            .parent_session_id(summary.parent_session_id.filter(|_| self.agent.is_main));
        let key = Key::new(self.session.id).and(self.agent.id);
        Emitter::new(at, key, summary.created_at).emit(meta, None, out);
        out.title(summary.generated_title.or(summary.session_summary).filter(|it| !it.is_empty()));
    }

    fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let kind = record.find_str(&["params", "update", "sessionUpdate"]);
        let open_prompt = self.state.open_prompt.take();
        if kind.is_some_and(|kind| record::is_bookkeeping(&kind)) {
            out.skip(record.at, BOOKKEEPING);
            return Ok(());
        }
        let line: Line<'_> = record.skim(out)?;
        let emitter = Emitter::new(record.at, line.key(), line.time());
        let (update, meta) = (&line.params.update.value, &line.params.meta);
        if update.kind != "auto_compact_completed" {
            self.end_compaction(out);
        }
        match &*update.kind {
            "user_message_chunk" => self.prompt(emitter, update, open_prompt, out),
            "agent_message_chunk" if update.meta.host_turn == Some(true) => {
                emitter.emit(System::new("command_output"), update.text(), out);
            }
            "agent_message_chunk" => {
                let id = self.model_call(emitter, meta, out);
                emitter.emit(AssistantMessage::new().response_id(id), update.text(), out);
            }
            "agent_thought_chunk" => {
                let id = self.model_call(emitter, meta, out);
                emitter.emit(Thinking::new().response_id(id), update.text(), out);
            }
            "tool_call" | "tool_call_update" => self.tool(emitter, update, meta, out)?,
            "subagent_spawned" => self.spawned(emitter, update, out)?,
            "turn_completed" => self.turn_completed(emitter, update, out)?,
            "compaction_checkpoint" => {
                emitter.skip(BOOKKEEPING, out);
                self.state.checkpoint = Some(emitter);
            }
            "auto_compact_completed" => {
                emitter.skip(ECHO, out);
                let sizes = Compaction::new()
                    .tokens_before(update.tokens_before)
                    .tokens_after(update.tokens_after);
                compaction(self.state.checkpoint.take().unwrap_or(emitter), sizes, out);
            }
            "rewind_marker" => emitter.emit(System::new("rewind_marker"), None, out),
            kind => emitter.unknown(kind, out),
        }
        Ok(())
    }

    /// Each block of a prompt, such as an image, is an update of its own.
    fn prompt(
        &mut self,
        emitter: Emitter<'static>,
        update: &Update<'_>,
        open_prompt: Option<Option<u64>>,
        out: &mut Sink<'_>,
    ) {
        let meta = &update.meta;
        let text = update.text();
        if let Some(model) = &meta.model_id {
            self.state.model = Some(model.to_string());
        }
        let is_command = meta.host_turn == Some(true)
            || update.content.is_some_and(|it| it.get(&["_meta", "bash_command"]).is_some());
        let origin = if is_command || meta.hide_from_scrollback == Some(true) {
            Origin::Harness
        } else if self.agent.is_main {
            Origin::Human
        } else {
            Origin::Agent
        };
        self.state.open_prompt = Some(meta.prompt_index);
        if open_prompt == Some(meta.prompt_index) && (meta.prompt_index.is_some() || text.is_none())
        {
            emitter.emit(System::new("attachment"), text, out);
        } else if meta.interjection == Some(true) {
            emitter.emit(System::new("interjection").origin(Some(origin)), text, out);
        } else {
            emitter.emit(UserMessage::new(origin), text, out);
        }
    }

    /// The id of the call that gave an update. The call has no record, and is emitted with its first.
    fn model_call(
        &mut self,
        emitter: Emitter<'static>,
        meta: &LineMeta<'_>,
        out: &mut Sink<'_>,
    ) -> Option<String> {
        let stream = meta.stream_start_ms?;
        let id = stream.to_string();
        if self.state.streams.insert(stream) {
            let call = ModelResponse::new(Usage::new()).model(self.state.model.as_deref());
            emitter.emit(call.response_id(Some(&id)), None, out);
            self.state.turns.entry(owned(&meta.prompt_id)).or_default().calls.push(emitter);
        }
        Some(id)
    }

    fn tool(
        &mut self,
        emitter: Emitter<'static>,
        update: &Update<'_>,
        meta: &LineMeta<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let missing = || json::Error::missing("params.update.toolCallId");
        let id = update.tool_call_id.as_deref().ok_or_else(missing)?;
        let input = update.input.map(Raw::to_text);
        if update.kind == "tool_call_update" {
            emitter.skip("progress", out);
        } else if update.meta.bash_mode == Some(true) {
            let action = System::new("bash_mode").tool_kind(Some(ToolKind::Execute));
            emitter.emit(action.command(tool::command(update)), input, out);
            self.state.answered.insert(Key::new(id));
        } else {
            let response_id = self.model_call(emitter, meta, out);
            if response_id.is_none() {
                out.missing(emitter.at, "params._meta.streamStartMs");
            }
            emitter.emit(tool::call(id, update).response_id(response_id), input, out);
            self.state.answered.remove(&Key::new(id));
            if tool::class(update) == "task" {
                let description = update.input.and_then(|input| input.get(&["description"]));
                let calls = self.state.tasks.entry(task_key(description.map(Raw::to_text)));
                calls.or_default().push_back(id.to_owned());
            }
        }
        if let Some(result) = tool::result(id, update)
            && self.state.answered.insert(Key::new(id))
        {
            let subagent = self.state.subagent_of_call.remove(id);
            emitter.emit(result.child_agent_id(subagent), tool::output(update), out);
        }
        Ok(())
    }

    fn spawned(
        &mut self,
        emitter: Emitter<'static>,
        update: &Update<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let missing = || json::Error::missing("params.update.child_session_id");
        let id = update.child_session_id.as_deref().ok_or_else(missing)?;
        emitter.skip(BOOKKEEPING, out);
        let calls = self.state.tasks.get_mut(&task_key(update.description.clone()));
        let call = calls.and_then(VecDeque::pop_front);
        if let Some(call) = &call {
            self.state.subagent_of_call.insert(call.clone(), id.to_owned());
        }
        let started = self.state.started.entry(owned(&update.parent_prompt_id)).or_default();
        started.push((id.to_owned(), emitter.time));
        let meta =
            SessionMeta::new().parent_call_id(call).agent_type(update.subagent_type.as_ref());
        self.read_subagent(Some(emitter.at), id, meta, out);
        Ok(())
    }

    fn read_subagent(
        &mut self,
        at: Option<At>,
        id: &str,
        meta: SessionMeta<'_>,
        out: &mut Sink<'_>,
    ) {
        if self.session.bills.contains_key(id) {
            return;
        }
        self.session.bills.insert(id.to_owned(), VecDeque::new());
        let Some(file) = discover::locate(self.agent.file, id) else {
            if let Some(at) = at {
                out.not_recorded(at, "the work of a subagent whose folder is not here");
            }
            return;
        };
        if self.agent.depth == MAX_DEPTH {
            return out.unreadable(&file, "it is a subagent that is nested too deeply");
        }
        let meta = meta.parent_agent_id(self.subagent_id());
        let agent = Agent { id, file: &file, is_main: false, depth: self.agent.depth + 1 };
        Reader::new(self.session, agent).read(meta, out);
        self.enter(out);
    }

    fn turn_completed(
        &mut self,
        emitter: Emitter<'static>,
        update: &Update<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let prompt = owned(&update.prompt_id);
        let mut turn = self.state.turns.remove(&prompt).unwrap_or_default();
        let started = self.state.started.remove(&prompt).unwrap_or_default();
        turn.has_subagents = !started.is_empty();
        let Some(total) = &update.usage else {
            emitter.skip(BOOKKEEPING, out);
            turn.report_unbilled(0, out);
            return Ok(());
        };
        let mut ended = Vec::new();
        for (id, since) in started {
            let bills = self.session.bills.entry(id).or_default();
            while let Some(bill) = bills.pop_front_if(|(time, _)| *time <= emitter.time) {
                // A subagent that resumes another begins with a copy of its turns.
                if bill.0 >= since {
                    ended.push(bill);
                }
            }
        }
        ended.sort_by_key(|(time, _)| *time);
        let ended: Vec<Bill> = ended.into_iter().map(|(_, bill)| bill).collect();
        let bill = turn.complete(emitter, total, &ended, out)?;
        if self.agent.depth > 0 {
            let bills = self.session.bills.entry(self.agent.id.to_owned()).or_default();
            bills.push_back((emitter.time, bill));
        }
        Ok(())
    }

    fn end_compaction(&mut self, out: &mut Sink<'_>) {
        if let Some(checkpoint) = self.state.checkpoint.take() {
            compaction(checkpoint, Compaction::new(), out);
        }
    }
}

fn compaction(emitter: Emitter<'static>, sizes: Compaction<'_>, out: &mut Sink<'_>) {
    emitter.emit(sizes, None, out);
    emitter.gap(Lack::Call, "the call that wrote a summary", out);
}

fn task_key(description: Option<Text<'_>>) -> Key {
    Key::new(&description.as_ref().map(Text::decode).unwrap_or_default())
}

fn owned(id: &Option<Str<'_>>) -> String {
    id.as_deref().unwrap_or_default().to_owned()
}
