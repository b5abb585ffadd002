//! Turns the records of one rollout into events.

mod activity;
mod bare;
mod conversation;
mod inheritance;
mod sender;
mod session;

use std::path::Path;

use harnesslens_adapter_api::event::{Body, Compaction, System};
use harnesslens_adapter_api::json::{self, Skim, TextOr};
use harnesslens_adapter_api::{Key, Peek, Record, Sink, Source, Text, Timestamp};

use self::sender::Sender;
use self::session::Session;
use crate::calls::Calls;
use crate::record::{
    Activity, Bare, Compacted, Completed, Kind, Line, Meta, Notice, TokenCount, Turn, Wrapping,
    native_type,
};
use crate::stamp::Stamp;
use crate::thread::Thread;
use crate::trail::{Trail, saying};
use crate::usage::Meter;
use crate::{home, mend};

/// How the id of a turn begins that the migration made up, for a release that recorded none.
const MIGRATED_TURN: &str = "rollout-";

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let peek = Peek::open(&source.path);
    let looks_empty = peek.source().bytes == Some(0);
    if looks_empty && let Some(file) = home::moved(&source.path) {
        out.pass_over(&source.path, "moved");
        read_file(source, &file, Peek::open(&file), out);
    } else {
        read_file(source, &source.path, peek, out);
    }
}

fn read_file(source: &Source, file: &Path, mut peek: Peek<'_>, out: &mut Sink<'_>) {
    let thread = Thread::of(file, &mut peek);
    drop(peek);
    let meter = Meter::new(thread.forked_from.is_some());
    let session = Session::enter(source, file, thread, out);
    let mut reader = Reader {
        trail: Trail::new(session.first_ancestor()),
        session,
        meter,
        calls: Calls::default(),
        sender: Sender::default(),
        held: None,
        prompt_is_told: false,
        has_envelopes: false,
        former_trail: None,
    };
    out.lines(file, "rollout", |record, out| reader.record(record, out));
    reader.release(None, out);
    reader.calls.leave_turn(out);
    reader.meter.settle(out);
}

struct Reader<'s> {
    session: Session<'s>,
    trail: Trail,
    meter: Meter,
    calls: Calls,
    sender: Sender,
    held: Option<Held>,
    /// Whether the last message gave a prompt, so that the telemetry about it is an echo.
    prompt_is_told: bool,
    /// From the first envelope on, a bare item is a new shape or a piece of a damaged line.
    has_envelopes: bool,
    /// See [`mend::bare_trail`].
    former_trail: Option<Trail>,
}

/// An event that stands only if the next record does not tell the same thing better.
struct Held {
    stamp: Stamp,
    key: Key,
    body: Body<'static>,
    text: Option<Text<'static>>,
    yields_to: fn(Kind) -> bool,
    /// Whether the migration has put the bounds of a turn between it and that record.
    is_parted: bool,
}

