//! Turns the rows of one agent, the main one or a subagent, into events.

use harnesslens_adapter_api::event::{
    self, AssistantMessage, Compaction, Origin, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, TextOr};
use harnesslens_adapter_api::{Key, Record, Sink};

use crate::facts::{Change, Facts};
use crate::family::Sidecar;
use crate::prompt::{self, Marks, Preceding, Queued};
use crate::queue::Queue;
use crate::read::{Line, Session};
use crate::record::{self, Block, Kind, Message, Row};
use crate::release::Release;
use crate::tool::{self, Tools};
use crate::usage::Responses;
use crate::{agent_id, attachment, mend, wording};

#[derive(Default)]
pub(crate) struct Agent {
    /// As it is recorded. `None` for the main agent.
    id: Option<String>,
    shown_id: Option<String>,
    pub sidecar: Sidecar,
    pub first_line: Option<Line>,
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

    pub(crate) fn enter(&self, session: &str, out: &mut Sink<'_>) {
        out.enter(session, self.shown_id.as_deref());
    }

    /// Reads a row, once it has been [announced](Self::announce).
    pub(crate) fn row(
        &mut self,
        line: Line,
        kind: Kind,
        row: &Row<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        match (kind, &row.message, row.attachment) {
            (Kind::User, Some(message), _) => self.user(line, row, message, session, out),
            (Kind::Assistant, Some(message), _) => self.assistant(line, row, message, session, out),
            (Kind::User | Kind::Assistant, None, _) => lacks(line, "message", out),
            (Kind::Attachment, _, Some(body)) => self.attachment(line, row, body, session, out),
            (Kind::Attachment, _, None) => lacks(line, "attachment", out),
            (Kind::System, ..) => self.system(line, row, session, out),
            (Kind::State, ..) => skip_state(line, out),
            _ => line.unknown(row.kind.as_deref(), out),
        }
        if row.uuid.is_some() {
            self.queue.passed(line.key);
        }
    }

    pub(crate) fn queue_operation(&mut self, record: Record<'_>, out: &mut Sink<'_>) {
        out.skip(record.at, "echo");
        if self.facts.release < Some(Release::ATTACHES_QUEUED_PROMPTS) {
            self.queue.log(record.at, record.raw(), self.preceding == Preceding::Schedule, out);
        }
    }

    /// A row from the log of calls made outside the conversation. That log is read last, so what
    /// it says of the working directory is no news.
    pub(crate) fn side_row(
        &mut self,
        line: Line,
        kind: Kind,
        row: &Row<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        out.enter(session.id, None);
        if self.first_line.is_none() {
            self.announce(line, row, session.id, out);
        }
        match (kind, row.attachment, &row.message) {
            (Kind::Attachment, Some(body), _) => self.attachment(line, row, body, session, out),
            (Kind::Assistant, _, Some(message)) => self.assistant(line, row, message, session, out),
            (Kind::State, ..) => skip_state(line, out),
            (Kind::Unknown, ..) => line.unknown(row.kind.as_deref(), out),
            _ => out.skip(line.at, "side_call_prompt"),
        }
    }

    /// Emits what was held back, at the end of a file.
    pub(crate) fn finish(&mut self, session: &mut Session<'_>, out: &mut Sink<'_>) {
        if self.first_line.is_some() && (self.queue.has_delivered() || !self.responses.is_empty()) {
            self.enter(session.id, out);
            std::mem::take(&mut self.responses).finish(&mut session.calls, out);
            self.queue.release(out);
        }
    }

    /// Enters this agent, and emits whatever `row` newly says about it.
    pub(crate) fn announce(
        &mut self,
        line: Line,
        row: &Row<'_>,
        session: &str,
        out: &mut Sink<'_>,
    ) {
        self.enter(session, out);
        let parent = if self.id.is_none() { row.copied_from(session) } else { None };
        match self.facts.update(row, parent) {
            Change::None if self.first_line.is_some() => return,
            // The response that is held back was made on the branch before.
            Change::Branch => self.responses.interrupt(out),
            _ => {}
        }
        if self.first_line.is_none() && self.id != self.shown_id {
            out.formerly(session, self.id.as_deref());
        }
        self.first_line.get_or_insert(line);
        let meta = (self.facts.meta())
            .agent_type(self.sidecar.agent_type.as_deref())
            .parent_call_id(self.sidecar.tool_use_id.as_deref());
        let key = Key::new(session).and(self.id.as_deref().unwrap_or_default());
        line.keyed(key.nth(self.announced)).emit(meta, None, out);
        self.announced += 1;
    }

