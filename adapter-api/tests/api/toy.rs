//! A small adapter that can be told to make one mistake, and a home for it.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{
    Event, ModelResponse, Origin, System, ToolCall, ToolKind, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::wire::{Code, Problem};
use harnesslens_adapter_api::{
    Adapter, Capability, Error, Key, Listing, Manifest, Peek, Record, Sink, Source, Str, Text,
    Usage, UsageKeys, Wants,
};
use serde::Deserialize;
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    NoCapability,
    FailsToRead,
    ForgetsToSkip,
    ReadsNoFile,
    DropsText,
    ListsNoSignature,
    IgnoresDeliveredForm,
    NamesCallsByTheirInput,
    KeysByPath,
    KeysByCounter,
    KeysByType,
    EntersNoSession,
    ListsAnotherSession,
    ClaimsNothing,
    SkipsPromptsForFigures,
    PanicsOnDamage,
    ForgetsUnknownTypes,
}

thread_local! {
    /// An adapter has no `self`, and each test has a thread of its own.
    pub static FLAW: Cell<Option<Flaw>> = const { Cell::new(None) };
    static COUNTER: Cell<u64> = const { Cell::new(0) };
}

fn has(flaw: Flaw) -> bool {
    FLAW.get() == Some(flaw)
}

pub struct Toy;

impl Adapter for Toy {
    fn manifest() -> Manifest {
        let mut manifest = Manifest::new("toy", "Toy", "1.0.0").delivered("system:note", "sent");
        if !has(Flaw::NoCapability) {
            manifest = manifest.capability(Capability::SessionAnalysis);
        }
        if !has(Flaw::ListsNoSignature) {
            manifest = manifest.unseen("model_response", "blocks.*.signature", "it is opaque");
        }
        manifest
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let root = listing.root("");
        let session = if has(Flaw::ListsAnotherSession) { "other" } else { "chat" };
        for file in listing.walk(&root, 1).iter().filter(|file| file.name().contains(".json")) {
            listing.add(Peek::open(&file.path).source().session_id(Some(session)));
        }
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        if has(Flaw::ClaimsNothing) { Vec::new() } else { vec![Source::new(file)] }
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        if !has(Flaw::EntersNoSession) {
            out.enter("chat", None);
        }
        let each = |record: Record<'_>, out: &mut Sink<'_>| read(&source.path, record, out);
        match FLAW.get() {
            Some(Flaw::FailsToRead) => return Err(Error::Failed("it gave up")),
            Some(Flaw::ReadsNoFile) => {}
            _ if source.path.extension() == Some("json".as_ref()) => {
                out.document(&source.path, "log", each);
            }
            _ => out.lines(&source.path, "log", each),
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    id: Str<'a>,
    text: Option<Text<'a>>,
    sent: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    usage: Option<Spanned<'a, Tokens>>,
    #[serde(rename = "tree")]
    _tree: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
}

const KEYS: UsageKeys =
    UsageKeys::new("usage", &["input", "output"]).optional(&["cached"]).unused(&["total"]);

fn read(path: &Path, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
    let parsed = record.parse::<Line<'_>>(out);
    assert!(parsed.is_ok() || !has(Flaw::PanicsOnDamage));
    let (at, line) = (record.at, parsed?);
    let key = key(path, &line);
    match &*line.kind {
        "prompt" if has(Flaw::SkipsPromptsForFigures) && out.wants().figures_only => {
            out.skip(at, "unwanted");
        }
        "prompt" => {
            let text = line.text.filter(|_| !has(Flaw::DropsText));
            out.emit(at, Event::new(key, UserMessage::new(Origin::Human)).text(text));
        }
        "note" => {
            let wrapped = out.wants().delivered && !has(Flaw::IgnoresDeliveredForm);
            let text = if wrapped { line.sent } else { line.text };
            out.emit(at, Event::new(key, System::new("note")).text(text));
        }
        "call" => {
            let input = line.input.ok_or_else(|| json::Error::missing("input"))?;
            let query = json::find_str(input.as_str(), &["query"]);
            let name = query.filter(|_| has(Flaw::NamesCallsByTheirInput));
            let call = ToolCall::new(line.id, name.unwrap_or("search".into()), ToolKind::Search);
            out.emit(at, Event::new(key, call).text(Some(input.to_text())));
        }
        "reply" => {
            let mut usage = Usage::new();
            if let Some(tokens) = line.usage {
                out.check_usage(at, tokens.raw, &KEYS);
                usage = usage.input(tokens.input).output(tokens.output).cache_read(tokens.cached);
            }
            out.emit(at, Event::new(key, ModelResponse::new(usage)));
        }
        "ping" if has(Flaw::ForgetsToSkip) => {}
        "ping" => out.skip(at, "ping"),
        _ if has(Flaw::ForgetsUnknownTypes) => {}
        other => out.unknown(at, key, None, other),
    }
    Ok(())
}

fn key(path: &Path, line: &Line<'_>) -> Key {
    match FLAW.get() {
        Some(Flaw::KeysByPath) => Key::new(&line.id).and(&path.to_string_lossy()),
        Some(Flaw::KeysByCounter) => Key::new(&line.id).nth(COUNTER.replace(COUNTER.get() + 1)),
        Some(Flaw::KeysByType) => Key::new(&line.kind),
        _ => Key::new(&line.id),
    }
}

/// A home for [`Toy`], which reads `.json` files as documents and `.jsonl` files as lines.
pub struct Home(TempDir);

impl Home {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A home with one JSON Lines file.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let home = Self::empty();
        home.write("log.jsonl", bytes);
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file that its harness has long been done with.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        path
    }

    pub fn read(&self) -> Reading {
        Reading::of::<Toy>(self.path(), Wants::everything())
    }
}

/// A prompt's line, without its end. `text` is written as it stands.
pub fn prompt(text: &str) -> String {
    format!(r#"{{"type":"prompt","id":"{text}","text":"{text}"}}"#)
}

pub fn texts(reading: &Reading) -> Vec<String> {
    let texts = reading.events().into_iter().filter_map(|seen| seen.event.text);
    texts.map(|text| text.decode().into()).collect()
}

/// The code and line of each problem.
pub fn problems(reading: &Reading) -> Vec<(Code, Option<u64>)> {
    let summary = |problem: Problem<'_>| (problem.code, problem.place.unwrap().line);
    reading.problems().into_iter().map(summary).collect()
}

/// The records, emitted records and errors of each file.
pub fn counts(reading: &Reading) -> Vec<(u64, u64, u64)> {
    reading.tallies().iter().map(|tally| (tally.records, tally.emitted, tally.errors)).collect()
}

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(order).collect()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}
