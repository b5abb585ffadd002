//! Model calls and their tokens.
//!
//! Hermes keeps running totals of tokens and calls, and nothing for a single call. So each total is
//! one report under a fixed key, and the calls have no tokens. They are numbered within their
//! session, so that a call keeps its key whether or not its reply has been stored.

use harnesslens_adapter_api::event::{Kind, ModelResponse, Purpose, UsageReport};
use harnesslens_adapter_api::{
    Emitter, Key, Lack, Sink, StatedSum, Timestamp, Usage, UsageKeys, skip_reason,
};
use harnesslens_adapter_sqlite::{Document, Parsed};

use crate::record::{self, Message, SESSIONS, Totals, USAGE};

const LANES: [&str; 4] =
    ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];
const USAGE_KEYS: UsageKeys =
    UsageKeys::new(USAGE, &LANES).unused(&["api_call_count", "reasoning_tokens"]);
/// Early releases have no columns for the cache.
const SESSION_KEYS: UsageKeys = UsageKeys::new(SESSIONS, LANES.split_at(2).0).unused(&[
    "api_call_count",
    "message_count",
    "tool_call_count",
    "reasoning_tokens",
]);
/// The most calls without a reply that one session gives, since a count can be damaged.
const MAX_UNSTORED_CALLS: u64 = 10_000;

type Row<'a> = Parsed<'a, Totals<'a>>;

/// The model calls of one session.
pub struct Calls<'a> {
    key: Key,
    /// Whether the session is deleted, and known only from the messages that a branch copied.
    are_lost: bool,
    session: Option<Row<'a>>,
    /// The totals of the conversation, oldest first, each with the number of calls up to its end.
    main: Vec<(u64, Row<'a>)>,
    /// The totals of other tasks, such as summaries and titles.
    side: Vec<Row<'a>>,
    /// Whether the models were used one after another, so that a call's number tells its model.
    is_sequential: bool,
    /// By the numbers of their calls.
    reply_times: Vec<Option<Timestamp>>,
}

impl<'a> Calls<'a> {
    pub fn lost(session_id: &str) -> Self {
        Self {
            key: Key::new(session_id),
            are_lost: true,
            session: None,
            main: Vec::new(),
            side: Vec::new(),
            is_sequential: true,
            reply_times: Vec::new(),
        }
    }

