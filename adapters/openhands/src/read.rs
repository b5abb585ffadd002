//! Reads the events of one agent.

use std::mem;

use harnesslens_adapter_api::event::{Compaction, CostReport, Purpose, SessionMeta, Status};
use harnesslens_adapter_api::{At, Emitter, Key, Record, Sink, Timestamp, json, skip_reason};

use crate::calls::{Call, Waiting};
use crate::folder::{EVENTS, EventFile};
use crate::message;
use crate::record::{ActionEvent, Envelope, MessageEvent};
use crate::session::Session;
use crate::state::Summary;
use crate::subagents::{Identity, Started, Subagents};
use crate::tool::{self, Action};

/// Returns the agent's subagents, and the calls of theirs that its state repeats.
pub fn read(
    session: &mut Session,
    identity: &Identity,
    out: &mut Sink<'_>,
) -> (Vec<Identity>, Waiting) {
    let mut agent = Agent {
        key: Key::new(&session.id).and(identity.agent_id.as_deref().unwrap_or_default()),
        session,
        identity,
        subagents: Subagents::of(identity, out),
        state: Summary::default(),
        is_introduced: false,
        open_reply: None,
        is_reply_own: false,
    };
    agent.read(out);
    (agent.subagents.all, agent.state.repeated)
}

struct Agent<'s> {
    session: &'s mut Session,
    identity: &'s Identity,
    key: Key,
    subagents: Subagents,
    state: Summary,
    is_introduced: bool,
    /// The reply whose further actions may follow.
    open_reply: Option<String>,
    /// Whether the state has the latest reply's call. It lacks those that a fork has copied.
    is_reply_own: bool,
}

impl<'s> Agent<'s> {
    fn read(&mut self, out: &mut Sink<'_>) {
        let folder = &self.identity.folder;
        let mut state_at = None;
        out.document(&folder.state, "state", |record, out| {
            state_at = Some(record.at);
            self.state = Summary::read(record, self.key, self.session.family, out)?;
            Ok(())
        });

        let files = EventFile::in_order(out.walk(&folder.join(EVENTS), 1));
        self.learn_zone(&files);
        let mut last_at = None;
        let mut events_read = 0;
        for file in &files {
            out.document(&file.path, "event", |record, out| {
                last_at = Some(record.at);
                events_read += 1;
                self.read_event(record, out)
            });
        }

        let Some(at) = state_at.or(last_at) else { return };
        self.introduce(at, None, out);
        if state_at.is_none() {
            out.not_recorded(at, "the workspace and usage of a session with no base_state.json");
        }
        let mut lacks_events = files.last().is_some_and(|last| events_read <= last.index);
        for mut call in mem::take(&mut self.state.own).rest() {
            lacks_events |= files.is_empty();
            call.response.purpose.get_or_insert(Purpose::Other);
            self.session.take_repeated(&call.id);
            self.session.count(call, self.identity.agent_id.is_some(), out);
        }
        if lacks_events {
            out.not_recorded(at, "some events of a session");
        }
        for (emitter, usd) in &self.state.loose_costs {
            emitter.emit(CostReport::new(*usd, "costs"), None, out);
        }
    }

    fn learn_zone(&mut self, files: &[EventFile]) {
        if !self.state.own.has_times() {
            return;
        }
        for event in files.iter().map(EventFile::glance) {
            let utc = event.response_id.and_then(|id| self.state.own.time_of(&id));
            self.session.clock.learn(event.local_time, utc);
        }
    }

    fn introduce(&mut self, at: At, time: Option<Timestamp>, out: &mut Sink<'_>) {
        if !mem::replace(&mut self.is_introduced, true) {
            let meta = SessionMeta::new()
                .workspaces(self.state.workspace.as_deref())
                .parent_agent_id(self.identity.parent_agent_id.as_deref())
                .parent_call_id(self.identity.parent_call_id.as_deref())
                .agent_type(self.identity.agent_type.as_deref());
            Emitter::new(at, self.key, time).emit(meta, None, out);
        }
    }

