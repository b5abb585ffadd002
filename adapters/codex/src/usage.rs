//! One event for each model call.
//!
//! Newer releases write a `token_usage_record` for each response. All releases write
//! `token_count`, a running total with the last call's share, which is repeated, may restart, and
//! misses a compaction that the server made. One file can hold calls of both ages, so the choice
//! is made call by call.

use std::collections::HashSet;

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Key, Sink, Str, Usage, UsageKeys};

use crate::record::{Compacted, Counters, Tokens, Turn, UsageRecord};
use crate::stamp::Stamp;
use crate::trail::Trail;

const RECORD_KEYS: UsageKeys = keys("payload.usage");
const LAST_KEYS: UsageKeys = keys("payload.info.last_token_usage");
const TOTAL_KEYS: UsageKeys = keys("payload.info.total_token_usage");

const fn keys(path: &'static str) -> UsageKeys {
    UsageKeys::new(path, &["input_tokens", "cached_input_tokens", "output_tokens"])
        .optional(&["cache_write_input_tokens", "reasoning_output_tokens"])
        .unused(&["total_tokens"])
}

#[derive(Default)]
pub(crate) struct Meter {
    model: Option<Str<'static>>,
    context_window: Option<u64>,
    total: Total,
    /// The first output item that no call has accounted for yet.
    reply: Option<Stamp>,
    /// The last `token_usage_record`, while a `token_count` may still repeat it.
    recorded: Option<Usage>,
    /// The last `token_count`, while a `token_usage_record` may still repeat it.
    counted: Option<Usage>,
    /// The last call, until it is clear whether it made a compaction.
    held: Option<Held>,
}

struct Held {
    stamp: Stamp,
    key: Key,
    response: ModelResponse<'static>,
    replied: bool,
}

impl Meter {
    /// Notes that the running total starts at a parent's, whose calls are not in this file.
    pub fn continue_parent(&mut self) {
        self.total.carried_over = true;
    }

    pub fn configure(&mut self, turn: &Turn<'_>) {
        self.context_window = turn.model_context_window.or(self.context_window);
        if turn.model.is_some() && turn.model.as_deref() != self.model.as_deref() {
            self.model = turn.model.clone().map(Str::into_owned);
        }
    }

    /// Notes an item that the model wrote.
    pub fn output(&mut self, stamp: Stamp, out: &mut Sink<'_>) {
        self.release(out);
        self.reply.get_or_insert(stamp);
        self.counted = None;
    }

    pub fn record(
        &mut self,
        stamp: Stamp,
        record: UsageRecord<'_>,
        trail: &mut Trail,
        out: &mut Sink<'_>,
    ) {
        let tokens = checked(stamp.at, record.usage, "payload.usage", &RECORD_KEYS, out);
        let usage = tokens.map(lanes).unwrap_or_default();
        if self.counted.take() == Some(usage) {
            return out.skip(stamp.at, "echo");
        }
        let key = trail.step(record.response_id.as_deref(), || fingerprint(usage));
        self.recorded = Some(usage);
        let response = ModelResponse::new(usage)
            .response_id(record.response_id.map(Str::into_owned))
            .model(record.model.map(Str::into_owned));
        self.hold(stamp, key, response, out);
    }

    pub fn count(
        &mut self,
        stamp: Stamp,
        counters: Counters<'_>,
        trail: &mut Trail,
        out: &mut Sink<'_>,
    ) {
        self.context_window = counters.model_context_window.or(self.context_window);
        let Counters { total_token_usage: total, last_token_usage: last, .. } = counters;
        let last = checked(stamp.at, last, "payload.info.last_token_usage", &LAST_KEYS, out);
        let total = checked(stamp.at, total, "payload.info.total_token_usage", &TOTAL_KEYS, out);
        let Some(total) = total.or(last).map(lanes) else { return out.skip(stamp.at, "no_usage") };
        let last = last.map_or_else(|| total.minus(self.total.current.unwrap_or_default()), lanes);

        let replied = self.reply.is_some();
        let unexplained = match self.total.advance(total, last, replied || self.recorded.is_some())
        {
            Move::None(reason) => return out.skip(stamp.at, reason),
            Move::Call => false,
            Move::Leap => true,
        };
        if self.recorded.take().is_some_and(|recorded| recorded == last || !replied) {
            return out.skip(stamp.at, "echo");
        }
        if unexplained {
            stamp.not_recorded(out, "a model call that only the running total shows");
        }
        let key = trail.step(None, || fingerprint(total).with(fingerprint(last)));
        self.counted = Some(last);
        self.hold(stamp, key, ModelResponse::new(last), out);
    }

