//! Tells apart the calls that share a `message.id`.
//!
//! Anthropic's ids are unique, but a relay may give every reply the same one, or count from 1 in
//! every run. Such a call is keyed by the `uuid` of its first row, which its copies keep too.

use harnesslens_adapter_api::{Key, Usage};

use crate::record::{Message, Row};

/// A number with this many digits is a time or is random, and no counter.
const LONG_NUMBER: usize = 10;
/// A string with this many letters is random, and no word.
const LONG_WORD: usize = 20;

/// Whether `id` is more than a word or a counter, as `relay`, `msg_1` and `chatcmpl-7` are.
pub(crate) fn looks_unique(id: &str, has_request_id: bool) -> bool {
    // Anthropic's own API sends the two together.
    if has_request_id && id.starts_with("msg_") {
        return true;
    }
    let serial = id.split_once(['_', '-']).map_or(id, |(_prefix, serial)| serial);
    let serial = serial.trim_start_matches('0');
    let digits = serial.bytes().filter(u8::is_ascii_digit).count();
    let letters = serial.bytes().filter(u8::is_ascii_alphabetic).count();
    (digits > 0 && letters > 0) || digits >= LONG_NUMBER || letters >= LONG_WORD
}

/// Whether both have a prompt of the same size in each lane.
pub(crate) fn same_prompt(one: Usage, other: Usage) -> bool {
    prompt_lanes(one) == prompt_lanes(other)
}

fn prompt_lanes(usage: Usage) -> [u64; 3] {
    [usage.input, usage.cache_read, usage.cache_creation].map(Option::unwrap_or_default)
}

/// How many `user` rows an agent has had.
#[derive(Clone, Copy, Default)]
pub(crate) struct Turns {
    pub all: u64,
    /// Those that cannot stand between the rows of one reply, as a tool's result can.
    pub prompts: u64,
}

/// What a row shows of the call that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct CallSigns {
    turns: Turns,
    usage: Usage,
    request: Option<Key>,
    block_index: Option<u64>,
    has_ended: bool,
    awaits_tools: bool,
    ends_turn: bool,
}

impl CallSigns {
    pub(crate) fn new(row: &Row<'_>, message: &Message<'_>, usage: Usage, turns: Turns) -> Self {
        Self {
            turns,
            usage,
            request: row.request_id.as_deref().map(Key::new),
            block_index: row.api_block_index,
            has_ended: message.stop_reason.is_some(),
            awaits_tools: message.stop_reason.as_deref() == Some("tool_use"),
            ends_turn: message.stop_reason.as_deref() == Some("end_turn"),
        }
    }

    fn has_prompt_tokens(&self) -> bool {
        self.usage.prompt().is_some_and(|tokens| tokens > 0)
    }

    /// Whether this row, which has another id than the `last`, still seems to be of the same call.
    /// Without request ids the signs are weak, and count only in a drift scan.
    pub(crate) fn repeat(&self, last: &Self, is_scan: bool) -> bool {
        let is_same_request = match (self.request, last.request) {
            (None, None) => {
                let is_open = !last.has_ended || last.awaits_tools || self.block_index > Some(0);
                is_scan && is_open && self.turns.all == last.turns.all
            }
            (this, last) => this == last,
        };
        is_same_request
            && !(last.awaits_tools && self.ends_turn)
            && self.turns.prompts == last.turns.prompts
            && self.has_prompt_tokens()
            && same_prompt(self.usage, last.usage)
    }

    /// Whether this row begins another call than the `last` row with its id.
    ///
    /// Counts alone do not tell: they grow within a reply that uses a server's tools, and some
    /// gateways give them only at the end.
    pub(crate) fn begin_call_after(&self, last: &Self, id_is_unique: bool) -> bool {
        let is_answered = self.turns.all > last.turns.all;
        let both_ended = last.has_ended && self.has_ended;
        let same_request = self.request.zip(last.request).map(|(this, last)| this == last);
        let other_prompt = self.has_prompt_tokens()
            && last.has_prompt_tokens()
            && !same_prompt(self.usage, last.usage);

        let is_next_turn = if other_prompt {
            is_answered && (last.has_ended || same_request != Some(true))
        } else {
            is_answered && both_ended && !self.has_prompt_tokens() && !last.has_prompt_tokens()
        };
        let is_prompted = self.turns.prompts > last.turns.prompts;
        // These hold even if a relay gives every call the same counts.
        let follows_end = same_request.is_none()
            && ((is_prompted && last.has_ended)
                || (is_answered && last.awaits_tools && self.ends_turn));
        if is_next_turn || follows_end {
            return true;
        }
        if id_is_unique {
            return false;
        }
        is_prompted
            || same_request == Some(false)
            || self.block_index.zip(last.block_index).is_some_and(|(this, last)| this < last)
            || (is_answered && self.block_index == Some(0))
            || (other_prompt && last.has_ended)
            || (is_answered && both_ended && self.usage.output != last.usage.output)
    }
}
