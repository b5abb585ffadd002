//! An adapter for a made-up harness, which keeps JSON Lines in `~/.example/sessions`.

use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, Event, ModelResponse, Origin, SessionMeta, Status, ToolCall, ToolKind,
    ToolResult, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::{
    Adapter, Capability, Error, Home, Key, Listing, Manifest, Peek, Record, Sink, Source, Str,
    Text, Timestamp, Usage, UsageKeys,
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
            .unseen("model_response", "signature", "an opaque token for the model's server")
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
    let first = |line: &str| json::parse(line).ok().map(|it: Line| (it.chat.to_string(), it.time));
    let (chat, time) = peek.find_line(200, first).unzip();
    peek.source().session_id(chat).started(time.flatten())
}

fn read_line(record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
    let line: Line<'_> = record.parse(out)?;
    // Ids are short, and start again in each chat. A key never depends on the file's path.
    let (at, key) = (record.at, Key::new(&line.chat).and(&line.id));
    out.enter(&line.chat, None);
    let event = match &*line.entry {
        "start" => {
            Event::new(key, SessionMeta::new().harness_version(line.version).workspaces(line.cwd))
        }
        "prompt" => Event::new(key, UserMessage::new(Origin::Human)).text(line.text),
        "reply" => {
            let mut usage = Usage::new();
            if let Some(tokens) = line.usage {
                out.check_usage(at, tokens.raw, &USAGE_KEYS);
                usage = usage.cache_read(tokens.cached).input_with_cache(tokens.prompt);
                usage = usage.output(tokens.reply);
            } else {
                out.missing(at, "usage");
            }
            let message = AssistantMessage::new().response_id(Some(&line.id));
            out.emit(at, Event::new(key, message).time(line.time).text(line.text));
            Event::new(key, ModelResponse::new(usage).response_id(Some(&line.id)).model(line.model))
        }
        "call" => {
            let tool = line.tool.ok_or_else(|| json::Error::missing("tool"))?;
            let argument = |name| json::find_str(line.input?.as_str(), &[name]);
            let kind = match &*tool {
                "run" => ToolKind::Execute,
                "open" => ToolKind::Read,
                _ => ToolKind::Other,
            };
            let call = ToolCall::new(&line.id, tool, kind).file_path(argument("path"));
            let call = call.command(argument("command").map(String::from));
            Event::new(key, call).text(line.input.map(Raw::to_text))
        }
        "result" => {
            let status = line.ok.map(|ok| if ok { Status::Ok } else { Status::Failed });
            let result = ToolResult::new(&line.id, status.unwrap_or(Status::Unobserved));
            Event::new(key, result).text(line.text)
        }
        "heartbeat" => {
            out.skip(at, "heartbeat");
            return Ok(());
        }
        other => {
            out.unknown(at, key, line.time, other);
            return Ok(());
        }
    };
    out.emit(at, event.time(line.time));
    Ok(())
}
