//! One event for each model call.
//!
//! Newer releases write a `token_usage_record` for each response. All releases write
//! `token_count`, a running total with the last call's share, which is repeated, may restart, and
//! misses a compaction that the server made. One file can hold calls of both ages, so the choice
//! is made call by call. A count follows the items of its reply, except that early releases write
//! it before them.

mod total;

use harnesslens_adapter_api::event::{Kind, ModelResponse, Purpose};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Key, Sink, Str, Usage, UsageKeys, skip_reason};

use self::total::{Advance, Total};
use crate::key_chain::KeyChain;
use crate::record::{Compacted, Counters, Settings, Tokens, Turn, UsageRecord};
use crate::stamp::Stamp;

const RECORD_KEYS: UsageKeys = keys_at("payload.usage");
const LAST_KEYS: UsageKeys = keys_at("payload.info.last_token_usage");
const TOTAL_KEYS: UsageKeys = keys_at("payload.info.total_token_usage");

pub(crate) const fn keys_at(path: &'static str) -> UsageKeys {
    UsageKeys::new(path, &["input_tokens", "cached_input_tokens", "output_tokens"])
        .optional(&["cache_write_input_tokens", "reasoning_output_tokens"])
        .unused(&["total_tokens"])
}

#[derive(Default)]
pub(crate) struct UsageTracker {
    model: Option<Str<'static>>,
    provider: Option<Str<'static>>,
    service_tier: Option<Str<'static>>,
    context_window: Option<u64>,
    total: Total,
    /// The running total in the last `token_usage_record`.
    thread_total: Option<u64>,
    stage: Stage,
    /// The first item of each reply that no call has accounted for yet.
    replies: Vec<(Stamp, Key)>,
    /// Whether the last count had items after it that were its own reply.
    reply_followed_count: bool,
    /// How many replies have been reported as uncounted since the last count.
    reported: usize,
    /// Whether calls may have been cut off before the first count.
    may_be_cut: bool,
    /// Whether the rollout may begin with a copy that is not marked.
    may_be_copy: bool,
    /// The last `token_usage_record`, while a `token_count` may still repeat it.
    recorded: Option<Usage>,
    /// The last `token_count`, while a `token_usage_record` may still repeat it.
    counted: Option<Usage>,
    /// The last call, until it is clear whether it made a compaction.
    held: Option<HeldCall>,
}

/// What the model's next item would be part of.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Stage {
    #[default]
    NewReply,
    /// The reply that has begun.
    Reply,
    /// The reply to which the last count came first.
    CountedReply,
    /// That reply still, if the item is a tool call: early releases write each with its output.
    CountedCalls,
}

/// Something that the model wrote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Item {
    Text,
    ToolCall,
}

struct HeldCall {
    stamp: Stamp,
    key: Key,
    response: ModelResponse<'static>,
    replied: bool,
}

impl UsageTracker {
    pub fn new(may_be_copy: bool) -> Self {
        Self { may_be_copy, ..Self::default() }
    }

    /// Notes that a first total which is more than its own call shows calls to be lost.
    pub fn expect_cut(&mut self) {
        self.may_be_cut = true;
    }

    /// Notes that the running total starts at a parent's, whose calls are not in this file.
    pub fn continue_parent(&mut self) {
        self.total.carry_over();
    }

    pub fn use_provider(&mut self, provider: Option<Str<'_>>) {
        self.provider = provider.map(Str::into_owned).or(self.provider.take());
    }

    /// Takes the settings of the calls that follow.
    pub fn apply(&mut self, settings: Settings<'_>) {
        self.use_provider(settings.model_provider_id);
        self.service_tier = settings.service_tier.map(Str::into_owned);
    }