    fn read_event(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let event: Envelope<'_> = record.parse(out)?;
        let clock = &self.session.clock;
        let written = event.timestamp.as_deref();
        if !self.is_introduced && written.is_some_and(|text| clock.lacks_zone(text)) {
            out.assume(record.at, "this session's times have no zone, and are taken to be UTC");
        }
        let time = written.and_then(|text| clock.place(text));
        if time.is_none() {
            out.missing(record.at, "timestamp");
        }
        let json = record.raw().as_str();
        let emitter = Emitter::new(record.at, Key::new(&event.id), time).details(Some(json));
        let response_id = event.llm_response_id.as_deref();
        self.introduce(record.at, time, out);
        match &*event.kind {
            "MessageEvent" => {
                let message: MessageEvent<'_> = record.parse(out)?;
                if message.source == "agent" {
                    self.count_reply(emitter, response_id, out);
                    emitter.skip(skip_reason::EMPTY, out);
                    message::reply(emitter, message.llm_message, response_id, out);
                } else {
                    message::prompt(emitter, message, self.identity.agent_id.is_some(), out);
                }
                self.open_reply = None;
            }
            "ActionEvent" => {
                let action = record.parse(out)?;
                self.count_reply(emitter, response_id, out);
                message::reply(emitter, record.parse(out)?, response_id, out);
                self.read_action(emitter, action, response_id, out);
            }
            "ObservationEvent" | "UserRejectObservation" => {
                self.open_reply = None;
                self.read_result(emitter, record, out)?;
            }
            // The error of an action that is not valid is written before the reply's next action.
            "AgentErrorEvent" => self.read_result(emitter, record, out)?,
            "Condensation" => {
                self.count_reply(emitter, response_id, out);
                self.open_reply = None;
                emitter.details(None).emit(Compaction::new(), None, out);
            }
            "SystemPromptEvent"
            | "ConversationErrorEvent"
            | "HookExecutionEvent"
            | "CondensationRequest"
            | "PauseEvent"
            | "InterruptEvent" => {
                message::notice(emitter, &event.kind, record.parse(out)?, out);
            }
            "ConversationStateUpdateEvent"
            | "SecurityAnalysisEvent"
            | "LLMCompletionLogEvent"
            | "TokenEvent" => emitter.skip(skip_reason::BOOKKEEPING, out),
            "CondensationSummaryEvent" | "StreamingDeltaEvent" => {
                emitter.skip(skip_reason::ECHO, out);
            }
            kind => {
                emitter.unknown(kind, out);
                out.check_unread(record.at, json);
            }
        }
        Ok(())
    }

    /// Counts the call that an event came from, unless the event before it came from the same.
    fn count_reply(&mut self, event: Emitter<'_>, id: Option<&str>, out: &mut Sink<'_>) {
        let Some(id) = id else { return out.missing(event.at, "llm_response_id") };
        if self.open_reply.as_deref() == Some(id) {
            return;
        }
        self.open_reply = Some(id.to_owned());
        let repeated = self.session.take_repeated(id);
        let recorded = self.state.own.take(id).or(repeated);
        self.is_reply_own = recorded.is_some();
        let mut call = recorded.unwrap_or_else(|| Call::new(event.at, id));
        call.time = event.time.or(call.time);
        self.session.count(call, self.identity.agent_id.is_some(), out);
    }

    fn read_action(
        &mut self,
        emitter: Emitter<'_>,
        event: ActionEvent<'_>,
        response_id: Option<&str>,
        out: &mut Sink<'_>,
    ) {
        let action = Action::of(&event);
        let call = tool::call(&event, &action).response_id(response_id);
        if let Some(task) = action.new_task() {
            self.subagents.start(&call.call_id, task, call.subagent_type.clone());
        }
        emitter.emit(call, event.tool_call.and_then(|request| request.arguments), out);
    }

    fn read_result(
        &mut self,
        emitter: Emitter<'_>,
        record: Record<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let (mut result, text) = tool::result(record.parse(out)?);
        match self.subagents.finish(&result.call_id) {
            Some(Started::Subagent(id)) => result.child_agent_id = Some(id.into()),
            Some(Started::SubagentWithoutFolder)
                if result.status == Status::Ok && self.is_reply_own =>
            {
                out.not_recorded(emitter.at, "the folder of a subagent");
            }
            _ => {}
        }
        emitter.emit(result, text, out);
        Ok(())
    }
}