impl Reader<'_> {
    fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let kind = Kind::of(record);
        // Every arm parses a payload of another type, which its handler's signature names.
        macro_rules! handle {
            (|$stamp:ident, $payload:pat_param| $handler:expr) => {{
                let ($stamp, $payload) = self.open(record, kind, out)?;
                $handler;
                mend::rekeyed(&mut self.trail, $stamp.time, out);
            }};
        }
        match kind {
            Kind::Skipped(reason) => out.skip(record.at, reason),
            Kind::SideState => {
                mend::unknown(record, &mut self.trail, out);
                out.skip(record.at, "bookkeeping");
            }
            Kind::Unknown => match Bare::of(record.raw().as_str()) {
                Some(bare) if !self.has_envelopes => self.bare(record, bare, out)?,
                _ => self.unknown(record, out),
            },
            Kind::SessionMeta => handle!(|stamp, meta| self.describe(stamp, meta, out)),
            Kind::TurnStart => handle!(|stamp, turn| self.turn_start(stamp, turn, out)),
            Kind::TurnContext => handle!(|stamp, turn| self.turn(stamp, turn, out)),
            Kind::TurnEnd => handle!(|stamp, end| self.turn_end(stamp, end, out)),
            Kind::TurnAborted => handle!(|stamp, end| self.turn_aborted(stamp, end, out)),
            Kind::Message => handle!(|stamp, message| self.message(stamp, &message, out)),
            Kind::Mail => handle!(|stamp, mail| self.mail(stamp, &mail, out)),
            Kind::Prompt(Wrapping::Legacy) => handle!(|stamp, it| self.prompt(stamp, &it, out)),
            Kind::Prompt(Wrapping::Item) => {
                handle!(|stamp, Completed { item }| self.prompt(stamp, &item, out));
            }
            Kind::Reasoning => handle!(|stamp, reasoning| self.reasoning(stamp, &reasoning, out)),
            Kind::Call => handle!(|stamp, call| self.call(stamp, &call, out)),
            Kind::HostedCall(_) => handle!(|stamp, call| self.hosted_call(stamp, &call, out)),
            Kind::Output => handle!(|stamp, output| self.output(stamp, &output, None, out)),
            Kind::UnaskedOutput => handle!(|stamp, Completed { item }| {
                mend::unknown(record, &mut self.trail, out);
                self.unasked_output(stamp, &item, out)
            }),
            Kind::Activity(activity, Wrapping::Legacy) => {
                handle!(|stamp, report| self.activity(stamp, activity, &report, out));
            }
            Kind::Activity(activity, Wrapping::Item) => {
                handle!(|stamp, Completed { item }| self.activity(stamp, activity, &item, out));
                if activity == Activity::Extension {
                    mend::unknown(record, &mut self.trail, out);
                }
            }
            Kind::UsageRecord => {
                handle!(|stamp, usage| self.meter.record(stamp, usage, &mut self.trail, out));
            }
            Kind::TokenCount => handle!(|stamp, count| self.token_count(stamp, count, record, out)),
            Kind::Compacted => handle!(|stamp, compacted| self.compacted(stamp, &compacted, out)),
            Kind::Notice(name) => {
                handle!(|stamp, Notice { message, .. }| self.notice(stamp, name, message, out));
            }
        }
        Ok(())
    }

    fn open<'a, P: Skim<'a>>(
        &mut self,
        record: Record<'a>,
        kind: Kind,
        out: &mut Sink<'_>,
    ) -> Result<(Stamp, P), json::Error> {
        let line: Line<P> = record.skim(out)?;
        self.has_envelopes = true;
        if !matches!(kind, Kind::SessionMeta | Kind::TurnStart | Kind::TurnEnd) {
            self.session.find_ancestors(&mut self.trail);
        }
        // Whether the bounds of a turn release what is held depends on their payload.
        if !matches!(kind, Kind::TurnStart | Kind::TurnEnd) {
            self.release(Some(kind), out);
        }
        let history = self.session.history_at(line.ordinal);
        Ok((Stamp { at: record.at, time: line.timestamp, history }, line.payload))
    }

    fn release(&mut self, next: Option<Kind>, out: &mut Sink<'_>) {
        let Some(held) = self.held.take() else { return };
        if !next.is_some_and(held.yields_to) {
            return held.stamp.emit(out, held.key, held.body, held.text);
        }
        if held.is_parted {
            mend::surplus(&held.body, held.key, held.stamp.time, out);
        }
        out.skip(held.stamp.at, "echo");
    }

    /// Passes the start or end of the turn `id`.
    fn cross_turn(&mut self, id: Option<&str>, out: &mut Sink<'_>) {
        match &mut self.held {
            Some(held) if id.is_some_and(|id| id.starts_with(MIGRATED_TURN)) => {
                held.is_parted = true;
            }
            _ => self.release(None, out),
        }
    }

    fn describe(&mut self, stamp: Stamp, meta: Meta<'_>, out: &mut Sink<'_>) {
        self.sender.note_release(meta.cli_version.as_deref().unwrap_or_default());
        self.session.describe(stamp, meta, &mut self.trail, &mut self.meter, out);
    }

    fn turn_start(&mut self, stamp: Stamp, turn: Turn<'_>, out: &mut Sink<'_>) {
        self.cross_turn(turn.turn_id.as_deref(), out);
        self.meter.settle(out);
        self.calls.leave_turn(out);
        let attribution = turn.turn_attribution.as_ref();
        self.sender.note_turn(attribution.and_then(|it| it.turn_trigger.as_deref()));
        self.turn(stamp, turn, out);
    }

    fn turn(&mut self, stamp: Stamp, turn: Turn<'_>, out: &mut Sink<'_>) {
        self.meter.configure(&turn, out);
        self.trail.enter_turn(turn.turn_id.as_deref());
        self.session.enter_turn(stamp, &turn, out);
        out.skip(stamp.at, "bookkeeping");
    }

    fn turn_end(&mut self, stamp: Stamp, end: Notice<'_>, out: &mut Sink<'_>) {
        self.cross_turn(end.turn_id.as_deref(), out);
        self.meter.release(out);
        self.session.leave_turn();
        match end.error {
            Some(TextOr::Text(message)) => self.notice(stamp, "error", Some(message), out),
            Some(TextOr::Other(error)) => self.notice(stamp, "error", error.message, out),
            None => out.skip(stamp.at, "bookkeeping"),
        }
    }

    fn turn_aborted(&mut self, stamp: Stamp, end: Notice<'_>, out: &mut Sink<'_>) {
        // What a subagent inherits ends with an abort that never happened.
        if stamp.is_own() {
            self.calls.cancel(stamp);
        }
        self.notice(stamp, "turn_aborted", end.message, out);
    }

    fn token_count(
        &mut self,
        stamp: Stamp,
        count: TokenCount<'_>,
        record: Record<'_>,
        out: &mut Sink<'_>,
    ) {
        if let Some(counters) = count.info {
            return self.meter.count(stamp, counters, &mut self.trail, out);
        }
        if json::find(record.raw().as_str(), &["payload", "info"]).is_none() {
            out.missing(stamp.at, "payload.info");
        }
        out.skip(stamp.at, "no_usage");
    }

    fn compacted(&mut self, stamp: Stamp, compacted: &Compacted<'_>, out: &mut Sink<'_>) {
        let window = compacted.window_id.and_then(|id| json::find_str(id.as_str(), &[]));
        let summary = || saying("compacted", compacted.message.as_ref());
        let key = self.trail.step(window.as_deref(), summary);
        self.meter.compacted(stamp, key, compacted, out);
        stamp.emit(out, key, Compaction::new(), None);
    }

    fn notice(&mut self, stamp: Stamp, name: &str, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        stamp.emit(out, self.trail.aside(None, name), System::new(name), text);
    }

    fn unknown(&mut self, record: Record<'_>, out: &mut Sink<'_>) {
        // A torn line is damage, which the sink reports, and no new type.
        if json::parse::<serde::de::IgnoredAny>(record.raw().as_str()).is_ok() {
            let name = native_type(record);
            let time = record.find_str(&["timestamp"]).and_then(|time| Timestamp::parse(&time));
            out.unknown(record.at, self.trail.aside(None, &name), time, &name);
        }
    }
}
