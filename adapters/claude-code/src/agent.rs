//! Turns the rows of one agent, the main one or a subagent, into events.

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Kind, Origin, System, UserMessage,
};
use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{Emitter, Key, Record, Sink, skip_reason};

use crate::facts::{Change, Facts};
use crate::prompt::{self, AuthorMarks, Preceding, QueuedCommand};
use crate::queue::Queue;
use crate::record::{self, Message, Row, UNTYPED};
use crate::release::Release;
use crate::row_kind::RowKind;
use crate::session::Session;
use crate::sidecar::Sidecar;
use crate::tool::{self, Ending, Tools};
use crate::usage::Responses;
use crate::{agent_id, attachment, block, mend, wording};

#[derive(Default)]
pub(crate) struct Agent {
    /// The recorded id, from which keys are made. `None` for the main agent.
    id: Option<String>,
    /// The id without its label.
    shown_id: Option<String>,
    pub sidecar: Sidecar,
    pub first_row: Option<Emitter<'static>>,
    facts: Facts,
    /// How many `session_meta` events there have been.
    announced: u64,
    responses: Responses,
    tools: Tools,
    queue: Queue,
    preceding: Preceding,
}

impl Agent {
    pub(crate) fn subagent(id: &str, sidecar: Sidecar) -> Self {
        let shown_id = Some(agent_id::shown(id).into_owned());
        Self { id: Some(id.to_owned()), shown_id, sidecar, ..Self::default() }
    }

    fn enter(&self, session: &str, out: &mut Sink<'_>) {
        out.enter(session, self.shown_id.as_deref());
    }

    /// Reads a row, once it has been [announced](Self::announce).
    pub(crate) fn row(
        &mut self,
        emitter: Emitter<'static>,
        kind: RowKind,
        row: &Row<'_>,
        is_inherited: bool,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        match (kind, &row.message, row.attachment) {
            (RowKind::User, Some(message), _) => {
                self.user(emitter, row, message, is_inherited, session, out)
            }
            (RowKind::Assistant, Some(message), _) => {
                self.assistant(emitter, row, message, session, out)
            }
            (RowKind::User | RowKind::Assistant, None, _) => {
                skip_incomplete(emitter, "message", out)
            }
            (RowKind::Attachment, _, Some(body)) => {
                self.attachment(emitter, row, body, session, out)
            }
            (RowKind::Attachment, _, None) => skip_incomplete(emitter, "attachment", out),
            (RowKind::System, ..) => self.system(emitter, row, is_inherited, session, out),
            (RowKind::State, ..) => skip_state(emitter, out),
            _ => emitter.unknown(row.kind.as_deref().unwrap_or(UNTYPED), out),
        }
        if row.uuid.is_some() {
            self.queue.set_last_row(emitter.key);
        }
    }

    pub(crate) fn queue_operation(&mut self, record: Record<'_>, out: &mut Sink<'_>) {
        out.skip(record.at, skip_reason::ECHO);
        if self.facts.release < Some(Release::ATTACHES_QUEUED_PROMPTS) {
            self.queue.log(record.at, record.raw(), self.preceding == Preceding::Schedule, out);
        }
    }

    /// A row from the log of calls made outside the conversation. That log is read last, so what
    /// it says of the working directory may be out of date, and is ignored.
    pub(crate) fn side_row(
        &mut self,
        emitter: Emitter<'static>,
        kind: RowKind,
        row: &Row<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        out.enter(session.id, None);
        if self.first_row.is_none() {
            self.announce(emitter, row, session.id, out);
        }
        match (kind, row.attachment, &row.message) {
            (RowKind::Attachment, Some(body), _) => {
                self.attachment(emitter, row, body, session, out)
            }
            (RowKind::Assistant, _, Some(message)) => {
                self.assistant(emitter, row, message, session, out)
            }
            (RowKind::State, ..) => skip_state(emitter, out),
            (RowKind::Unknown, ..) => emitter.unknown(row.kind.as_deref().unwrap_or(UNTYPED), out),
            _ => emitter.skip("side_call_prompt", out),
        }
    }

    /// Emits what was held back, at the end of a file.
    pub(crate) fn finish(&mut self, session: &mut Session<'_>, out: &mut Sink<'_>) {
        if self.first_row.is_some() && (self.queue.has_delivered() || !self.responses.is_empty()) {
            self.enter(session.id, out);
            std::mem::take(&mut self.responses).finish(&mut session.calls, out);
            self.queue.emit_delivered(out);
        }
    }

    /// Enters this agent, and emits whatever `row` newly says about it.
    pub(crate) fn announce(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        session: &str,
        out: &mut Sink<'_>,
    ) {
        self.enter(session, out);
        let parent = if self.id.is_none() { row.copied_from(session) } else { None };
        match self.facts.update(row, parent) {
            Change::None if self.first_row.is_some() => return,
            // The held response was made on the previous branch, so it must come first.
            Change::Branch => self.responses.interrupt(out),
            _ => {}
        }
        if self.first_row.is_none() && self.id != self.shown_id {
            out.formerly(session, self.id.as_deref());
        }
        if self.first_row.is_none() {
            self.first_row = Some(emitter);
        }
        let meta = self
            .facts
            .meta()
            .agent_type(self.sidecar.agent_type.as_deref())
            .parent_call_id(self.sidecar.tool_use_id.as_deref());
        let key = Key::new(session).and(self.id.as_deref().unwrap_or_default());
        emitter.key(key.nth(self.announced)).emit(meta, None, out);
        self.announced += 1;
    }

