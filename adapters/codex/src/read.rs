//! Turns the records of one rollout into events.

mod activity;
mod answer;
mod bare;
mod conversation;
mod inheritance;
mod sender;
mod session;

use std::path::Path;

use harnesslens_adapter_api::event::{Body, Compaction, System};
use harnesslens_adapter_api::json::{self, Skim, TextOr};
use harnesslens_adapter_api::{Key, Peek, Record, Sink, Source, Text, Timestamp, skip_reason};

use self::answer::Answer;
use self::sender::Sender;
use self::session::Session;
use crate::calls::Calls;
use crate::key_chain::{KeyChain, saying};
use crate::record::{
    Activity, Applied, Bare, Compacted, Completed, Kind, Line, Meta, Notice, TokenCount, Turn,
    Wrapping, native_type,
};
use crate::stamp::Stamp;
use crate::thread::Thread;
use crate::usage::UsageTracker;
use crate::{home, limits, mend, titles};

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
    let thread = Thread::read(file, &mut peek);
    drop(peek);
    let tracker = UsageTracker::new(thread.forked_from.is_some());
    let title = if out.wants().titles { titles::of_thread(file, &thread.id) } else { None };
    let session = Session::enter(source, file, thread, out);
    out.title(title);
    let mut reader = Reader {
        keys: KeyChain::new(session.first_ancestor()),
        session,
        tracker,
        calls: Calls::default(),
        sender: Sender::default(),
        held: None,
        answer: Answer::default(),
        prompt_is_told: false,
        has_envelopes: false,
        former_keys: None,
    };
    out.lines(file, "rollout", |record, out| reader.record(record, out));
    reader.answer.release(None, out);
    reader.release(None, out);
    reader.calls.leave_turn(out);
    reader.tracker.settle(out);
}

struct Reader<'s> {
    session: Session<'s>,
    keys: KeyChain,
    tracker: UsageTracker,
    calls: Calls,
    sender: Sender,
    held: Option<HeldEvent>,
    answer: Answer,
    /// Whether the last message gave a prompt, so that the telemetry about it is an echo.
    prompt_is_told: bool,
    /// From the first envelope on, a bare item is a new shape or a piece of a damaged line.
    has_envelopes: bool,
    /// See [`mend::bare_keys`].
    former_keys: Option<KeyChain>,
}

