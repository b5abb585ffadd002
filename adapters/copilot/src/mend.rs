//! Tells exports which of their stored rows are wrong.

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::{Emitter, Key, Sink, Timestamp};

/// A record whose call another record gives. An export may have been made between the two, or by
/// a release that counted both.
pub(crate) fn repeated_call(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::ModelResponse, out);
}

/// A row of the store, which may have been exported as a call of its own.
pub(crate) fn matched_row(key: Key, time: Option<Timestamp>, out: &mut Sink<'_>) {
    out.retract(Kind::ModelResponse, key, time);
}

/// A call whose cache writes may be stored as input.
pub(crate) fn corrected_call(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::ModelResponse, out);
}

/// A shutdown's report, which may be stored with tokens that are now known by call.
pub(crate) fn lowered_report(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::UsageReport, out);
}

/// A record of a tool call that an earlier record gave.
pub(crate) fn repeated_tool_call(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::ToolCall, out);
}

/// A record of a type that may be stored as unknown.
pub(crate) fn internal_record(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::Unknown, out);
}

/// The start of a session, which may be stored with the release `unknown`.
pub(crate) fn unknown_release(emitter: Emitter<'_>, out: &mut Sink<'_>) {
    emitter.retract(Kind::SessionMeta, out);
}
