//! Records to events.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use harnesslens_adapter_api::event::{
    Compaction, Origin, SessionMeta, System, ToolKind, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::skip_reason::{BOOKKEEPING, ECHO};
use harnesslens_adapter_api::{At, Emitter, Key, Record, Sink, Source, Str, Timestamp};

use crate::calls::Calls;
use crate::discover::{self, MAIN_AGENT};
use crate::key::Keys;
use crate::record::{self, Line, LoopEvent, Message, State};
use crate::{message, tool};

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let part = source.part.as_deref();
    if part == Some(discover::LEGACY) {
        return out.unreadable(&source.path, "the older kimi-cli wrote it, in another format");
    }
    let folder = discover::session_folder(&source.path);
    let wires = match (part, folder) {
        (None, Some(folder)) => discover::wires(out.walk(&folder.join("agents"), 2)),
        _ => vec![source.path.to_path_buf()],
    };
    let mut session = Session {
        id: source.session_id.as_deref().unwrap_or_default(),
        started: source.started,
        meta: SessionMeta::new(),
        subagents: BTreeMap::new(),
    };
    if let Some(folder) = folder {
        out.enter(session.id, subagent(&discover::agent_id(&source.path)));
        session.read_state(&folder.join(discover::STATE), out);
    }
    for wire in &wires {
        Reader::new(&mut session, discover::agent_id(wire)).read(wire, out);
    }
    for unread in session.subagents.values().filter(|subagent| !subagent.is_read) {
        if let Some(at) = unread.spawned {
            out.not_recorded(at, "the work of a subagent whose file is not here");
        }
    }
}

/// The id by which the host knows an agent.
fn subagent(agent: &str) -> Option<&str> {
    (agent != MAIN_AGENT).then_some(agent)
}

struct Session<'s> {
    id: &'s str,
    started: Option<Timestamp>,
    meta: SessionMeta<'static>,
    subagents: BTreeMap<String, Subagent>,
}

#[derive(Default)]
struct Subagent {
    parent: Option<String>,
    parent_call: Option<String>,
    kind: Option<String>,
    spawned: Option<At>,
    is_read: bool,
}

impl Session<'_> {
    /// No figure needs the file: the wires have the workspace too.
    fn read_state(&mut self, file: &Path, out: &mut Sink<'_>) {
        if !out.exists(file) {
            return;
        }
        out.document(file, "state", |record, out| {
            let state: State<'_> = record.parse(out)?;
            out.skip(record.at, BOOKKEEPING);
            out.title(state.title);
            self.meta = SessionMeta::new()
                .workspaces(state.cwd.or(state.work_dir).map(Str::into_owned))
                .parent_session_id(state.forked_from.map(Str::into_owned));
            for (id, agent) in state.agents.unwrap_or_default() {
                let label = |name| agent.get_str(&["labels", name]).map(String::from);
                let subagent = self.subagents.entry(id.into()).or_default();
                subagent.parent = label("parentAgentId");
                subagent.kind = label("profileName");
            }
            Ok(())
        });
    }

    fn meta(&self, agent: &str) -> SessionMeta<'_> {
        if agent == MAIN_AGENT {
            return self.meta.clone();
        }
        let meta = SessionMeta::new().workspaces(self.meta.workspaces.clone());
        let Some(known) = self.subagents.get(agent) else { return meta };
        meta.parent_agent_id(known.parent.as_deref().and_then(subagent))
            .parent_call_id(known.parent_call.as_deref())
            .agent_type(known.kind.as_deref())
    }
}

/// The reading of one wire.
struct Reader<'r, 's> {
    session: &'r mut Session<'s>,
    agent: String,
    is_described: bool,
    keys: Keys,
    calls: Calls,
    open_tools: HashMap<String, OpenTool>,
    /// The kind of origin of a prompt whose copy in the context is still to come.
    awaited_echo: Option<String>,
    compaction_trigger: Option<String>,
}

struct OpenTool {
    kind: ToolKind,
    subagent: Option<String>,
}

