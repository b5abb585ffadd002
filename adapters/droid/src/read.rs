//! Turns the lines of a transcript into events.

use std::mem;

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, ModelResponse, Origin, Purpose, SessionMeta, System, Thinking,
    UserMessage,
};
use harnesslens_adapter_api::json::{self, TextOr};
use harnesslens_adapter_api::{Emitter, Key, Record, Sink, Source, Text, Usage, skip_reason};

use crate::discover;
use crate::record::{Block, Line, Message, SessionStart};
use crate::tool::OpenCalls;
use crate::usage::Replies;

/// How the text begins that Droid writes in the user's name, with no `visibility` to say so.
const HARNESS_TEXT: [&str; 5] = [
    "<system-reminder>",
    "<system-notification>",
    "Background task completed.",
    "Request cancelled by user",
    "Request interrupted by user",
];

#[derive(Default)]
struct Transcript<'t> {
    /// The id of this file's own session, which is not `session` if it is a subagent's.
    id: &'t str,
    session: &'t str,
    last_copy: Option<String>,
    replies: Replies,
    open_calls: OpenCalls,
}

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let session = source.session_id.as_deref().unwrap_or_default();
    let id = source.part.as_deref().unwrap_or(session);
    out.enter(session, Some(id).filter(|&id| id != session));
    let mut transcript = Transcript { id, session, ..Transcript::default() };
    // A settings file is a source only if its transcript is gone.
    if *source.path != discover::settings_path(&source.path) {
        out.lines(&source.path, "transcript", |record, out| transcript.read_line(record, out));
    }
    transcript.replies.report_total(&source.path, id, out);
}

impl Transcript<'_> {
    fn read_line(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        if record.find_str(&["type"]).as_deref() == Some("session_start") {
            return self.read_start(record, out);
        }
        let line: Line<'_> = record.parse(out)?;
        let id = line.id.as_deref();
        let key = Key::new(id.unwrap_or(record.raw().as_str()));
        let emitter = Emitter::new(record.at, key, line.timestamp);
        match (&*line.kind, id, &line.message) {
            ("message", Some(id), Some(message)) => self.read_message(emitter, id, message, out),
            ("message", ..) => {
                emitter.skip(skip_reason::EMPTY, out);
                out.missing(record.at, if id.is_none() { "id" } else { "message" });
            }
            ("compaction_state", ..) => read_compaction(emitter, &line, &mut self.replies, out),
            ("todo_state" | "agent_turn_outcome" | "session_end", ..) => {
                emitter.skip(skip_reason::BOOKKEEPING, out);
            }
            (kind, ..) => emitter.unknown(kind, out),
        }
        if self.last_copy.take_if(|last| id == Some(last)).is_some() {
            mem::take(&mut self.replies).leave_to_parent(out);
        }
        Ok(())
    }

    fn read_start(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let start: SessionStart<'_> = record.parse(out)?;
        self.last_copy = start.forked_at_message_id.map(String::from);
        let meta = SessionMeta::new()
            .workspaces(start.cwd)
            .parent_session_id(start.parent)
            .parent_agent_id(start.calling_session_id.filter(|caller| *caller != self.session))
            .parent_call_id(start.calling_tool_use_id);
        Emitter::new(record.at, Key::new(self.id), None).emit(meta, None, out);
        out.title(start.session_title.or(start.title));
        Ok(())
    }

    fn read_message(
        &mut self,
        emitter: Emitter<'static>,
        id: &str,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        let (texts, blocks) = match &message.content {
            TextOr::Text(text) => (vec![text.clone()], &[][..]),
            TextOr::Other(blocks) => {
                (blocks.iter().filter_map(|block| block.text.clone()).collect(), &blocks[..])
            }
        };
        match (&*message.role, message.visibility.as_deref()) {
            _ if message.hook_event_name.is_some() => {
                emitter.emit(System::new("hook"), Text::join(texts), out);
            }
            ("user", None) => self.read_turn(emitter, texts, blocks, out),
            ("user", Some("llm_only")) => self.read_context(emitter, texts, out),
            ("user" | "system", _) | ("assistant", Some("user_only")) => {
                if !texts.is_empty() {
                    emitter.emit(System::new("notice"), Text::join(texts), out);
                }
            }
            ("assistant", _) => {
                self.replies.add(emitter, message);
                read_reply(emitter, id, message, Text::join(texts), blocks, out);
            }
            (role, _) => return emitter.unknown(role, out),
        }
        for (index, block) in (0..).zip(blocks) {
            let emitter = emitter.nth(index);
            match &*block.kind {
                "tool_use" => self.open_calls.read_call(emitter, id, block, out),
                "tool_result" => self.open_calls.read_result(emitter, block, out),
                "text" | "thinking" | "redacted_thinking" | "image" | "document" => {}
                kind => emitter.unknown(kind, out),
            }
        }
        emitter.skip(skip_reason::EMPTY, out);
    }

    /// Older releases put their context into the message of the prompt.
    fn read_turn(
        &self,
        emitter: Emitter<'_>,
        texts: Vec<Text<'_>>,
        blocks: &[Block<'_>],
        out: &mut Sink<'_>,
    ) {
        let (context, typed): (Vec<_>, Vec<_>) = texts
            .into_iter()
            .partition(|text| HARNESS_TEXT.iter().any(|start| text.starts_with(start)));
        self.read_context(emitter, context, out);
        let has_attachment =
            blocks.iter().any(|block| matches!(&*block.kind, "image" | "document"));
        if has_attachment || !typed.is_empty() {
            let origin = if self.id == self.session { Origin::Human } else { Origin::Agent };
            emitter.emit(UserMessage::new(origin), Text::join(typed), out);
        }
    }

    fn read_context(&self, emitter: Emitter<'_>, texts: Vec<Text<'_>>, out: &mut Sink<'_>) {
        if let Some(branch) = texts.iter().find_map(|text| branch(&text.decode())) {
            // A fork needs the branch too, so the key is not that of the copied message alone.
            emitter.and(self.id).emit(SessionMeta::new().branch(Some(branch)), None, out);
        }
        if !texts.is_empty() {
            emitter.emit(System::new("context"), Text::join(texts), out);
        }
    }
}

