//! What `claude -p --output-format stream-json` prints, or `json`, which is its last line alone.
//!
//! Each block of a reply is a line, printed before the reply's output count is known. Only the
//! `result` line that ends a run has that, for all the run's calls together.

mod line;
mod run;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Origin, SessionMeta, System, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Emitter, Key, Peek, Record, Sink, Source, Timestamp, skip_reason};

use self::line::Line;
use self::run::Run;
use crate::block;
use crate::record::{self, Message, SYNTHETIC, UNTYPED};
use crate::tool::{Ending, Tools};

pub(crate) fn identify(file: &Path) -> Option<Source> {
    Peek::open(file).sniff(line::is_from_stream).filter(|&is_stream| is_stream)?;
    let mut peek = Peek::open(file);
    let mut sessions = BTreeSet::new();
    let mut started = None;
    peek.find_line(usize::MAX, |line| {
        sessions.extend(json::find_str(line, &["session_id"]).map(String::from));
        started = started.or_else(|| Timestamp::parse(&json::find_str(line, &["timestamp"])?));
        None::<()>
    });
    let lineage: Vec<_> = sessions.iter().map(|id| Key::new(id)).collect();
    let only_session = sessions.pop_first().filter(|_| sessions.is_empty());
    let source = peek.source().secondary(Some(true)).path_as_input();
    Some(source.session_id(only_session).started(started).lineage(lineage))
}

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let mut reader = Reader { session: source.session_id.clone(), ..Reader::default() };
    out.lines(&source.path, "stream", |record, out| reader.line(record, out));
    reader.leave_run(out);
}

#[derive(Default)]
struct Reader {
    session: Option<String>,
    run: Run,
    /// The `init` line, until a line with a time follows it.
    prompt: Option<Emitter<'static>>,
    /// By the call that started the agent, which is empty for the main one.
    tools: HashMap<String, Tools>,
    last_time: Option<Timestamp>,
}

impl Reader {
    fn line(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        if record.find_str(&["type"]).is_some_and(|kind| line::is_bookkeeping(&kind)) {
            out.skip(record.at, skip_reason::BOOKKEEPING);
            return Ok(());
        }
        let line: Line<'_> = record.parse(out)?;
        if line.session_id.is_some() && line.session_id.as_deref() != self.session.as_deref() {
            self.leave_run(out);
            *self = Self { session: line.session_id.as_deref().map(Into::into), ..Self::default() };
        }
        let session = self.session.clone().ok_or(json::Error::missing("session_id"))?;
        let key = Key::new(line.uuid.as_deref().unwrap_or(record.raw().as_str()));
        self.last_time = line.timestamp.or(line.written_at).or(self.last_time);
        let emitter = Emitter::new(record.at, key, self.last_time);

        match (line.kind.as_deref(), &line.message) {
            (Some("system"), _) => self.system(emitter, &line, &session, out),
            (Some(kind @ ("assistant" | "user")), Some(message)) => {
                self.emit_prompt(&session, out);
                self.enter(emitter, &line, &session, out);
                if kind == "user" {
                    self.user(emitter, &line, message, out);
                } else {
                    self.assistant(emitter, &line, message, out);
                }
            }
            (Some("assistant" | "user"), None) => return Err(json::Error::missing("message")),
            (Some("result"), _) => {
                self.emit_prompt(&session, out);
                out.enter(&session, None);
                if !self.run.has_replies() && line.result.is_some() && line.is_error != Some(true) {
                    emitter.emit(AssistantMessage::new(), line.result.map(Raw::to_text), out);
                }
                self.run.end(emitter, &line, &session, out);
            }
            (other, _) => {
                out.enter(&session, None);
                emitter.unknown(other.unwrap_or(UNTYPED), out);
            }
        }
        Ok(())
    }

    /// A subagent's lines name the call that started it, and it has no other id here.
    fn enter(&mut self, emitter: Emitter<'_>, line: &Line<'_>, session: &str, out: &mut Sink<'_>) {
        let call = line.parent_tool_use_id.as_deref();
        out.enter(session, call);
        if let Some(call) = call.filter(|&call| !self.tools.contains_key(call)) {
            let meta = SessionMeta::new().parent_call_id(Some(call));
            let meta = meta.agent_type(line.subagent_type.as_ref());
            emitter.key(Key::new(call)).emit(meta, None, out);
        }
    }

    fn system(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        session: &str,
        out: &mut Sink<'_>,
    ) {
        out.enter(session, None);
        match line.subtype.as_deref() {
            Some("init") => {
                self.leave_run(out);
                let meta = SessionMeta::new().workspaces(line.cwd.as_ref());
                emitter.emit(meta.harness_version(line.claude_code_version.as_ref()), None, out);
                self.prompt = Some(emitter);
            }
            Some("compact_boundary") => {
                let metadata = line.compact_metadata.as_ref();
                let compaction = Compaction::new()
                    .trigger(metadata.and_then(|it| it.trigger.as_ref()))
                    .tokens_before(metadata.and_then(|it| it.pre_tokens))
                    .tokens_after(metadata.and_then(|it| it.post_tokens));
                emitter.emit(compaction, None, out);
            }
            _ => emitter.skip(skip_reason::BOOKKEEPING, out),
        }
    }

    /// A run is started by a prompt, whose text it does not print.
    fn emit_prompt(&mut self, session: &str, out: &mut Sink<'_>) {
        if let Some(init) = self.prompt.take() {
            out.enter(session, None);
            init.own_time(self.last_time).emit(UserMessage::new(Origin::Human), None, out);
        }
    }

    fn assistant(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        let text = || message.content.as_ref().and_then(record::text);
        if message.model.as_deref() == Some(SYNTHETIC) {
            return emitter.emit(System::new("synthetic_reply"), text(), out);
        }
        self.run.reply(emitter, line, message, out);
        let agent = line.parent_tool_use_id.as_deref().unwrap_or_default();
        let tools = self.tools.entry(agent.into()).or_default();
        for (index, block) in (0..).zip(message.content.iter().flat_map(record::blocks)) {
            block::emit(emitter.nth(index), message.id.as_deref(), block, tools, out);
        }
    }

    fn user(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        emitter.skip(skip_reason::EMPTY, out);
        let agent = line.parent_tool_use_id.as_deref();
        self.run.user_line(agent);
        let tools = self.tools.entry(agent.unwrap_or_default().into()).or_default();
        for block in message.content.iter().flat_map(record::blocks) {
            if block.kind.as_deref() == Some("tool_result") {
                let ending = Ending { outcome: line.tool_use_result, is_denied: false };
                tools.result(emitter, block, ending, out);
            }
        }
        let Some(text) = message.content.as_ref().and_then(record::text) else { return };
        let origin = match agent {
            Some(_) => Origin::Agent,
            None => Origin::Harness,
        };
        emitter.emit(UserMessage::new(origin), Some(text), out);
    }

    /// Ends a run that has printed no result.
    fn leave_run(&mut self, out: &mut Sink<'_>) {
        if let Some(session) = self.session.clone() {
            self.emit_prompt(&session, out);
            self.run.abandon(&session, out);
        }
    }
}