impl<'r, 's> Reader<'r, 's> {
    fn new(session: &'r mut Session<'s>, agent: String) -> Self {
        Self {
            keys: Keys::new(Key::new(session.id).and(&agent)),
            session,
            agent,
            is_described: false,
            calls: Calls::default(),
            open_tools: HashMap::new(),
            awaited_echo: None,
            compaction_trigger: None,
        }
    }

    fn read(mut self, wire: &Path, out: &mut Sink<'_>) {
        out.enter(self.session.id, subagent(&self.agent));
        out.lines(wire, "wire", |record, out| self.record(record, out));
        self.calls.close_step(out);
        self.session.subagents.entry(self.agent).or_default().is_read = true;
    }

    fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let kind = record.find_str(&["type"]).ok_or_else(|| json::Error::missing("type"))?;
        if kind == "agent.message.appended" {
            out.skip(record.at, ECHO);
            return Ok(());
        }
        if record::is_bookkeeping(&kind) {
            out.skip(record.at, BOOKKEEPING);
            return Ok(());
        }
        let line: Line<'_> = record.skim(out)?;
        if !self.is_described {
            self.describe(record.at, line.created_at.or(line.time), out);
        }
        let emitter = Emitter::new(record.at, self.keys.next(&kind, line.time), line.time);
        match &*kind {
            "metadata" => {
                if let Some(created) = line.created_at {
                    self.keys = Keys::new(Key::new(&created.to_string()).and(&self.agent));
                }
                emitter.skip(BOOKKEEPING, out);
            }
            "profile.bind" => self.profile(emitter, record.raw(), out),
            "turn.prompt" | "turn.steer" => self.prompt(emitter, &kind, line, out)?,
            "context.append_message" => {
                let message = required(line.message, "message")?;
                self.context_message(emitter, message, out)?;
            }
            "context.append_loop_event" => {
                self.loop_event(emitter, required(line.event, "event")?, out)?;
            }
            "llm.request" => {
                self.calls.request(line);
                emitter.skip(BOOKKEEPING, out);
            }
            "usage.record" => self.calls.usage(emitter, line, out),
            "full_compaction.begin" => {
                self.compaction_trigger = line.source.map(String::from);
                emitter.skip(BOOKKEEPING, out);
            }
            "context.apply_compaction" => {
                let compaction = Compaction::new()
                    .trigger(self.compaction_trigger.take())
                    .tokens_before(line.tokens_before)
                    .tokens_after(line.tokens_after);
                emitter.emit(compaction, None, out);
                let summary = line.context_summary.or(line.summary.map(Raw::to_text));
                emitter.emit(System::new("compaction_summary"), summary, out);
            }
            "subagent.spawned" => self.spawned(emitter, line, out)?,
            "context.clear" | "context.undo" | "turn.cancel" => {
                emitter.emit(System::new(&*kind), None, out);
            }
            kind => emitter.unknown(kind, out),
        }
        Ok(())
    }

    /// The first line of a fork has its parent's time.
    fn describe(&mut self, at: At, created: Option<Timestamp>, out: &mut Sink<'_>) {
        self.is_described = true;
        let emitter = Emitter::new(at, self.meta_key(), self.session.started.max(created));
        emitter.emit(self.session.meta(&self.agent), None, out);
    }

    fn meta_key(&self) -> Key {
        Key::new(self.session.id).and(&self.agent)
    }

    fn profile(&mut self, emitter: Emitter<'static>, line: Raw<'_>, out: &mut Sink<'_>) {
        match line.get_str(&["environmentDisclosure", "cwd"]) {
            Some(cwd) if self.session.meta.workspaces.is_empty() => {
                self.session.meta.workspaces.push(cwd.into_owned());
                emitter.key(self.meta_key().nth(1)).emit(self.session.meta(&self.agent), None, out);
            }
            _ => emitter.skip(BOOKKEEPING, out),
        }
    }

    fn prompt(
        &mut self,
        mut emitter: Emitter<'static>,
        kind: &str,
        line: Line<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let origin = required(line.origin, "origin")?;
        let author = message::author(&origin);
        let text = record::text_of(line.input);
        if kind == "turn.steer" {
            emitter.emit(System::new(kind).origin(Some(author)), text, out);
        } else {
            self.calls.close_step(out);
            if let Some(id) = &line.prompt_id {
                // A client may choose the id, so it need not be unique.
                let millis = line.time.map_or(0, Timestamp::millis);
                emitter = emitter.key(Key::new(id).nth(millis.cast_unsigned()));
                self.keys = Keys::new(emitter.key);
            }
            emitter.emit(UserMessage::new(author), text, out);
        }
        if author == Origin::Human && origin.skill_name.is_some() {
            let activation = System::new("skill_activation").skill(origin.skill_name);
            emitter.and("skill").emit(activation, None, out);
        }
        self.awaited_echo = Some(origin.kind.into());
        Ok(())
    }

    fn context_message(
        &mut self,
        emitter: Emitter<'static>,
        message: Message<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        match (&*message.role, &message.origin) {
            // An import has no times. With one, it is the context that a subagent starts with.
            ("assistant" | "tool", None) if emitter.time.is_none() => {
                message::imported(emitter, message, out)?;
            }
            (_, Some(origin)) => {
                let is_echo = self.awaited_echo.take_if(|kind| **kind == *origin.kind).is_some();
                if is_echo || message::author(origin) == Origin::Human {
                    emitter.skip(ECHO, out);
                } else {
                    emitter.emit(System::new(&origin.kind), record::text_of(message.content), out);
                }
            }
            (_, None) => emitter.skip(ECHO, out),
        }
        Ok(())
    }

    fn loop_event(
        &mut self,
        emitter: Emitter<'static>,
        event: LoopEvent<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let emitter = event.uuid.as_deref().map_or(emitter, |id| emitter.key(Key::new(id)));
        match &*event.kind {
            "step.begin" => {
                self.calls.begin_step(&required(event.uuid, "event.uuid")?, out);
                self.keys = Keys::new(emitter.key);
                emitter.skip(BOOKKEEPING, out);
            }
            "step.end" => {
                emitter.skip(ECHO, out);
                self.calls.end_step(emitter, event, out);
            }
            "content.part" => {
                let part = required(event.part, "event.part")?;
                self.calls.reply(emitter);
                message::reply_part(emitter, part, self.calls.response_id(), out);
            }
            "tool.call" => {
                let id = required(event.tool_call_id, "event.toolCallId")?;
                let name = required(event.name, "event.name")?;
                self.calls.reply(emitter);
                let call = tool::call(id, &name, event.args).response_id(self.calls.response_id());
                let open = OpenTool { kind: call.kind, subagent: None };
                self.open_tools.insert(call.call_id.to_string(), open);
                emitter.emit(call, event.args.map(Raw::to_text), out);
            }
            "tool.result" => {
                let id = required(event.tool_call_id, "event.toolCallId")?;
                let outcome = required(event.result, "event.result")?;
                let open = self.open_tools.remove(&*id);
                let (result, text) = tool::result(id, open.as_ref().map(|it| it.kind), outcome);
                emitter.emit(result.child_agent_id(open.and_then(|it| it.subagent)), text, out);
            }
            kind => emitter.unknown(kind, out),
        }
        Ok(())
    }

    fn spawned(
        &mut self,
        emitter: Emitter<'static>,
        line: Line<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let id = String::from(required(line.subagent_id, "subagentId")?);
        let call = line.parent_tool_call_id.map(String::from);
        if let Some(open) = call.as_ref().and_then(|call| self.open_tools.get_mut(call)) {
            open.subagent.get_or_insert_with(|| id.clone());
        }
        // A subagent that is resumed is announced again.
        let subagent = self.session.subagents.entry(id).or_default();
        if subagent.spawned.is_none() {
            subagent.spawned = Some(emitter.at);
            subagent.parent = Some(self.agent.clone());
            subagent.parent_call = call;
            subagent.kind = line.subagent_name.map(String::from);
        }
        emitter.skip(BOOKKEEPING, out);
        Ok(())
    }
}

fn required<T>(value: Option<T>, field: &'static str) -> Result<T, json::Error> {
    value.ok_or_else(|| json::Error::missing(field))
}
