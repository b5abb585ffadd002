//! What `codex exec --json` prints.
//!
//! It shows no model call, and names no model, workspace or time. The usage that ends a turn is the
//! running total of the thread, which goes on when the thread is resumed.

mod item;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::Path;

use harnesslens_adapter_api::event::{Origin, SessionMeta, System, UsageReport, UserMessage};
use harnesslens_adapter_api::json::{self, Raw, Spanned};
use harnesslens_adapter_api::{
    At, Emitter, Key, Peek, Record, Sink, Source, Str, Text, Usage, UsageKeys, skip_reason,
};
use serde::Deserialize;

use self::item::Item;
use crate::record::Tokens;
use crate::usage;

const KEYS: UsageKeys = usage::keys_at("usage");

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    thread_id: Option<Str<'a>>,
    item: Option<Raw<'a>>,
    usage: Option<Spanned<'a, Tokens>>,
    error: Option<Raw<'a>>,
    message: Option<Text<'a>>,
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let is_start =
        |line: &str| json::find_str(line, &["type"]).as_deref() == Some("thread.started");
    Peek::open(file).sniff(|line| is_start(line).then_some(()))?;
    let mut peek = Peek::open(file);
    let mut threads = BTreeSet::new();
    let mut highest = None;
    peek.find_line(usize::MAX, |line| {
        let line: Line<'_> = json::parse(line).ok()?;
        threads.extend(line.thread_id.map(String::from));
        highest = highest.max(line.usage.and_then(|tokens| usage::lanes(*tokens).total()));
        None::<()>
    });
    let lineage: Vec<_> = threads.iter().map(|id| Key::new(id)).collect();
    let only_thread = threads.pop_first().filter(|_| threads.is_empty());
    let source = peek.source().secondary(Some(true)).path_as_input();
    Some(source.session_id(only_thread).running_total(highest).lineage(lineage))
}

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let mut reader = Reader {
        thread: source.session_id.clone().unwrap_or_default(),
        lines: Key::new(""),
        turn: None,
        running: BTreeMap::new(),
        totals: BTreeMap::new(),
    };
    out.lines(&source.path, "stream", |record, out| reader.line(record, out));
    reader.leave_turn(out);
    // One key for the thread, so that of its runs' files only the highest total counts.
    for (thread, (at, total)) in reader.totals {
        out.enter(&thread, None);
        let emitter = Emitter::new(at, Key::new(&thread).and("turn.completed"), None);
        emitter.emit(UsageReport::new(total, "turn.completed"), None, out);
        out.not_recorded(at, "the number of model calls in a headless run");
    }
}

struct Reader {
    thread: String,
    /// Made from the lines of the run so far. Every run numbers its items from 0, so only their
    /// content tells the runs of one thread apart.
    lines: Key,
    turn: Option<Turn>,
    /// The items that have started and not completed, by id, each with its JSON.
    running: BTreeMap<String, (Emitter<'static>, String)>,
    /// The highest of each thread.
    totals: BTreeMap<String, (At, Usage)>,
}

/// A turn that has not completed.
struct Turn {
    at: At,
    has_prompt: bool,
    has_items: bool,
}

impl Reader {
    fn line(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let line: Line<'_> = record.parse(out)?;
        if line.kind == "thread.started" {
            self.leave_turn(out);
            self.thread = line.thread_id.ok_or(json::Error::missing("thread_id"))?.into();
            self.lines = Key::new(&self.thread);
        }
        if self.thread.is_empty() {
            return Err(json::Error::missing("thread_id"));
        }
        self.lines = self.lines.and(record.raw().as_str());
        let emitter = Emitter::new(record.at, self.lines, None);
        out.enter(&self.thread, None);
        emitter.skip(skip_reason::BOOKKEEPING, out);
        // The prompt is not printed, so it takes its key from the line that follows it.
        if let Some(turn) = self.turn.as_mut().filter(|turn| !turn.has_prompt) {
            turn.has_prompt = true;
            Emitter::new(turn.at, self.lines, None).emit(
                UserMessage::new(Origin::Human),
                None,
                out,
            );
        }
        match &*line.kind {
            "thread.started" => emitter.emit(SessionMeta::new(), None, out),
            "turn.started" => {
                self.leave_turn(out);
                self.turn = Some(Turn { at: record.at, has_prompt: false, has_items: false });
            }
            "turn.completed" => {
                self.complete(record.at, line.usage.ok_or(json::Error::missing("usage"))?, out);
            }
            "item.started" | "item.completed" => {
                let json = line.item.ok_or(json::Error::missing("item"))?;
                let item: Item<'_> = out.parse(record.at, "item", json)?;
                if let Some(turn) = &mut self.turn {
                    turn.has_items = true;
                }
                if line.kind == "item.started" {
                    self.running.insert(item.id.into(), (emitter, json.as_str().into()));
                } else {
                    self.running.remove(&*item.id);
                    item.emit(emitter, true, out);
                }
            }
            "item.updated" => {}
            "turn.failed" | "error" => {
                let nested = line.error.and_then(|error| error.get(&["message"]));
                emitter.emit(System::new("error"), line.message.or(nested.map(Raw::to_text)), out);
            }
            other => emitter.unknown(other, out),
        }
        Ok(())
    }

    fn complete(&mut self, at: At, tokens: Spanned<'_, Tokens>, out: &mut Sink<'_>) {
        out.check_usage(at, tokens.raw, &KEYS);
        let total = usage::lanes(*tokens);
        let highest = self.totals.entry(self.thread.clone()).or_insert((at, total));
        if total.total() > highest.1.total() {
            *highest = (at, total);
        }
        self.turn = None;
        self.leave_turn(out);
    }

    /// Emits the calls that never ended, and says if no total includes the turn.
    fn leave_turn(&mut self, out: &mut Sink<'_>) {
        for (emitter, json) in mem::take(&mut self.running).into_values() {
            if let Ok(item) = json::parse::<Item<'_>>(&json) {
                item.emit(emitter, false, out);
            }
        }
        let Some(turn) = self.turn.take() else { return };
        if turn.has_items {
            out.not_recorded(turn.at, "the usage of a headless turn that did not complete");
        }
    }
}