    fn user(
        &mut self,
        line: Line,
        row: &Row<'_>,
        message: &Message<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        let preceding = std::mem::take(&mut self.preceding);
        let Some(content) = &message.content else { return lacks(line, "message.content", out) };
        let mut answers = false;
        let mut says = matches!(content, TextOr::Text(_));
        for (index, block) in (0..).zip(record::blocks(content)) {
            match block.kind.as_deref() {
                Some("tool_result") => {
                    answers = true;
                    if let Some(spawn) = self.tools.result(line, block, Some(row), out) {
                        session.progress.answered(line, &spawn, out);
                        session.family.answered(line, spawn);
                    }
                }
                Some("text" | "image" | "document") => says = true,
                other => line.keyed(line.key.nth(index)).unknown(other, out),
            }
        }
        let is_meta = row.is_meta == Some(true);
        self.responses.user_row(says && !answers && !is_meta);
        if !says {
            return out.skip(line.at, "empty");
        }
        let marks = Marks {
            injected: answers
                || is_meta
                || row.is_compact_summary == Some(true)
                || prompt::is_plan_hand_off(row, content, self.facts.release, preceding),
            in_subagent: self.id.is_some(),
            is_scheduled: preceding == Preceding::Schedule,
            origin: row.origin,
            source: row.prompt_source.as_deref(),
        };
        let origin = marks.origin_of(Some(content));
        if origin == Origin::Human {
            self.preceding = Preceding::Prompt;
        }
        if !answers {
            self.queue.user_row(line, content, origin);
        }
        mend::words_after_reminder(event::Kind::UserMessage, line, Some(content), origin, out);
        line.emit(UserMessage::new(origin), record::text(content), out);
        if let Some(skill) = wording::invoked_skill(content) {
            line.emit(System::new("command").skill(Some(skill)), None, out);
        }
    }

    fn assistant(
        &mut self,
        line: Line,
        row: &Row<'_>,
        message: &Message<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        self.preceding = Preceding::Reply;
        self.queue.release(out);
        if message.model.as_deref() == Some(record::SYNTHETIC) {
            let failed = row.is_api_error_message == Some(true);
            let notice = System::new(if failed { "api_error" } else { "synthetic_reply" });
            return line.emit(notice, message.content.as_ref().and_then(record::text), out);
        }
        // Only a forked subagent opens with a reply: its parent's, which started it.
        let repeats_parent = row.is_sidechain == Some(true)
            && row.parent_uuid.is_none()
            && record::tool_calls(message).any(tool::starts_subagent);
        self.responses.row(line, row, message, repeats_parent, &mut session.calls, out);
        let response = row.response_id();
        match &message.content {
            Some(TextOr::Text(text)) => {
                line.emit(AssistantMessage::new().response_id(response), Some(text.into()), out);
            }
            Some(TextOr::Other(blocks)) => {
                for (index, block) in (0..).zip(blocks) {
                    let line = line.keyed(line.key.nth(index));
                    match (self.block(line, response, block, out), self.id.as_deref()) {
                        (Some(call), Some(_)) if repeats_parent => session.family.repeated(call),
                        (Some(call), Some(caller)) => session.family.called(call, caller),
                        _ => {}
                    }
                }
            }
            None => out.missing(line.at, "message.content"),
        }
    }

    /// Emits a block of a reply, and returns its id if it is a call that can start a subagent.
    fn block<'b>(
        &mut self,
        line: Line,
        response: Option<&str>,
        block: &'b Block<'_>,
        out: &mut Sink<'_>,
    ) -> Option<&'b str> {
        match block.kind.as_deref() {
            Some("text") => {
                line.emit(AssistantMessage::new().response_id(response), block.text.clone(), out);
            }
            Some("thinking" | "redacted_thinking") => {
                line.emit(Thinking::new().response_id(response), block.thinking.clone(), out);
            }
            Some("tool_use" | "server_tool_use" | "mcp_tool_use") => {
                return self.tools.call(line, response, block, out);
            }
            Some(kind @ ("fallback" | "compaction" | "container_upload" | "mcp_tool_listing")) => {
                out.retract(event::Kind::Unknown, line.key, line.time);
                line.emit(System::new(kind), block.content.map(Raw::to_text), out);
            }
            // A tool that runs on the server is answered within the response.
            Some(kind) if kind.ends_with("_tool_result") => {
                self.tools.result(line, block, None, out);
            }
            other => line.unknown(other, out),
        }
        None
    }

    fn system(&mut self, line: Line, row: &Row<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let subtype = row.subtype.as_deref().unwrap_or("system");
        if subtype == "scheduled_task_fire" {
            self.preceding = Preceding::Schedule;
        }
        if subtype != "compact_boundary" {
            return line.emit(System::new(subtype), row.content.map(Raw::to_text), out);
        }
        self.responses.interrupt(out);
        session.side_calls.compacted(line, self.shown_id.as_deref());
        let facts = row.compact_metadata.as_ref();
        let compaction = Compaction::new()
            .trigger(facts.and_then(|facts| facts.trigger.as_ref()))
            .tokens_before(facts.and_then(|facts| facts.pre_tokens))
            .tokens_after(facts.and_then(|facts| facts.post_tokens));
        line.emit(compaction, None, out);
    }

    fn attachment(
        &mut self,
        line: Line,
        row: &Row<'_>,
        body: Raw<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        let kind = json::find_str(body.as_str(), &["type"]);
        let kind = kind.as_deref().unwrap_or("attachment");
        let origin = match kind {
            "model_call" => return session.side_calls.row(line, body, out),
            "queued_command" => {
                let queued = Queued::parse(body);
                let (prompt, origin) = (queued.prompt.as_ref(), queued.origin(self.id.is_some()));
                self.queue.attached(prompt, origin);
                mend::words_after_reminder(event::Kind::System, line, prompt, origin, out);
                Some(origin)
            }
            _ => None,
        };
        let text = attachment::text(row, body, self.preceding, out.wants());
        line.emit(System::new(kind).origin(origin), text, out);
    }
}

fn skip_state(line: Line, out: &mut Sink<'_>) {
    out.retract(event::Kind::Unknown, line.key, line.time);
    out.skip(line.at, "state");
}

fn lacks(line: Line, field: &'static str, out: &mut Sink<'_>) {
    out.missing(line.at, field);
    out.skip(line.at, "incomplete");
}