    pub fn new(
        session_id: &str,
        session: Option<&'a Document<'_>>,
        rows: &'a [Document<'_>],
        out: &mut Sink<'_>,
    ) -> Self {
        let mut session = session.and_then(|row| parse(row, &SESSION_KEYS, out));
        let rows = rows.iter().filter_map(|row| parse(row, &USAGE_KEYS, out));
        let (mut rows, side): (Vec<_>, _) = rows.partition(|row| row.value.task().is_empty());
        // Early releases have only the session's row. An upgrade copies it, and so keeps its key.
        if rows.is_empty() {
            rows.extend(session.take());
        }
        rows.sort_by_key(|row| record::time(row.value.first_seen));
        let is_sequential = rows.iter().all(|row| row.value.model == rows[0].value.model)
            || rows.is_sorted_by(|a, b| a.value.last_seen <= b.value.first_seen);
        let mut main = Vec::new();
        let mut calls = 0_u64;
        for row in rows {
            calls = calls.saturating_add(row.value.api_call_count.unwrap_or(0));
            main.push((calls, row));
        }
        Self { are_lost: false, session, main, side, is_sequential, ..Self::lost(session_id) }
    }

    pub fn are_lost(&self) -> bool {
        self.are_lost
    }

    /// Emits the call of an assistant's `message`, unless Hermes wrote that itself.
    pub fn reply(&mut self, emitter: Emitter<'_>, message: &Message<'_>, out: &mut Sink<'_>) {
        if message.finish_reason.is_none() && message.calls().is_empty() && !self.are_lost {
            return;
        }
        let number = self.reply_times.len() as u64;
        self.reply_times.push(emitter.time);
        let emitter = emitter.key(self.key.nth(number));
        if self.are_lost {
            return emitter.gap(
                Lack::Call,
                "the calls of a deleted session, which a branch copied",
                out,
            );
        }
        emitter.emit(self.response(number).stop_reason(message.finish_reason.as_ref()), None, out);
        if self.totals_of(number).is_none() {
            emitter.gap(Lack::Usage, "the token counts of a model call", out);
        }
    }

    /// The totals that hold the call with this `number`.
    fn totals_of(&self, number: u64) -> Option<&Totals<'a>> {
        let position = self.main.partition_point(|&(end, _)| end <= number);
        // Early releases count tokens and no calls.
        let uncounted =
            self.main.last().filter(|(end, row)| *end == 0 && row.value.usage().total() > Some(0));
        self.main.get(position).or(uncounted).map(|(_, row)| &row.value)
    }

    fn response(&self, number: u64) -> ModelResponse<'_> {
        response(self.totals_of(number).filter(|_| self.is_sequential))
    }

    /// Emits the totals, and the calls in them that left no reply.
    pub fn finish(self, out: &mut Sink<'_>) {
        let mut allowance = MAX_UNSTORED_CALLS;
        let mut counted = Usage::new();
        let mut next = self.reply_times.len() as u64;
        let mut replies = (0..).zip(&self.reply_times).peekable();
        for (end, row) in &self.main {
            let unstored = allowed(end.saturating_sub(next), &mut allowance, row, out);
            for number in next..next + unstored {
                let emitter = Emitter::new(row.at, self.key.nth(number), row.value.latest());
                emitter.emit(self.response(number), None, out);
            }
            next += unstored;
            counted = counted.plus(row.value.usage());
            let mut times = Vec::new();
            // Early releases count no calls, and their one total holds every reply.
            while let Some((_, time)) = replies.next_if(|(number, _)| number < end || *end == 0) {
                times.extend(*time);
            }
            self.report(row, times, out);
        }
        for row in &self.side {
            let purpose = if row.value.task() == "compression" {
                Purpose::Compaction
            } else {
                Purpose::Other
            };
            let key = self.key_of(&row.value);
            for number in
                0..allowed(row.value.api_call_count.unwrap_or(0), &mut allowance, row, out)
            {
                let emitter = Emitter::new(row.at, key.nth(number), row.value.latest());
                emitter.emit(response(Some(&row.value)).purpose(Some(purpose)), None, out);
            }
            self.report(row, Vec::new(), out);
        }
        if let Some(session) = &self.session {
            self.remainder(session, counted, out);
        }
    }

    fn key_of(&self, totals: &Totals<'_>) -> Key {
        let route = [&totals.billing_provider, &totals.billing_base_url, &totals.billing_mode];
        let key = self.key.and(totals.task()).and(totals.model().unwrap_or_default());
        route.into_iter().fold(key, |key, part| key.and(part.as_deref().unwrap_or_default()))
    }

    fn report(&self, row: &Row<'_>, reply_times: Vec<Timestamp>, out: &mut Sink<'_>) {
        let totals = &row.value;
        if totals.usage().total().unwrap_or(0) == 0 {
            return out.skip(row.at, skip_reason::EMPTY);
        }
        let report = UsageReport::new(totals.usage(), "model_total")
            .model(totals.model())
            .provider(totals.provider())
            .recorded_usd(totals.dollars())
            .covering(record::time(totals.first_seen))
            .covering(totals.latest())
            .covering(reply_times);
        row.emitter(self.key_of(totals), record::time(totals.first_seen)).emit(report, None, out);
    }

    /// A gateway can set the session's totals without those of its models.
    fn remainder(&self, session: &Row<'_>, counted: Usage, out: &mut Sink<'_>) {
        let stated = session.value.usage();
        out.stated_sum(
            session.at,
            StatedSum::new(self.key, SESSIONS, stated).counted(Some(counted)),
        );
        let emitter = session.emitter(self.key, record::time(session.value.first_seen));
        let remainder = stated.minus(counted).reasoning(None::<u64>);
        emitter.retract(Kind::UsageReport, out);
        if remainder.total() > Some(0) {
            let report = UsageReport::new(remainder, "session_remainder");
            emitter.emit(report.covering(self.reply_times.iter().flatten().copied()), None, out);
        }
    }
}

fn parse<'a>(document: &'a Document<'_>, keys: &UsageKeys, out: &mut Sink<'_>) -> Option<Row<'a>> {
    let row = document.parse(out)?;
    out.check_usage(row.at, row.raw?, keys);
    Some(row)
}

fn response<'a>(totals: Option<&'a Totals<'_>>) -> ModelResponse<'a> {
    ModelResponse::new(Usage::new())
        .model(totals.and_then(Totals::model))
        .provider(totals.and_then(Totals::provider))
}

/// As many of `calls` as the `allowance` still has.
fn allowed(calls: u64, allowance: &mut u64, row: &Row<'_>, out: &mut Sink<'_>) -> u64 {
    if calls > *allowance {
        out.not_recorded(row.at, "the replies to more than 10,000 calls of one session");
    }
    let calls = calls.min(*allowance);
    *allowance -= calls;
    calls
}
