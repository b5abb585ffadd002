//! Keys that a fork's copies share with their originals.
//!
//! A fork gives every message and part a new id, and does not name its source. What it keeps is
//! the time at which each message was created, the order of its parts, and their JSON. Sessions
//! that run side by side can create messages in the same millisecond, so each key adds something
//! else that its record keeps.

use harnesslens_adapter_api::{Key, Text, Timestamp, Usage};

use crate::record::Part;

/// Gives out the keys of one session's messages, in order.
pub struct Stamper {
    scope: Key,
    last: Option<(Timestamp, u64)>,
}

impl Stamper {
    /// Subagents are started together, often with one task, and a fork does not copy them. Their
    /// keys therefore hold their own id.
    pub fn new(agent_id: Option<&str>) -> Self {
        Self { scope: Key::new(agent_id.unwrap_or_default()), last: None }
    }

    pub fn stamp(&mut self, message_id: &str, created: Option<Timestamp>) -> Stamp {
        let Some(created) = created else { return Stamp(Key::new(message_id)) };
        let tie = self.last.filter(|&(last, _)| last == created).map_or(0, |(_, tie)| tie + 1);
        self.last = Some((created, tie));
        Stamp(with_time(self.scope, Some(created)).nth(tie))
    }
}

/// What the keys of one message have in common.
#[derive(Clone, Copy)]
pub struct Stamp(Key);

impl Stamp {
    pub fn message(self) -> Key {
        self.0
    }

    /// The text adds only sixteen bits, so that an exported id cannot confirm a guess at it.
    pub fn prompt(self, text: Option<&Text<'_>>) -> Key {
        let mix = |sum: u16, byte: u8| sum.wrapping_mul(31).wrapping_add(byte.into());
        self.0.nth(text.map_or(0, |text| text.decode().bytes().fold(0, mix)).into())
    }

    pub fn part(self, index: usize, part: &Part<'_>) -> Key {
        marked(self.0.nth(index as u64), part)
    }

    /// A model call. `opening` is the first thing that the model produced. The usage arrives
    /// later and would change a running call's key, so it serves only where there is no opening.
    pub fn call(self, step: usize, usage: Usage, opening: Option<&Part<'_>>) -> Key {
        let key = self.0.nth(step as u64);
        let lanes = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
        match opening {
            Some(part) => marked(key, part),
            None => lanes.iter().fold(key, |key, lane| key.nth(lane.unwrap_or(0))),
        }
    }
}

/// A tool's start is left out, because it is only set once the tool runs.
fn marked(key: Key, part: &Part<'_>) -> Key {
    match &part.call_id {
        Some(call_id) => key.and(call_id),
        None => with_time(key, part.start()),
    }
}

fn with_time(key: Key, time: Option<Timestamp>) -> Key {
    key.nth(time.map_or(0, |time| time.millis().cast_unsigned()))
}
