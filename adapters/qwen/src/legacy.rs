//! The earliest releases wrote a session as one JSON document, as Gemini CLI then did.

use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Event, ModelResponse, Origin, SessionMeta, System, Thinking,
    UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned, TextOr};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Peek, Sink, Source, Str, Text, Timestamp};
use serde::Deserialize;

use crate::record::{CallStatus, Part};
use crate::tool;
use crate::usage::Tokens;

/// Marks a source as a document.
pub const PART: &str = "document";
const MAX_DOCUMENT_BYTES: usize = 512 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow)]
    session_id: Option<Str<'a>>,
    start_time: Option<Timestamp>,
    project_hash: Option<Str<'a>>,
    messages: Vec<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    #[serde(borrow)]
    id: Str<'a>,
    #[serde(rename = "type")]
    kind: Str<'a>,
    timestamp: Option<Timestamp>,
    content: Option<TextOr<'a, Vec<Part<'a>>>>,
    model: Option<Str<'a>>,
    tokens: Option<Spanned<'a, Tokens>>,
    thoughts: Option<Vec<Thought<'a>>>,
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Thought<'a> {
    #[serde(borrow)]
    description: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    id: Str<'a>,
    name: Str<'a>,
    args: Option<Raw<'a>>,
    status: Option<CallStatus>,
    result: Option<Vec<Part<'a>>>,
}

/// The document at `path`, and whether it has a reply under Qwen's own name.
pub fn source(path: &Path) -> (Source, bool) {
    let mut peek = Peek::open(path);
    let source = peek.source().part(Some(PART));
    let text = peek.head(MAX_DOCUMENT_BYTES);
    let Ok(document) = json::parse::<Document<'_>>(&text) else { return (source, false) };
    let is_reply =
        |it: &Raw<'_>| json::find_str(it.as_str(), &["type"]).is_some_and(|it| it == "qwen");
    let source = source
        .lineage(document.session_id.as_deref().map(Key::new))
        .session_id(document.session_id)
        .started(document.start_time);
    (source, document.messages.iter().any(is_reply))
}

pub fn read(path: &Path, session: &str, out: &mut Sink<'_>) {
    out.enter(session, None);
    out.document(path, "document", |record, out| {
        let document: Document<'_> = record.parse(out)?;
        let key = Key::new(session).and(PART);
        let meta = SessionMeta::new().workspace_sha256(project_hash(path, document.project_hash));
        out.emit(record.at, Event::new(key, meta).time(document.start_time));
        for (index, raw) in document.messages.into_iter().enumerate() {
            let at = out.part(record.at, format!("/messages/{index}"));
            match out.parse(at, "messages[]", raw) {
                Ok(message) => Element { at, raw, key: key.nth(index as u64), message }.read(out),
                Err(error) => out.reject(at, &error),
            }
        }
        Ok(())
    });
}

/// The SHA-256 of the project's root, which names the folder around `chats` and is in the document.
fn project_hash<'a>(path: &'a Path, recorded: Option<Str<'a>>) -> Option<Str<'a>> {
    let folder = path.ancestors().nth(2).and_then(Path::file_name).and_then(|name| name.to_str());
    let is_sha256 =
        |hash: &Str<'_>| hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit());
    folder.map(Str::from).into_iter().chain(recorded).find(is_sha256)
}

struct Element<'a> {
    at: At,
    raw: Raw<'a>,
    key: Key,
    message: Message<'a>,
}

impl Element<'_> {
    fn read(&self, out: &mut Sink<'_>) {
        let text = self.message.content.as_ref().and_then(|content| match content {
            TextOr::Text(text) => Some(text.clone()),
            TextOr::Other(parts) => Text::join(parts.iter().filter_map(|part| part.text.clone())),
        });
        match &*self.message.kind {
            "user" => self.emit(self.key, UserMessage::new(Origin::Human), text, out),
            "qwen" | "gemini" => self.reply(text.filter(|text| !text.is_empty()), out),
            kind @ ("info" | "warning" | "error") => {
                self.emit(self.key, System::new(kind), text, out)
            }
            kind => out.unknown(self.at, self.key, self.message.timestamp, kind),
        }
    }

    fn reply(&self, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        let (message, id) = (&self.message, Some(&self.message.id));
        out.skip(self.at, "empty");
        if let Some(tokens) = &message.tokens {
            let tokens = Tokens::of_legacy(tokens, self.at, out);
            let response =
                ModelResponse::new(tokens.lanes()).response_id(id).model(message.model.as_ref());
            let call = Event::new(self.key, response).time(message.timestamp);
            tokens.emit(self.at, call.details(self.raw), out);
        } else if json::find(self.raw.as_str(), &["tokens"]).is_some() {
            let gap = Gap::new(self.key, Lack::Call, "the usage of a reply");
            out.gap(self.at, gap.time(message.timestamp));
        } else if text.is_some() {
            // Only a message that the harness makes up to hold cancelled calls lacks the key.
            out.missing(self.at, "tokens");
        }
        let thoughts = message.thoughts.iter().flatten().filter_map(|it| it.description.clone());
        if let thinking @ Some(_) = Text::join(thoughts) {
            self.emit(self.key, Thinking::new().response_id(id), thinking, out);
        }
        if text.is_some() {
            self.emit(self.key, AssistantMessage::new().response_id(id), text, out);
        }
        for (index, call) in (0..).zip(message.tool_calls.iter().flatten()) {
            let body = tool::call(&call.id, &call.name, call.args).response_id(id);
            self.emit(self.key.nth(index), body, call.args.map(Raw::to_text), out);
            let response =
                call.result.iter().flatten().find_map(|it| it.function_response.as_ref());
            let (result, output) = tool::result(&call.id, call.status, response);
            self.emit(self.key.nth(index), result, output, out);
        }
    }

    fn emit<'e>(
        &'e self,
        key: Key,
        body: impl Into<Body<'e>>,
        text: Option<Text<'e>>,
        out: &mut Sink<'_>,
    ) {
        let event = Event::new(key, body).time(self.message.timestamp).text(text);
        out.emit(self.at, event.details(self.raw));
    }
}