    fn user(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        message: &Message<'_>,
        is_inherited: bool,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        let preceding = std::mem::take(&mut self.preceding);
        let Some(content) = &message.content else {
            return skip_incomplete(emitter, "message.content", out);
        };
        let mut has_result = false;
        let mut has_message = matches!(content, TextOr::Text(_));
        for (index, block) in (0..).zip(record::blocks(content)) {
            match block.kind.as_deref() {
                Some("tool_result") => {
                    has_result = true;
                    if let Some(spawn) = self.tools.result(emitter, block, Ending::of(row), out) {
                        session.progress.add_result(emitter, is_inherited, &spawn, out);
                        session.family.add_result(emitter.at, is_inherited, spawn);
                    }
                }
                Some("text" | "image" | "document") => has_message = true,
                other => emitter.nth(index).unknown(other.unwrap_or(UNTYPED), out),
            }
        }
        let is_meta = row.is_meta == Some(true);
        self.responses.user_row(has_message && !has_result && !is_meta);
        if !has_message {
            return emitter.skip(skip_reason::EMPTY, out);
        }
        let marks = AuthorMarks {
            injected: has_result
                || is_meta
                || row.is_compact_summary == Some(true)
                || prompt::is_plan_hand_off(row, content, self.facts.release, preceding),
            in_subagent: self.id.is_some(),
            is_scheduled: preceding == Preceding::Schedule,
            origin: row.origin,
            source: row.prompt_source.as_deref(),
        };
        let origin = marks.decide_origin(Some(content));
        if origin == Origin::Human {
            self.preceding = Preceding::Prompt;
        }
        if !has_result {
            self.queue.user_row(emitter, content, origin);
        }
        mend::words_after_reminder(Kind::UserMessage, emitter, Some(content), origin, out);
        emitter.emit(UserMessage::new(origin), record::text(content), out);
        if let Some(skill) = wording::invoked_skill(content) {
            emitter.emit(System::new("command").skill(Some(skill)), None, out);
        }
    }

    fn assistant(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        message: &Message<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        self.preceding = Preceding::Reply;
        self.queue.emit_delivered(out);
        if message.model.as_deref() == Some(record::SYNTHETIC) {
            let failed = row.is_api_error_message == Some(true);
            let notice = System::new(if failed { "api_error" } else { "synthetic_reply" });
            return emitter.emit(notice, message.content.as_ref().and_then(record::text), out);
        }
        // A forked subagent opens with a copy of the parent's reply that started it.
        let repeats_parent = row.is_sidechain == Some(true)
            && row.parent_uuid.is_none()
            && record::tool_calls(message).any(tool::starts_subagent);
        self.responses.row(emitter, row, message, repeats_parent, &mut session.calls, out);
        let response = row.response_id();
        match &message.content {
            Some(TextOr::Text(text)) => {
                emitter.emit(AssistantMessage::new().response_id(response), Some(text.into()), out);
            }
            Some(TextOr::Other(blocks)) => {
                for (index, block) in (0..).zip(blocks) {
                    let Some(call) =
                        block::emit(emitter.nth(index), response, block, &mut self.tools, out)
                    else {
                        continue;
                    };
                    let Some(caller) = &self.id else { continue };
                    if repeats_parent {
                        session.family.add_repeated_call(call);
                    } else {
                        session.family.add_caller(call, caller);
                    }
                }
            }
            None => out.missing(emitter.at, "message.content"),
        }
    }

    fn system(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        is_inherited: bool,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        let subtype = row.subtype.as_deref().unwrap_or("system");
        if subtype == "scheduled_task_fire" {
            self.preceding = Preceding::Schedule;
        }
        if subtype != "compact_boundary" {
            return emitter.emit(System::new(subtype), row.content.map(Raw::to_text), out);
        }
        self.responses.interrupt(out);
        // The call of a copied compaction is in the parent's log, which a fork does not copy.
        if !is_inherited {
            session.side_calls.add_compaction(emitter, self.shown_id.as_deref());
        }
        let metadata = row.compact_metadata.as_ref();
        let compaction = Compaction::new()
            .trigger(metadata.and_then(|it| it.trigger.as_ref()))
            .tokens_before(metadata.and_then(|it| it.pre_tokens))
            .tokens_after(metadata.and_then(|it| it.post_tokens));
        emitter.emit(compaction, None, out);
    }

    fn attachment(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        body: Raw<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        let kind = body.get_str(&["type"]);
        let kind = kind.as_deref().unwrap_or("attachment");
        let origin = match kind {
            "model_call" => return session.side_calls.row(emitter, body, out),
            "queued_command" => {
                let queued = QueuedCommand::parse(body);
                let prompt = queued.prompt.as_ref();
                let origin = queued.origin(self.id.is_some());
                self.queue.attachment(prompt, origin);
                mend::words_after_reminder(Kind::System, emitter, prompt, origin, out);
                Some(origin)
            }
            _ => None,
        };
        let text = attachment::text(row, body, self.preceding, out.wants());
        emitter.emit(System::new(kind).origin(origin), text, out);
    }
}

fn skip_state(emitter: Emitter<'static>, out: &mut Sink<'_>) {
    emitter.retract(Kind::Unknown, out);
    emitter.skip("state", out);
}

fn skip_incomplete(emitter: Emitter<'static>, field: &'static str, out: &mut Sink<'_>) {
    out.missing(emitter.at, field);
    emitter.skip("incomplete", out);
}
