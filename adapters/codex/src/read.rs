//! Turns the records of one rollout into events.

mod conversation;
mod session;

use harnesslens_adapter_api::event::{Body, Compaction, System};
use harnesslens_adapter_api::json::{self, Skim, TextOr};
use harnesslens_adapter_api::{Key, Record, Sink, Source, Str, Text, Timestamp};

use self::session::Session;
use crate::calls::Calls;
use crate::record::{
    Activity, Compacted, Completed, Hosted, Kind, Line, Notice, Report, TokenCount, Turn, Wrapping,
    native_type,
};
use crate::stamp::Stamp;
use crate::trail::{Trail, saying};
use crate::usage::Meter;

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let session = Session::enter(source, out);
    let mut reader = Reader {
        trail: Trail::new(session.first_ancestor()),
        session,
        meter: Meter::default(),
        calls: Calls::default(),
        held: None,
        prompt_is_told: false,
    };
    out.lines(&source.path, "rollout", |record, out| reader.record(record, out));
    reader.release(None, out);
    reader.meter.settle(out);
}

struct Reader<'s> {
    session: Session<'s>,
    trail: Trail,
    meter: Meter,
    calls: Calls,
    held: Option<Held>,
    /// Whether the last message gave a prompt, so that the telemetry about it is an echo.
    prompt_is_told: bool,
}

/// An event that stands only if the next record does not tell the same thing better.
struct Held {
    stamp: Stamp,
    key: Key,
    body: Body<'static>,
    text: Option<Text<'static>>,
    yields_to: fn(Kind) -> bool,
}

impl Reader<'_> {
    fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let kind = Kind::of(record);
        // Every arm parses a payload of another type, which its handler's signature names.
        macro_rules! handle {
            (|$stamp:ident, $payload:pat_param| $handler:expr) => {{
                let ($stamp, $payload) = self.open(record, kind, out)?;
                $handler
            }};
        }
        match kind {
            Kind::Skipped(reason) => out.skip(record.at, reason),
            Kind::Unknown => self.unknown(record, out),
            Kind::SessionMeta => handle!(|stamp, meta| {
                self.session.describe(stamp, meta, &mut self.trail, &mut self.meter, out)
            }),
            Kind::TurnStart => handle!(|stamp, turn| {
                self.meter.settle(out);
                self.calls.abandon();
                self.turn(stamp, turn, out)
            }),
            Kind::TurnContext => handle!(|stamp, turn| self.turn(stamp, turn, out)),
            Kind::TurnEnd => handle!(|stamp, end| self.turn_end(stamp, end, out)),
            Kind::Message => handle!(|stamp, message| self.message(stamp, &message, out)),
            Kind::Mail => handle!(|stamp, mail| self.mail(stamp, &mail, out)),
            Kind::Prompt(Wrapping::Legacy) => handle!(|stamp, it| self.prompt(stamp, &it, out)),
            Kind::Prompt(Wrapping::Item) => {
                handle!(|stamp, Completed { item }| self.prompt(stamp, &item, out));
            }
            Kind::Reasoning => handle!(|stamp, reasoning| self.reasoning(stamp, &reasoning, out)),
            Kind::Call => handle!(|stamp, call| {
                self.meter.output(stamp, out);
                self.calls.call(stamp, &call, &mut self.trail, out)
            }),
            Kind::HostedCall(_) => handle!(|stamp, call| {
                self.meter.output(stamp, out);
                self.calls.hosted(stamp, &call, &mut self.trail, out)
            }),
            Kind::Output => handle!(|stamp, output| {
                self.meter.release(out);
                self.calls.output(stamp, &output, &mut self.trail, out)
            }),
            Kind::Activity(activity, Wrapping::Legacy) => {
                handle!(|stamp, report| self.activity(stamp, activity, &report, out));
            }
            Kind::Activity(activity, Wrapping::Item) => {
                handle!(|stamp, Completed { item }| self.activity(stamp, activity, &item, out));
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
        self.release(Some(kind), out);
        let inherited = self.session.inherits(line.ordinal);
        Ok((Stamp { at: record.at, time: line.timestamp, inherited }, line.payload))
    }

    fn release(&mut self, next: Option<Kind>, out: &mut Sink<'_>) {
        match self.held.take() {
            Some(held) if next.is_some_and(held.yields_to) => out.skip(held.stamp.at, "echo"),
            Some(Held { stamp, key, body, text, .. }) => stamp.emit(out, key, body, text),
            None => {}
        }
    }

    fn turn(&mut self, stamp: Stamp, turn: Turn<'_>, out: &mut Sink<'_>) {
        self.meter.release(out);
        self.meter.configure(&turn);
        self.trail.enter_turn(turn.turn_id.as_deref());
        self.session.enter_turn(stamp, &turn, out);
        out.skip(stamp.at, "bookkeeping");
    }

    fn turn_end(&mut self, stamp: Stamp, end: Notice<'_>, out: &mut Sink<'_>) {
        self.meter.release(out);
        match end.error {
            Some(TextOr::Text(message)) => self.notice(stamp, "error", Some(message), out),
            Some(TextOr::Other(error)) => self.notice(stamp, "error", error.message, out),
            None => out.skip(stamp.at, "bookkeeping"),
        }
    }

    fn activity(
        &mut self,
        stamp: Stamp,
        activity: Activity,
        report: &Report<'_>,
        out: &mut Sink<'_>,
    ) {
        out.skip(stamp.at, "echo");
        for (index, (action, text)) in (0..).zip(self.calls.report(activity, report)) {
            let key = self.trail.aside(report.id.as_deref(), "action").nth(index);
            if activity == Activity::WebSearch {
                let search = System::new(report.tag.clone().into_owned())
                    .tool_kind(action.tool_kind)
                    .call_id(action.call_id.map(Str::into_owned))
                    .status(action.status);
                let text = text.map(|query| out.keep(&query));
                let yields_to = |next| next == Kind::HostedCall(Hosted::WebSearch);
                self.held = Some(Held { stamp, key, body: search.into(), text, yields_to });
            } else {
                stamp.emit(out, key, action, text);
            }
        }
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
        self.meter.compacted(stamp, compacted, out);
        let window = compacted.window_id.and_then(|id| json::find_str(id.as_str(), &[]));
        let summary = || saying("compacted", compacted.message.as_ref());
        stamp.emit(out, self.trail.step(window.as_deref(), summary), Compaction::new(), None);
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
