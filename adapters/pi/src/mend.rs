//! Tells exports which of their stored rows are wrong.
//!
//! Earlier releases read a subagent's file as a session, and counted the parent's account of that
//! subagent as well.

use harnesslens_adapter_api::event::{Body, Kind};
use harnesslens_adapter_api::{Emitter, Sink};

/// The current subagent may be stored as the session `id`.
pub fn former_session(id: &str, out: &mut Sink<'_>) {
    out.formerly(id, None);
}

/// The parent's account of the current subagent may be stored under another agent's id.
pub fn former_agent(session_id: &str, agent_id: &str, out: &mut Sink<'_>) {
    out.formerly(session_id, Some(agent_id));
}

/// A subagent's facts may be stored as those of a session, or of a fork.
pub fn changed_meta(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::SessionMeta, out);
}

/// A report may be stored with tokens that are now known by call.
pub fn lowered_report(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::UsageReport, out);
}

/// An event of a message in the parent's result, which the subagent's own file has too.
pub fn superseded(emitter: Emitter<'_>, body: &Body<'_>, out: &mut Sink<'_>) {
    let kind = match body {
        Body::SessionMeta(_) => Kind::SessionMeta,
        Body::UserMessage(_) => Kind::UserMessage,
        Body::AssistantMessage(_) => Kind::AssistantMessage,
        Body::Thinking(_) => Kind::Thinking,
        Body::ModelResponse(_) => Kind::ModelResponse,
        Body::UsageReport(_) => Kind::UsageReport,
        Body::ToolCall(_) => Kind::ToolCall,
        Body::ToolResult(_) => Kind::ToolResult,
        _ => Kind::System,
    };
    emitter.retract(kind, out);
}
