//! Turns the rows of one agent, the main one or a subagent, into events.

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Origin, SessionMeta, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, TextOr};
use harnesslens_adapter_api::{Key, Sink};

use crate::attachment::{self, Position};
use crate::family::Sidecar;
use crate::prompt::{self, Marks};
use crate::read::{Line, Session};
use crate::record::{self, Block, Kind, Message, Row};
use crate::tool::Tools;
use crate::usage::Responses;

/// The model of a reply that the harness made up.
const SYNTHETIC: &str = "<synthetic>";

#[derive(Default)]
pub(crate) struct Agent {
    /// `None` for the main agent.
    id: Option<String>,
    pub sidecar: Sidecar,
    pub first_line: Option<Line>,
    facts: Facts,
    responses: Responses,
    tools: Tools,
    position: Position,
}

/// What the last `session_meta` said, and how many there have been.
#[derive(Default)]
struct Facts {
    cwd: String,
    branch: String,
    version: String,
    parent_session: String,
    announced: u64,
}

impl Agent {
    pub(crate) fn subagent(id: &str, sidecar: Sidecar) -> Self {
        Self { id: Some(id.to_owned()), sidecar, ..Self::default() }
    }

    pub(crate) fn row(
        &mut self,
        line: Line,
        kind: Kind,
        row: &Row<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        out.enter(session.id, self.id.as_deref());
        self.announce(line, row, session.id, out);
        match (kind, &row.message, row.attachment) {
            (Kind::User, Some(message), _) => self.user(line, row, message, session, out),
            (Kind::Assistant, Some(message), _) => self.assistant(line, row, message, session, out),
            (Kind::User | Kind::Assistant, None, _) => lacks(line, "message", out),
            (Kind::Attachment, _, Some(body)) => self.attachment(line, row, body, session, out),
            (Kind::Attachment, _, None) => lacks(line, "attachment", out),
            (Kind::System, ..) => self.system(line, row, session, out),
            _ => line.unknown(row.kind.as_deref(), out),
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
            (Kind::Unknown, ..) => line.unknown(row.kind.as_deref(), out),
            _ => out.skip(line.at, "side_call_prompt"),
        }
    }

    /// Emits what was held back, at the end of a file.
    pub(crate) fn finish(&mut self, session: &str, out: &mut Sink<'_>) {
        if self.responses.is_holding() {
            out.enter(session, self.id.as_deref());
            std::mem::take(&mut self.responses).release(out);
        }
    }

    fn announce(&mut self, line: Line, row: &Row<'_>, session: &str, out: &mut Sink<'_>) {
        let parent = if self.id.is_none() { row.copied_from(session) } else { None };
        let facts = &mut self.facts;
        let switched = update(&mut facts.branch, row.git_branch.as_deref());
        if switched {
            // The response that is held back was made on the branch before.
            self.responses.release(out);
        }
        let changed = switched
            | update(&mut facts.cwd, row.cwd.as_deref())
            | update(&mut facts.version, row.version.as_deref())
            | update(&mut facts.parent_session, parent);
        if !changed && self.first_line.is_some() {
            return;
        }
        self.first_line.get_or_insert(line);
        let meta = SessionMeta::new()
            .workspaces(known(&facts.cwd))
            .branch(known(&facts.branch))
            .harness_version(known(&facts.version))
            .parent_session_id(known(&facts.parent_session))
            .agent_type(self.sidecar.agent_type.as_deref())
            .parent_call_id(self.sidecar.tool_use_id.as_deref());
        let key = Key::new(session).and(self.id.as_deref().unwrap_or_default());
        line.keyed(key.nth(facts.announced)).emit(meta, None, out);
        facts.announced += 1;
    }

