//! An adapter for a made-up harness, which keeps JSON Lines in `~/.example/sessions`.

use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, SessionMeta, Status, ToolCall, ToolKind, ToolResult,
    UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::{
    Adapter, At, Capability, Emitter, Error, Home, Key, Listing, Manifest, Peek, Record, Sink,
    Source, Str, Text, Timestamp, Usage, UsageKeys,
};
use serde::Deserialize;

/// The adapter.
pub struct Example;

harnesslens_adapter_api::export_adapter!(Example);

impl Adapter for Example {
    fn manifest() -> Manifest {
        Manifest::new("example", "Example", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .home(Home::new(".example").moved_by("EXAMPLE_HOME", ""))
            .last_validated("1.4.0")
            .unseen("*", "signature", "an opaque token for the model's server")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let root = listing.root("sessions");
        let mut files = listing.walk(&root, 1);
        files.retain(|file| file.name().ends_with(".jsonl"));
        listing.add_each(&files, |file| Some(source(&file.path)));
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        Some(source(file)).filter(|source| source.session_id.is_some()).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        out.lines(&source.path, "session", read_line);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}

/// Only the fields that are used. `Str` is for names and ids, and `Text` for content.
#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    entry: Str<'a>,
    chat: Str<'a>,
    id: Str<'a>,
    time: Option<Timestamp>,
    version: Option<Str<'a>>,
    cwd: Option<Str<'a>>,
    text: Option<Text<'a>>,
    model: Option<Str<'a>>,
    usage: Option<Spanned<'a, Tokens>>,
    tool: Option<Str<'a>>,
    input: Option<Raw<'a>>,
    ok: Option<bool>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt: Option<u64>,
    cached: Option<u64>,
    reply: Option<u64>,
}

const USAGE_KEYS: UsageKeys = UsageKeys::new("usage", &["prompt", "reply"]).optional(&["cached"]);

/// Looks past damaged lines for the first that is this harness's.
fn source(file: &Path) -> Source {
    let mut peek = Peek::open(file);
    let source = peek.source();
    let described = peek.sniff(|line| {
        let line: Line<'_> = json::parse(line).ok()?;
        Some(source.clone().session_id(Some(&*line.chat)).started(line.time))
    });
    described.unwrap_or(source)
}

fn read_line(record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
    let line: Line<'_> = record.parse(out)?;
    // Ids are short, and start again in each chat. A key never depends on the file's path.
    let emitter = Emitter::new(record.at, Key::new(&line.chat).and(&line.id), line.time);
    out.enter(&line.chat, None);
    match &*line.entry {
        "start" => {
            let meta = SessionMeta::new().harness_version(line.version).workspaces(line.cwd);
            emitter.emit(meta, None, out);
        }
        "prompt" => emitter.emit(UserMessage::new(Origin::Human), line.text, out),
        "reply" => {
            let response = ModelResponse::new(usage(record.at, line.usage, out));
            emitter.emit(AssistantMessage::new().response_id(Some(&line.id)), line.text, out);
            emitter.emit(response.response_id(Some(&line.id)).model(line.model), None, out);
        }
        "call" => emitter.emit(tool_call(&line)?, line.input.map(Raw::to_text), out),
        "result" => {
            let status = line.ok.map(|ok| if ok { Status::Ok } else { Status::Failed });
            let result = ToolResult::new(&line.id, status.unwrap_or(Status::Unobserved));
            emitter.emit(result, line.text, out);
        }
        "heartbeat" => emitter.skip("heartbeat", out),
        other => emitter.unknown(other, out),
    }
    Ok(())
}

fn usage(at: At, tokens: Option<Spanned<'_, Tokens>>, out: &mut Sink<'_>) -> Usage {
    let Some(Spanned { value: Tokens { prompt, cached, reply }, raw }) = tokens else {
        out.missing(at, "usage");
        return Usage::new();
    };
    out.check_usage_if_incomplete(at, raw, &USAGE_KEYS, &[prompt, cached, reply]);
    Usage::new().cache_read(cached).input_with_cache(prompt).output(reply)
}

fn tool_call<'a>(line: &'a Line<'_>) -> Result<ToolCall<'a>, json::Error> {
    let tool = line.tool.as_deref().ok_or_else(|| json::Error::missing("tool"))?;
    let kind = match tool {
        "run" => ToolKind::Execute,
        "open" => ToolKind::Read,
        _ => ToolKind::Other,
    };
    let path = line.input.and_then(|input| input.get_str(&["path"]));
    let command = line.input.and_then(|input| input.get_str(&["command"]));
    Ok(ToolCall::new(&line.id, tool, kind).file_path(path).command(command.map(String::from)))
}