fn read_reply(
    emitter: Emitter<'_>,
    id: &str,
    message: &Message<'_>,
    text: Option<Text<'_>>,
    blocks: &[Block<'_>],
    out: &mut Sink<'_>,
) {
    let response = ModelResponse::new(Usage::new())
        .response_id(Some(id))
        .model(message.model_id.as_ref())
        .provider(message.api_provider.as_ref());
    emitter.emit(response, None, out);
    if let Some(thought) = Text::join(blocks.iter().filter_map(|block| block.thinking.clone())) {
        emitter.emit(Thinking::new().response_id(Some(id)), Some(thought), out);
    }
    if text.is_some() {
        emitter.emit(AssistantMessage::new().response_id(Some(id)), text, out);
    }
}

fn read_compaction(
    emitter: Emitter<'_>,
    line: &Line<'_>,
    replies: &mut Replies,
    out: &mut Sink<'_>,
) {
    match line.summary_kind.as_deref() {
        Some("llm_summary") | None => {
            let call = ModelResponse::new(Usage::new()).purpose(Some(Purpose::Compaction));
            emitter.emit(call, None, out);
            replies.add_summary(emitter.time);
            emitter.emit(Compaction::new(), None, out);
            emitter.emit(System::new("compaction_summary"), line.summary_text.clone(), out);
        }
        // The history is written out as text for another provider, and no model is called.
        Some("provider_switch_serialization") => emitter.skip(skip_reason::ECHO, out),
        Some(kind) => emitter.unknown(kind, out),
    }
}

/// The branch is recorded only in the output of a command that Droid shows to the model.
fn branch(context: &str) -> Option<String> {
    let (_, status) = context.split_once("\n% git status --short --branch\n## ")?;
    let line = status.lines().next()?.trim_start_matches("No commits yet on ");
    let local = line.split_once("...").map_or(line, |(local, _upstream)| local);
    // A detached head is `HEAD (no branch)`.
    (!local.contains(' ')).then(|| local.to_owned())
}
