//! The earliest releases wrote a session as one JSON document, as Gemini CLI then did.

use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, SessionMeta, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned, TextOr};
use harnesslens_adapter_api::{
    Emitter, Key, Lack, Peek, Sink, Source, Str, Text, Timestamp, skip_reason,
};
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

    let source = source
        .lineage(document.session_id.as_deref().map(Key::new))
        .session_id(document.session_id)
        .started(document.start_time);
    (source, document.messages.iter().any(is_qwen_reply))
}

fn is_qwen_reply(message: &Raw<'_>) -> bool {
    message.get_str(&["type"]).is_some_and(|kind| kind == "qwen")
}

pub fn read(path: &Path, session: &str, out: &mut Sink<'_>) {
    out.enter(session, None);
    out.document(path, "document", |record, out| {
        let document: Document<'_> = record.parse(out)?;
        let key = Key::new(session).and(PART);
        let meta = SessionMeta::new().workspace_sha256(project_hash(path, document.project_hash));
        Emitter::new(record.at, key, document.start_time).emit(meta, None, out);
        for (index, raw) in document.messages.into_iter().enumerate() {
            let at = out.part(record.at, format!("/messages/{index}"));
            match out.parse::<Message<'_>>(at, "messages[]", raw) {
                Ok(message) => {
                    let emitter = Emitter::new(at, key.nth(index as u64), message.timestamp);
                    read_message(emitter.details(Some(raw.as_str())), &message, raw, out);
                }
                Err(error) => out.reject(at, &error),
            }
        }
        Ok(())
    });
}

/// The SHA-256 of the project's root, which names the folder around `chats` and is in the document.
fn project_hash<'a>(path: &'a Path, recorded: Option<Str<'a>>) -> Option<Str<'a>> {
    let folder = path.ancestors().nth(2).and_then(Path::file_name).and_then(|name| name.to_str());

    folder.map(Str::from).into_iter().chain(recorded).find(|hash| is_sha256(hash))
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn read_message(emitter: Emitter<'_>, message: &Message<'_>, raw: Raw<'_>, out: &mut Sink<'_>) {
    let text = message.content.as_ref().and_then(|content| match content {
        TextOr::Text(text) => Some(text.clone()),
        TextOr::Other(parts) => Text::join(parts.iter().filter_map(|part| part.text.clone())),
    });
    match &*message.kind {
        "user" => emitter.emit(UserMessage::new(Origin::Human), text, out),
        "qwen" | "gemini" => {
            read_reply(emitter, message, raw, text.filter(|text| !text.is_empty()), out)
        }
        kind @ ("info" | "warning" | "error") => emitter.emit(System::new(kind), text, out),
        kind => emitter.unknown(kind, out),
    }
}

fn read_reply(
    emitter: Emitter<'_>,
    message: &Message<'_>,
    raw: Raw<'_>,
    text: Option<Text<'_>>,
    out: &mut Sink<'_>,
) {
    let id = Some(&message.id);
    emitter.skip(skip_reason::EMPTY, out);
    if let Some(tokens) = &message.tokens {
        let tokens = Tokens::from_legacy(tokens, emitter.at, out);
        let response =
            ModelResponse::new(tokens.lanes()).response_id(id).model(message.model.as_ref());
        tokens.emit(emitter, response, out);
    } else if raw.get(&["tokens"]).is_some() {
        emitter.gap(Lack::Call, "the usage of a reply", out);
    } else if text.is_some() {
        // Only a message that the harness makes up to hold cancelled calls lacks the key.
        out.missing(emitter.at, "tokens");
    }
    let thoughts = message.thoughts.iter().flatten().filter_map(|it| it.description.clone());
    let thinking = Text::join(thoughts);
    if thinking.is_some() {
        emitter.emit(Thinking::new().response_id(id), thinking, out);
    }
    if text.is_some() {
        emitter.emit(AssistantMessage::new().response_id(id), text, out);
    }
    for (index, call) in (0..).zip(message.tool_calls.iter().flatten()) {
        let body = tool::call(&call.id, &call.name, call.args).response_id(id);
        emitter.nth(index).emit(body, call.args.map(Raw::to_text), out);
        let response = call.result.iter().flatten().find_map(|it| it.function_response.as_ref());
        let (result, output) = tool::result(&call.id, call.status, response);
        emitter.nth(index).emit(result, output, out);
    }
}