    /// Notes the start of a turn or, in older releases, of a request.
    pub fn configure(&mut self, turn: &Turn<'_>, out: &mut Sink<'_>) {
        self.release(out);
        if self.stage != Stage::Reply {
            self.stage = Stage::NewReply;
        }
        self.context_window = turn.model_context_window.or(self.context_window);
        if turn.model.is_some() && turn.model.as_deref() != self.model.as_deref() {
            self.model = turn.model.clone().map(Str::into_owned);
        }
    }

    /// Notes an item that the model wrote.
    pub fn item(&mut self, stamp: Stamp, key: Key, item: Item, out: &mut Sink<'_>) {
        self.counted = None;
        match (self.stage, item) {
            (Stage::Reply, _) => {}
            (Stage::CountedReply, _) | (Stage::CountedCalls, Item::ToolCall) => {
                self.reply_followed_count = true;
            }
            (Stage::NewReply | Stage::CountedCalls, _) => {
                self.release(out);
                self.replies.push((stamp, key));
                self.stage = Stage::Reply;
            }
        }
    }

    /// Notes the output of a tool.
    pub fn tool_output(&mut self, out: &mut Sink<'_>) {
        self.release(out);
        self.stage = match self.stage {
            Stage::CountedReply | Stage::CountedCalls if self.reply_followed_count => {
                Stage::CountedCalls
            }
            _ => Stage::NewReply,
        };
    }

    pub fn record(
        &mut self,
        stamp: Stamp,
        record: UsageRecord<'_>,
        keys: &mut KeyChain,
        out: &mut Sink<'_>,
    ) {
        let tokens = checked(stamp.at, record.usage, "payload.usage", &RECORD_KEYS, out);
        let usage = tokens.map(lanes).unwrap_or_default();
        let running = record.thread_token_usage.and_then(|total| total.total_tokens);
        let is_repeat = match running {
            Some(1..) => running == self.thread_total,
            _ => self.recorded == Some(usage) && self.replies.is_empty(),
        };
        self.thread_total = running;
        if self.counted.take() == Some(usage) {
            return out.skip(stamp.at, skip_reason::ECHO);
        }
        let key = keys.step(record.response_id.as_deref(), || fingerprint(usage));
        self.recorded = Some(usage);
        let response = ModelResponse::new(usage)
            .response_id(record.response_id.map(Str::into_owned))
            .model(record.model.map(Str::into_owned))
            .stated_total(if is_repeat { Some(0) } else { tokens.and_then(stated_total) });
        self.hold(stamp, key, response, out);
    }

    pub fn count(
        &mut self,
        stamp: Stamp,
        counters: Counters<'_>,
        keys: &mut KeyChain,
        out: &mut Sink<'_>,
    ) {
        self.context_window = counters.model_context_window.or(self.context_window);
        let Counters { total_token_usage: total, last_token_usage: last, .. } = counters;
        let last = checked(stamp.at, last, "payload.info.last_token_usage", &LAST_KEYS, out);
        let total = checked(stamp.at, total, "payload.info.total_token_usage", &TOTAL_KEYS, out);
        let Some(total) = total.or(last).map(lanes) else { return out.skip(stamp.at, "no_usage") };
        let stated = last.and_then(stated_total);
        let last = last.map_or_else(|| self.total.rise_to(total), lanes);

        let is_cut = std::mem::take(&mut self.may_be_cut) && total.minus(last).total() > Some(0);
        if is_cut && stamp.is_own() {
            out.not_recorded(stamp.at, "the calls that Codex's migration cut from a subagent");
        }

        let replied = !self.replies.is_empty() || self.reply_followed_count;
        let step = self.total.advance(total, last, replied || self.recorded.is_some());
        if let Advance::None(reason) = step {
            return out.skip(stamp.at, reason);
        }
        let reported = std::mem::take(&mut self.reported);
        if self.recorded.take().is_some_and(|recorded| recorded == last || !replied) {
            return out.skip(stamp.at, skip_reason::ECHO);
        }
        let key = keys.step(None, || fingerprint(total).with(fingerprint(last)));
        if step == Advance::MissedCall && reported == 0 {
            // Every reply but the last has lost its count, and at least one call has.
            for index in 1..self.replies.len().max(2) as u64 {
                let what = "a model call that only the running total shows";
                stamp.uncounted_call(key.nth(index), what, out);
            }
        }
        // Older exports give this call the time of the reply before it.
        if self.reply_followed_count && !self.may_be_copy {
            stamp.replace_exported(Kind::ModelResponse, key, out);
        }
        let precedes_reply = self.replies.is_empty();
        self.counted = Some(last);
        let stated = if let Advance::LesserCall(rise) = step { Some(rise) } else { stated };
        self.hold(stamp, key, ModelResponse::new(last).stated_total(stated), out);
        if precedes_reply {
            self.stage = Stage::CountedReply;
        }
    }

