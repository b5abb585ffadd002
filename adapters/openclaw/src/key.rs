//! Keys that every copy of an entry has.
//!
//! A fork copies entries unchanged. But to shorten an old tool result, OpenClaw appends that entry
//! and all later ones again, with new ids and times. What it keeps is the message inside each.

use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{Key, Text, Timestamp};
use harnesslens_pi::format::Message;

/// For an entry that has nothing better. Its id has only 32 bits in early releases.
pub fn entry(session: &str, id: Option<&str>, time: Option<Timestamp>, position: u64) -> Key {
    match id.zip(time) {
        Some((id, time)) => with_time(id, time),
        None => Key::new(session).nth(position),
    }
}

/// The message's own time, with whatever tells it from another of the same millisecond.
pub fn message(message: &Message<'_>, entry: Raw<'_>) -> Option<Key> {
    let key = with_time(&message.role, message.timestamp?);
    if let Some(id) = message.response_id.as_deref().or(message.tool_call_id.as_deref()) {
        return Some(key.and(id));
    }
    if let Some(id) = entry.get_str(&["message", "idempotencyKey"]) {
        return Some(key.and(&id));
    }
    if let Some((_, id)) = call_ids(message).next() {
        return Some(key.and(id));
    }
    let text = match &message.content {
        Some(TextOr::Text(text)) => Some(text),
        Some(TextOr::Other(blocks)) => blocks.iter().find_map(|block| block.text.as_ref()),
        None => None,
    };
    Some(key.with(digest(text)))
}

pub fn compaction(entry: Raw<'_>, summary: Option<&Text<'_>>, tokens_before: Option<u64>) -> Key {
    match entry.get_str(&["__openclaw", "itemId"]) {
        Some(id) => Key::new(&id),
        None => digest(summary).nth(tokens_before.unwrap_or(0)),
    }
}

/// The ids of the tool calls in a reply, each with its position in the content.
pub fn call_ids<'a>(message: &'a Message<'_>) -> impl Iterator<Item = (u64, &'a str)> {
    let blocks = match &message.content {
        Some(TextOr::Other(blocks)) => &blocks[..],
        _ => &[],
    };
    (0..).zip(blocks).filter_map(|(index, block)| Some((index, block.id.as_deref()?)))
}

/// It keeps only sixteen bits, so that an exported id cannot confirm a guess at the text.
fn digest(text: Option<&Text<'_>>) -> Key {
    let whole = Key::new(&text.map(Text::decode).unwrap_or_default());
    Key::new(&whole.to_string()[..4])
}

fn with_time(name: &str, time: Timestamp) -> Key {
    Key::new(name).nth(time.millis().cast_unsigned())
}