    /// Marks the call that wrote the summary, or reports that there is none.
    pub fn compacted(&mut self, stamp: Stamp, compacted: &Compacted<'_>, out: &mut Sink<'_>) {
        let local = compacted.message.as_ref().is_some_and(|summary| !summary.is_empty());
        let made_it = |held: &&mut Held| match &compacted.compaction_response_id {
            Some(id) => held.response.response_id.as_deref() == Some(id),
            None => local || !held.replied,
        };
        match self.held.as_mut().filter(made_it) {
            Some(held) => held.response.purpose = Some(Purpose::Compaction),
            None => stamp.not_recorded(out, "the usage of a compaction call"),
        }
        self.release(out);
    }

    /// Ends a turn, after which no usage can arrive for its replies.
    pub fn settle(&mut self, out: &mut Sink<'_>) {
        self.release(out);
        if let Some(reply) = self.reply.take() {
            reply.not_recorded(out, "the usage of a model call");
        }
    }

    /// Emits the last call.
    pub fn release(&mut self, out: &mut Sink<'_>) {
        if let Some(Held { stamp, key, response, .. }) = self.held.take() {
            stamp.emit(out, key, response, None);
        }
    }

    fn hold(
        &mut self,
        mut stamp: Stamp,
        key: Key,
        mut response: ModelResponse<'static>,
        out: &mut Sink<'_>,
    ) {
        self.release(out);
        let reply = self.reply.take();
        // A `token_count` may be written only after the tools have run.
        stamp.time = reply.and_then(|reply| reply.time).or(stamp.time);
        response.model = response.model.or_else(|| self.model.clone());
        response.context_window = self.context_window;
        self.held = Some(Held { stamp, key, response, replied: reply.is_some() });
    }
}

/// The running total of `token_count`.
#[derive(Default)]
struct Total {
    current: Option<Usage>,
    /// Its values since it last started from zero.
    seen: HashSet<Mark>,
    carried_over: bool,
}

/// Prompt and output tokens, which every release records.
type Mark = (Option<u64>, Option<u64>);

enum Move {
    /// The count tells of no new call, for this reason.
    None(&'static str),
    Call,
    /// A call, after at least one other whose count is lost.
    Leap,
}

impl Total {
    /// `expected` says whether other records show a call that this total has yet to include.
    fn advance(&mut self, total: Usage, last: Usage, expected: bool) -> Move {
        let mark = |usage: Usage| (usage.prompt(), usage.output);
        let is_new = self.seen.insert(mark(total));
        if last.total() == Some(0) {
            self.current.get_or_insert(total);
            return Move::None("context_estimate");
        }
        if !is_new {
            return Move::None("repeated_count");
        }
        let before = total.minus(last);
        let step = match self.current {
            None if self.carried_over && !expected => Move::None("repeated_count"),
            None => Move::Call,
            Some(_) if before.total() == Some(0) => {
                self.seen.retain(|seen| *seen == mark(total));
                Move::Call
            }
            // The total may also go on from an earlier value, if there is a reply to show for it.
            Some(current) if total.total() < current.total() => {
                if !(expected && self.seen.contains(&mark(before))) {
                    return Move::None("stale_count");
                }
                Move::Call
            }
            Some(current) if before.total() > current.total() => Move::Leap,
            Some(_) => Move::Call,
        };
        self.current = Some(total);
        step
    }
}

fn checked(
    at: At,
    tokens: Option<Spanned<'_, Tokens>>,
    path: &'static str,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> Option<Tokens> {
    match tokens {
        None => out.missing(at, path),
        Some(tokens) if counts(lanes(*tokens)).contains(&None) => {
            out.check_usage(at, tokens.raw, keys);
        }
        Some(_) => {}
    }
    tokens.map(|tokens| tokens.value)
}

fn lanes(tokens: Tokens) -> Usage {
    Usage::new()
        .cache_read(tokens.cached_input_tokens)
        .cache_creation(tokens.cache_write_input_tokens)
        .input_with_cache(tokens.input_tokens)
        .output(tokens.output_tokens)
        .reasoning(tokens.reasoning_output_tokens)
}

fn counts(usage: Usage) -> [Option<u64>; 5] {
    [usage.input, usage.cache_read, usage.cache_creation, usage.output, usage.reasoning]
}

/// A newer release that copies an older one's count writes 0 for the lanes that it lacked.
fn fingerprint(usage: Usage) -> Key {
    counts(usage).into_iter().fold(Key::new("usage"), |key, count| key.nth(count.unwrap_or(0)))
}