    /// Marks the call that wrote the summary, or reports that there is none.
    pub fn compacted(
        &mut self,
        stamp: Stamp,
        key: Key,
        compacted: &Compacted<'_>,
        out: &mut Sink<'_>,
    ) {
        let local = compacted.message.as_ref().is_some_and(|summary| !summary.is_empty());
        let replied_late = self.reply_followed_count;
        let summary_call =
            self.held.as_mut().filter(|held| match &compacted.compaction_response_id {
                Some(id) => held.response.response_id.as_deref() == Some(id),
                None => local || !(held.replied || replied_late),
            });
        match summary_call {
            Some(held) => held.response.purpose = Some(Purpose::Compaction),
            None => stamp.uncounted_call(key, "the usage of a compaction call", out),
        }
        self.release(out);
        self.stage = Stage::NewReply;
    }

    /// Ends a turn, after which no usage can arrive for its replies.
    pub fn settle(&mut self, out: &mut Sink<'_>) {
        self.release(out);
        self.reported += self.replies.len();
        for (stamp, key) in self.replies.drain(..) {
            stamp.uncounted_call(key, "the usage of a model call", out);
        }
        self.stage = Stage::NewReply;
        self.reply_followed_count = false;
    }

    /// Emits the last call.
    pub fn release(&mut self, out: &mut Sink<'_>) {
        if let Some(HeldCall { stamp, key, response, .. }) = self.held.take() {
            stamp.emit(key, response, None, out);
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
        let reply = self.replies.first().map(|(stamp, _)| *stamp);
        self.replies.clear();
        self.stage = Stage::NewReply;
        self.reply_followed_count = false;
        // A `token_count` may be written only after the tools have run.
        stamp.time = reply.and_then(|reply| reply.time).or(stamp.time);
        response.model = response.model.or_else(|| self.model.clone());
        response.context_window = self.context_window;
        response.provider.clone_from(&self.provider);
        response.service_tier.clone_from(&self.service_tier);
        self.held = Some(HeldCall { stamp, key, response, replied: reply.is_some() });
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
        Some(tokens) => {
            out.check_usage_if_incomplete(at, tokens.raw, keys, &counts(lanes(*tokens)))
        }
    }
    tokens.map(|tokens| tokens.value)
}

pub(crate) fn lanes(tokens: Tokens) -> Usage {
    Usage::new()
        .cache_read(tokens.cached_input_tokens)
        .cache_creation(tokens.cache_write_input_tokens)
        .input_with_cache(tokens.input_tokens)
        .output(tokens.output_tokens)
        .reasoning(tokens.reasoning_output_tokens)
}

fn stated_total(tokens: Tokens) -> Option<u64> {
    tokens.total_tokens.filter(|&total| total > 0)
}

fn counts(usage: Usage) -> [Option<u64>; 5] {
    [usage.input, usage.cache_read, usage.cache_creation, usage.output, usage.reasoning]
}

/// A newer release that copies an older one's count writes 0 for the lanes that it lacked.
fn fingerprint(usage: Usage) -> Key {
    counts(usage).into_iter().fold(Key::new("usage"), |key, count| key.nth(count.unwrap_or(0)))
}
