//! Takes back what harnesslens 0.1.0 exported and this reading shows to be wrong.
//!
//! Nothing here affects events or figures.

use std::path::Path;

use harnesslens_adapter_api::event::{Body, Kind};
use harnesslens_adapter_api::{Key, Record, Sink, Source, Timestamp};

use crate::name::Name;
use crate::record::native_type;
use crate::stamp::Stamp;
use crate::trail::Trail;

/// How many parents it followed to find a subagent's session, even round a cycle.
pub(crate) const FORMER_MAX_NESTING: usize = 64;

/// Names the sessions that it took the current agent to be in.
pub(crate) fn owner(source: &Source, agent: Option<&str>, out: &mut Sink<'_>) {
    if let Some(session) = &source.part {
        out.formerly(session, agent);
    }
    // Without a `session_meta`, it took the last id in a file's name for the thread's.
    if out.wants().retractions
        && let Some(rollout) = Name::of(&source.path).and_then(|name| name.rollout)
    {
        out.formerly(&rollout, None);
    }
}

/// It exported this event, which is part of an imported turn or the echo of another event.
#[cold]
pub(crate) fn surplus(body: &Body<'_>, key: Key, time: Option<Timestamp>, out: &mut Sink<'_>) {
    let kind = match body {
        Body::UserMessage(_) => Kind::UserMessage,
        Body::AssistantMessage(_) => Kind::AssistantMessage,
        Body::Thinking(_) => Kind::Thinking,
        Body::ModelResponse(_) => Kind::ModelResponse,
        Body::ToolCall(_) => Kind::ToolCall,
        Body::ToolResult(_) => Kind::ToolResult,
        Body::Compaction(_) => Kind::Compaction,
        _ => Kind::System,
    };
    out.retract(kind, key, time);
}

/// It exported `record` as unknown. `trail` is in the state in which its own was.
pub(crate) fn unknown(record: Record<'_>, trail: &mut Trail, out: &mut Sink<'_>) {
    if out.wants().retractions {
        let time = record.find_str(&["timestamp"]).and_then(|time| Timestamp::parse(&time));
        out.retract(Kind::Unknown, trail.aside(None, &native_type(record)), time);
    }
}

/// Its trail in a rollout without envelopes, where it knew no record.
pub(crate) fn bare_trail(file: &Path) -> Trail {
    match Name::of(file) {
        Some(name) => Trail::new(&name.thread),
        None => Trail::new(&file.file_stem().unwrap_or_default().to_string_lossy()),
    }
}

/// The event with this key is right, and replaces the values that it exported.
pub(crate) fn replace(kind: Kind, key: Key, stamp: Stamp, out: &mut Sink<'_>) {
    if stamp.is_own() {
        out.retract(kind, key, stamp.time);
    }
}

/// It began the trail of a migrated fork at the parent, so that copies of older threads got keys
/// of their own. This takes back those that the record at `time` had.
pub(crate) fn rekeyed(trail: &mut Trail, time: Option<Timestamp>, out: &mut Sink<'_>) {
    const KINDS: [Kind; 8] = [
        Kind::UserMessage,
        Kind::AssistantMessage,
        Kind::Thinking,
        Kind::ModelResponse,
        Kind::ToolCall,
        Kind::ToolResult,
        Kind::Compaction,
        Kind::System,
    ];
    for key in trail.take_former_keys() {
        for kind in KINDS {
            out.retract(kind, key, time);
        }
    }
}
