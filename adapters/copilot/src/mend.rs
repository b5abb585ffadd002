//! Tells exports which of their stored rows are wrong.

use harnesslens_adapter_api::Sink;
use harnesslens_adapter_api::event::Kind;

use crate::stamp::Stamp;
use crate::store::Row;

/// A record whose call another record gives. An export may have been made between the two, or by
/// a release that counted both.
pub(crate) fn repeated_call(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::ModelResponse, stamp.key, stamp.time);
}

/// A row of the store, which may have been exported as a call of its own.
pub(crate) fn matched_row(row: &Row, out: &mut Sink<'_>) {
    out.retract(Kind::ModelResponse, row.key, row.time());
}

/// A call whose cache writes may be stored as input.
pub(crate) fn corrected_call(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::ModelResponse, stamp.key, stamp.time);
}

/// A shutdown's report, which may be stored with tokens that are now known by call.
pub(crate) fn lowered_report(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::UsageReport, stamp.key, stamp.time);
}

/// A record of a tool call that an earlier record gave.
pub(crate) fn repeated_tool_call(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::ToolCall, stamp.key, stamp.time);
}

/// A record of a type that may be stored as unknown.
pub(crate) fn internal_record(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::Unknown, stamp.key, stamp.time);
}

/// The start of a session, which may be stored with the release `unknown`.
pub(crate) fn unknown_release(stamp: Stamp, out: &mut Sink<'_>) {
    out.retract(Kind::SessionMeta, stamp.key, stamp.time);
}
