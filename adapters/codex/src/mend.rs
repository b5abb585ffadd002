//! Takes back what harnesslens 0.1.0 exported and this reading shows to be wrong.
//!
//! Nothing here affects events or figures.

use std::path::Path;

use harnesslens_adapter_api::event::{Body, Kind};
use harnesslens_adapter_api::{Emitter, Record, Sink, Source, Timestamp};

use crate::key_chain::KeyChain;
use crate::name::Name;
use crate::record::native_type;

/// How many parents 0.1.0 followed to find a subagent's session, even round a cycle.
pub(crate) const FORMER_MAX_NESTING: usize = 64;

/// Names the sessions that 0.1.0 took the current agent to be in.
pub(crate) fn owner(source: &Source, agent: Option<&str>, out: &mut Sink<'_>) {
    if let Some(session) = &source.part {
        out.formerly(session, agent);
    }
    // Without a `session_meta`, 0.1.0 took the last id in a file's name for the thread's.
    if out.wants().retractions
        && let Some(rollout) = Name::parse(&source.path).and_then(|name| name.rollout)
    {
        out.formerly(&rollout, None);
    }
}

/// Retracts an event that is part of an imported turn, or the echo of another event.
#[cold]
pub(crate) fn surplus(emitter: Emitter<'_>, body: &Body<'_>, out: &mut Sink<'_>) {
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
    emitter.retract(kind, out);
}

/// Retracts the `unknown` event that 0.1.0 made of `record`. `keys` must be in the state that
/// 0.1.0 had there.
pub(crate) fn unknown(record: Record<'_>, keys: &mut KeyChain, out: &mut Sink<'_>) {
    if out.wants().retractions {
        let time = record.find_str(&["timestamp"]).and_then(|time| Timestamp::parse(&time));
        out.retract(Kind::Unknown, keys.aside(None, &native_type(record)), time);
    }
}

/// The keys that 0.1.0 used in a rollout without envelopes, where every record was unknown to it.
pub(crate) fn bare_keys(file: &Path) -> KeyChain {
    match Name::parse(file) {
        Some(name) => KeyChain::new(&name.thread),
        None => KeyChain::new(&file.file_stem().unwrap_or_default().to_string_lossy()),
    }
}

/// Retracts the keys that 0.1.0 gave to the record at `time`. It began the key chain of a migrated
/// fork at the parent, so copies of older threads got keys of their own.
pub(crate) fn rekeyed(keys: &mut KeyChain, time: Option<Timestamp>, out: &mut Sink<'_>) {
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
    for key in keys.take_former_keys() {
        for kind in KINDS {
            out.retract(kind, key, time);
        }
    }
}