/// An event that is held back, and dropped if the next record gives the same thing in more detail.
struct HeldEvent {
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
        let kind = Kind::from_record(record);
        if !matches!(
            kind,
            Kind::UsageRecord | Kind::TokenCount | Kind::Compacted | Kind::Skipped(_)
        ) {
            self.answer.release(None, out);
        }
        match kind {
            Kind::Skipped(reason) => out.skip(record.at, reason),
            Kind::Settings => {
                let line: Line<Applied<'_>> = record.skim(out)?;
                if let Some(settings) = line.payload.thread_settings {
                    self.tracker.apply(settings);
                }
                out.skip(record.at, skip_reason::BOOKKEEPING);
            }
            Kind::SideState => {
                mend::unknown(record, &mut self.keys, out);
                out.skip(record.at, skip_reason::BOOKKEEPING);
            }
            Kind::Unknown => match Bare::from_line(record.raw().as_str()) {
                Some(bare) if !self.has_envelopes => self.bare(record, bare, out)?,
                _ => self.unknown(record, out),
            },
            Kind::SessionMeta => self.handle(record, kind, out, Self::describe)?,
            Kind::TurnStart => self.handle(record, kind, out, Self::turn_start)?,
            Kind::TurnContext => self.handle(record, kind, out, Self::turn)?,
            Kind::TurnEnd => self.handle(record, kind, out, Self::turn_end)?,
            Kind::TurnAborted => self.handle(record, kind, out, Self::turn_aborted)?,
            Kind::Message => self.handle(record, kind, out, |this, stamp, message, out| {
                this.message(stamp, &message, out);
            })?,
            Kind::Mail => self.handle(record, kind, out, |this, stamp, mail, out| {
                this.mail(stamp, &mail, out);
            })?,
            Kind::Prompt(Wrapping::Legacy) => {
                self.handle(record, kind, out, |this, stamp, prompt, out| {
                    this.prompt(stamp, &prompt, out);
                })?
            }
            Kind::Prompt(Wrapping::Item) => {
                self.handle(record, kind, out, |this, stamp, Completed { item }, out| {
                    this.prompt(stamp, &item, out);
                })?
            }
            Kind::Reasoning => self.handle(record, kind, out, |this, stamp, reasoning, out| {
                this.reasoning(stamp, &reasoning, out);
            })?,
            Kind::Call => self.handle(record, kind, out, |this, stamp, call, out| {
                this.call(stamp, &call, out);
            })?,
            Kind::HostedCall(_) => self.handle(record, kind, out, |this, stamp, call, out| {
                this.hosted_call(stamp, &call, out);
            })?,
            Kind::Output => self.handle(record, kind, out, |this, stamp, output, out| {
                this.output(stamp, &output, None, out);
            })?,
            Kind::UnaskedOutput => {
                self.handle(record, kind, out, |this, stamp, Completed { item }, out| {
                    mend::unknown(record, &mut this.keys, out);
                    this.unasked_output(stamp, &item, out);
                })?
            }
            Kind::Activity(activity, Wrapping::Legacy) => {
                self.handle(record, kind, out, |this, stamp, report, out| {
                    this.activity(stamp, activity, &report, out);
                })?
            }
            Kind::Activity(activity, Wrapping::Item) => {
                self.handle(record, kind, out, |this, stamp, Completed { item }, out| {
                    this.activity(stamp, activity, &item, out);
                })?;
                if activity == Activity::Extension {
                    mend::unknown(record, &mut self.keys, out);
                }
            }
            Kind::UsageRecord => self.handle(record, kind, out, |this, stamp, usage, out| {
                this.tracker.record(stamp, usage, &mut this.keys, out);
            })?,
            Kind::TokenCount => self.handle(record, kind, out, |this, stamp, count, out| {
                this.token_count(stamp, count, record, out);
            })?,
            Kind::Compacted => self.handle(record, kind, out, |this, stamp, compacted, out| {
                this.compacted(stamp, &compacted, out);
            })?,
            Kind::Notice(name) => {
                self.handle(record, kind, out, |this, stamp, Notice { message, .. }, out| {
                    this.notice(stamp, name, message, out);
                })?
            }
        }
        Ok(())
    }

    /// Parses the payload of `record` as the type that `handler` takes, and calls it.
    fn handle<'a, P: Skim<'a>>(
        &mut self,
        record: Record<'a>,
        kind: Kind,
        out: &mut Sink<'_>,
        handler: impl FnOnce(&mut Self, Stamp, P, &mut Sink<'_>),
    ) -> Result<(), json::Error> {
        let line: Line<P> = record.skim(out)?;
        self.has_envelopes = true;
        if !matches!(kind, Kind::SessionMeta | Kind::TurnStart | Kind::TurnEnd) {
            self.session.find_ancestors(&mut self.keys);
        }
        // Whether the bounds of a turn release what is held depends on their payload.
        if !matches!(kind, Kind::TurnStart | Kind::TurnEnd) {
            self.release(Some(kind), out);
        }
        let history = self.session.history_at(line.ordinal);
        let stamp = Stamp { at: record.at, time: line.timestamp, history };
        handler(self, stamp, line.payload, out);
        mend::rekeyed(&mut self.keys, stamp.time, out);
        Ok(())
    }

    fn release(&mut self, next: Option<Kind>, out: &mut Sink<'_>) {
        let Some(held) = self.held.take() else { return };
        if !next.is_some_and(held.yields_to) {
            return held.stamp.emit(held.key, held.body, held.text, out);
        }
        if held.is_parted {
            mend::surplus(held.stamp.emitter(held.key), &held.body, out);
        }
        out.skip(held.stamp.at, skip_reason::ECHO);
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
        self.session.describe(stamp, meta, &mut self.keys, &mut self.tracker, out);
    }

    fn turn_start(&mut self, stamp: Stamp, turn: Turn<'_>, out: &mut Sink<'_>) {
        self.cross_turn(turn.turn_id.as_deref(), out);
        self.tracker.settle(out);
        self.calls.leave_turn(out);
        let attribution = turn.turn_attribution.as_ref();
        self.sender.note_turn(attribution.and_then(|it| it.turn_trigger.as_deref()));
        self.turn(stamp, turn, out);
    }

    fn turn(&mut self, stamp: Stamp, turn: Turn<'_>, out: &mut Sink<'_>) {
        self.tracker.configure(&turn, out);
        self.keys.enter_turn(turn.turn_id.as_deref());
        self.session.enter_turn(stamp, &turn, out);
        out.skip(stamp.at, skip_reason::BOOKKEEPING);
    }

    fn turn_end(&mut self, stamp: Stamp, end: Notice<'_>, out: &mut Sink<'_>) {
        self.cross_turn(end.turn_id.as_deref(), out);
        self.tracker.release(out);
        self.session.leave_turn();
        match end.error {
            Some(TextOr::Text(message)) => self.notice(stamp, "error", Some(message), out),
            Some(TextOr::Other(error)) => self.notice(stamp, "error", error.message, out),
            None => out.skip(stamp.at, skip_reason::BOOKKEEPING),
        }
    }

    fn turn_aborted(&mut self, stamp: Stamp, end: Notice<'_>, out: &mut Sink<'_>) {
        // Codex ends the history that a subagent inherits with a made-up abort.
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
        if let Some(recorded) = count.rate_limits.filter(|_| out.wants().plan_limits) {
            limits::report(stamp, recorded, count.info.as_ref(), out);
        }
        if let Some(counters) = count.info {
            return self.tracker.count(stamp, counters, &mut self.keys, out);
        }
        if record.raw().get(&["payload", "info"]).is_none() {
            out.missing(stamp.at, "payload.info");
        }
        out.skip(stamp.at, "no_usage");
    }

    fn compacted(&mut self, stamp: Stamp, compacted: &Compacted<'_>, out: &mut Sink<'_>) {
        let window = compacted.window_id.and_then(|id| id.get_str(&[]));
        let summary = compacted.message.as_ref();
        self.answer.release(summary, out);
        let key = self.keys.step(window.as_deref(), || saying("compacted", summary));
        self.tracker.compacted(stamp, key, compacted, out);
        stamp.emit(key, Compaction::new(), None, out);
    }

    fn notice(&mut self, stamp: Stamp, name: &str, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        stamp.emit(self.keys.aside(None, name), System::new(name), text, out);
    }

    fn unknown(&mut self, record: Record<'_>, out: &mut Sink<'_>) {
        // A torn line is damage, which the sink reports, and no new type.
        if record.raw().parse::<serde::de::IgnoredAny>().is_ok() {
            let name = native_type(record);
            let time = record.find_str(&["timestamp"]).and_then(|time| Timestamp::parse(&time));
            out.unknown(record.at, self.keys.aside(None, &name), time, &name);
        }
    }
}
