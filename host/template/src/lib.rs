//! The harnesslens adapter for my-agent.
//!
//! It starts out reading a made-up format, which `sample/` shows. Put a small session of the real
//! harness there, and change the records below until `cargo test` passes again.

use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, SessionMeta, Status, ToolCall, ToolKind, ToolResult,
    UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::{
    Adapter, Capability, Emitter, Error, Home, Key, Listing, Manifest, Peek, Sink, Source, Str,
    Text, Timestamp, Usage, UsageKeys,
};
use serde::Deserialize;

/// The adapter.
pub struct MyAdapter;

harnesslens_adapter_api::export_adapter!(MyAdapter);

impl Adapter for MyAdapter {
    fn manifest() -> Manifest {
        Manifest::new("my-agent", "my-agent", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .home(Home::new(".my-agent"))
            .last_validated("1.0.0")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let sessions = listing.root("sessions");
        let entries = listing.walk(&sessions, 1);
        // A file with no header is listed too, so that reading it says what is wrong.
        listing.add_each(&entries, |entry| {
            let file = Some(&entry.path).filter(|_| entry.name().ends_with(".jsonl"))?;
            describe(file).or_else(|| Some(Source::new(file)))
        });
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        describe(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        let file_name = source.path.file_stem().unwrap_or_default().to_string_lossy();
        out.enter(source.session_id.as_deref().unwrap_or(&file_name), None);
        out.lines(&source.path, "transcript", |line, out| {
            let record: Record<'_> = line.parse(out)?;
            // The key comes from an id that a copy of the record keeps.
            emit(Emitter::new(line.at, Key::new(&record.uuid), record.at), record, out)
        });
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}

/// `Str` is for names and ids, which users see by default. `Text` is for content.
#[derive(Deserialize)]
struct Record<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    uuid: Str<'a>,
    at: Option<Timestamp>,
    program: Option<Str<'a>>,
    release: Option<Str<'a>>,
    folder: Option<Str<'a>>,
    content: Option<Text<'a>>,
    model: Option<Str<'a>>,
    tokens: Option<Spanned<'a, Tokens>>,
    name: Option<Str<'a>>,
    arguments: Option<Raw<'a>>,
    answers: Option<Str<'a>>,
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct Tokens {
    fresh: Option<u64>,
    cached: Option<u64>,
    written: Option<u64>,
}

const TOKENS: UsageKeys = UsageKeys::new("tokens", &["fresh", "cached", "written"]);

/// What the header of `file` tells, if this harness wrote it.
fn describe(file: &Path) -> Option<Source> {
    let mut peek = Peek::open(file);
    let (id, started) = peek.sniff(|line| {
        let header: Record<'_> = json::parse(line).ok()?;
        (header.program? == "my-agent").then(|| (String::from(header.uuid), header.at))
    })?;
    let source = peek.source().path_as_input().started(started).lineage([Key::new(&id)]);
    Some(source.session_id(Some(id)))
}

fn emit(emitter: Emitter<'_>, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
    match &*record.kind {
        "header" => {
            let meta = SessionMeta::new().workspaces(record.folder);
            emitter.emit(meta.harness_version(record.release), None, out);
        }
        "user" => emitter.emit(UserMessage::new(Origin::Human), record.content, out),
        "assistant" => {
            let tokens = record.tokens.ok_or(json::Error::missing("tokens"))?;
            out.check_usage(emitter.at, tokens.raw, &TOKENS);
            let usage = Usage::new().input(tokens.fresh).cache_read(tokens.cached);
            let call = ModelResponse::new(usage.output(tokens.written)).model(record.model);
            emitter.emit(call, None, out);
            emitter.emit(AssistantMessage::new(), record.content, out);
        }
        "tool" => {
            let name = record.name.ok_or(json::Error::missing("name"))?;
            let kind = if name == "shell" { ToolKind::Execute } else { ToolKind::Other };
            let call = ToolCall::new(record.uuid, name, kind);
            emitter.emit(call, record.arguments.map(Raw::to_text), out);
        }
        "output" => {
            let call_id = record.answers.ok_or(json::Error::missing("answers"))?;
            let status = match record.exit_code {
                Some(0) => Status::Ok,
                Some(_) => Status::Failed,
                None => Status::Unobserved,
            };
            let result = ToolResult::new(call_id, status).exit_code(record.exit_code);
            emitter.emit(result, record.content, out);
        }
        other => emitter.unknown(other, out),
    }
    Ok(())
}