    fn user(
        &mut self,
        line: Line,
        row: &Row<'_>,
        message: &Message<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        self.position = Position::MidTurn;
        let Some(content) = &message.content else { return lacks(line, "message.content", out) };
        let (mut answers, mut says) = (false, matches!(content, TextOr::Text(_)));
        for (index, block) in (0..).zip(record::blocks(content)) {
            match block.kind.as_deref() {
                Some("tool_result") => {
                    answers = true;
                    if let Some(spawn) = self.tools.result(line, block, row.tool_use_result, out) {
                        session.family.answered(line, spawn);
                    }
                }
                Some("text" | "image" | "document") => says = true,
                other => line.keyed(line.key.nth(index)).unknown(other, out),
            }
        }
        if !says {
            return out.skip(line.at, "empty");
        }
        let marks = Marks {
            injected: answers || row.is_meta == Some(true) || row.is_compact_summary == Some(true),
            in_subagent: self.id.is_some(),
            origin: row.origin,
            source: row.prompt_source.as_deref(),
        };
        let origin = marks.origin_of(Some(content));
        if origin == Origin::Human {
            self.position = Position::AfterPrompt;
        }
        line.emit(UserMessage::new(origin), record::text(content), out);
        if let Some(skill) = prompt::invoked_skill(content) {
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
        self.position = Position::MidTurn;
        if message.model.as_deref() == Some(SYNTHETIC) {
            let failed = row.is_api_error_message == Some(true);
            let notice = System::new(if failed { "api_error" } else { "synthetic_reply" });
            return line.emit(notice, message.content.as_ref().and_then(record::text), out);
        }
        let response = message.id.as_deref().or(row.request_id.as_deref());
        self.responses.row(line, response, message, out);
        match &message.content {
            Some(TextOr::Text(text)) => {
                line.emit(AssistantMessage::new().response_id(response), Some(text.into()), out);
            }
            Some(TextOr::Other(blocks)) => {
                for (index, block) in (0..).zip(blocks) {
                    self.block(line.keyed(line.key.nth(index)), response, block, session, out);
                }
            }
            None => out.missing(line.at, "message.content"),
        }
    }

    fn block(
        &mut self,
        line: Line,
        response: Option<&str>,
        block: &Block<'_>,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) {
        match block.kind.as_deref() {
            Some("text") => {
                line.emit(AssistantMessage::new().response_id(response), block.text.clone(), out);
            }
            Some("thinking" | "redacted_thinking") => {
                line.emit(Thinking::new().response_id(response), block.thinking.clone(), out);
            }
            Some("tool_use" | "server_tool_use" | "mcp_tool_use") => {
                let spawning_call = self.tools.call(line, response, block, out);
                if let Some((call, caller)) = spawning_call.zip(self.id.as_deref()) {
                    session.family.called(call, caller);
                }
            }
            // A tool that runs on the server is answered within the response.
            Some(kind) if kind.ends_with("_tool_result") => {
                self.tools.result(line, block, None, out);
            }
            other => line.unknown(other, out),
        }
    }

    fn system(&mut self, line: Line, row: &Row<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let subtype = row.subtype.as_deref().unwrap_or("system");
        if subtype != "compact_boundary" {
            return line.emit(System::new(subtype), row.content.map(Raw::to_text), out);
        }
        self.responses.release(out);
        session.side_calls.compacted(line);
        let facts = row.compact_metadata.as_ref();
        let compaction = Compaction::new()
            .trigger(facts.and_then(|facts| facts.trigger.as_ref()))
            .tokens_before(facts.and_then(|facts| facts.pre_tokens))
            .tokens_after(facts.and_then(|facts| facts.post_tokens));
        line.emit(compaction, None, out);
    }

    fn attachment(
        &self,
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
            "queued_command" => Some(prompt::queued_origin(body, self.id.is_some())),
            _ => None,
        };
        let text = attachment::text(row, body, self.position, out.wants());
        line.emit(System::new(kind).origin(origin), text, out);
    }
}

fn lacks(line: Line, field: &'static str, out: &mut Sink<'_>) {
    out.missing(line.at, field);
    out.skip(line.at, "incomplete");
}

/// Takes in a recorded fact, and says whether it is new.
fn update(fact: &mut String, recorded: Option<&str>) -> bool {
    let news = recorded.filter(|recorded| !recorded.is_empty() && recorded != fact);
    news.map(|news| news.clone_into(fact)).is_some()
}

fn known(fact: &str) -> Option<&str> {
    (!fact.is_empty()).then_some(fact)
}
