//! Keys that a fork's copies share with their originals.
//!
//! A fork gives every message and part a new id, and its source may be deleted. What it keeps is
//! the time at which each message was created, the order of its parts, and their JSON. Sessions
//! that run side by side can create messages in the same millisecond, so each key adds something
//! else that its record keeps.

use harnesslens_adapter_api::{Key, Text, Timestamp, Usage};

/// Gives out the keys of one session's messages, in order.
pub struct MessageKeys {
    scope: Key,
    last: Option<(Timestamp, u64)>,
}

impl MessageKeys {
    /// Subagents are started together, often with one task, so each needs a `scope` of its own.
    pub fn new(scope: Key) -> Self {
        Self { scope, last: None }
    }

    pub fn for_message(&mut self, message_id: &str, created: Option<Timestamp>) -> MessageKey {
        let Some(created) = created else { return MessageKey(Key::new(message_id)) };
        let tie = self.last.filter(|&(last, _)| last == created).map_or(0, |(_, tie)| tie + 1);
        self.last = Some((created, tie));
        MessageKey(with_time(self.scope, Some(created)).nth(tie))
    }

    /// For a notice, which must not change the key of a message in the same millisecond. `seq` is
    /// its place in the session.
    pub fn for_notice(
        &self,
        message_id: &str,
        created: Option<Timestamp>,
        seq: Option<i64>,
    ) -> MessageKey {
        match seq.filter(|_| created.is_some()) {
            Some(seq) => {
                MessageKey(with_time(self.scope, created).and("notice").nth(seq.cast_unsigned()))
            }
            None => MessageKey(with_time(Key::new(message_id), created)),
        }
    }
}

/// What tells a part from that of another session's message in the same millisecond.
#[derive(Clone, Copy)]
pub enum Mark<'a> {
    /// The id of a tool call.
    Call(&'a str),
    /// When it began to arrive.
    Start(Option<Timestamp>),
    /// The key of the prompt before it, for a part that has neither.
    After(Key),
}

impl Mark<'_> {
    fn narrow(self, key: Key) -> Key {
        match self {
            Self::Call(call_id) => key.and(call_id),
            Self::Start(time) => with_time(key, time),
            Self::After(prompt) => key.with(prompt),
        }
    }
}

/// What the keys of one message have in common.
#[derive(Clone, Copy)]
pub struct MessageKey(Key);

impl MessageKey {
    pub fn message(self) -> Key {
        self.0
    }

    pub fn prompt(self, text: Option<&Text<'_>>) -> Key {
        self.0.nth(checksum(&text.map(Text::decode).unwrap_or_default()))
    }

    pub fn part(self, index: usize, mark: Mark<'_>) -> Key {
        mark.narrow(self.0.nth(index as u64))
    }

    /// A model call. `opening` marks the first thing that the model produced.
    pub fn call(self, step: usize, opening: Mark<'_>) -> Key {
        opening.narrow(self.0.nth(step as u64))
    }

    /// A model call that produced nothing, so that only its usage tells it apart. Other calls' keys
    /// leave the usage out, since it arrives later and would change the key of a running call.
    pub fn empty_call(self, step: usize, usage: Usage) -> Key {
        let lanes = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
        let mut key = self.0.nth(step as u64);
        for lane in lanes {
            key = key.nth(lane.unwrap_or(0));
        }
        key
    }
}

/// What a copy of a subagent keeps of it: its title, and the time of its first message.
pub fn subagent(title: &str, opening: Option<Timestamp>) -> Key {
    with_time(Key::new("subagent"), opening).nth(checksum(title))
}

/// Only sixteen bits, so that an exported id cannot confirm a guess at the text.
fn checksum(text: &str) -> u64 {
    let mut checksum = 0_u16;
    for byte in text.bytes() {
        checksum = checksum.wrapping_mul(31).wrapping_add(byte.into());
    }
    checksum.into()
}

fn with_time(key: Key, time: Option<Timestamp>) -> Key {
    key.nth(time.map_or(0, |time| time.millis().cast_unsigned()))
}
