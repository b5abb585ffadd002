//! Checks that a side file which holds a source's tokens cannot go missing unnoticed.

use std::fs;
use std::path::Path;

use super::answer::{Answer, Decoded};
use super::suite::failed;
use crate::event::Body;
use crate::wire::Endpoint;
use crate::{Source, Wants};

/// Whether `source`, which is in a copy of the home, loses all its tokens without `side_file` and
/// reports nothing.
pub(super) fn is_silent(
    adapter: &mut dyn Endpoint,
    source: &Source,
    side_file: &Path,
) -> Result<bool, String> {
    let aside = side_file.with_added_extension("absent");
    if fs::rename(side_file, &aside).is_err() {
        return Ok(false);
    }
    let answer = Answer::read(adapter, source, Wants::default());
    fs::rename(aside, side_file).map_err(|error| format!("a copy could not be moved: {error}"))?;
    let answer = answer.map_err(failed("read"))?;
    let read = answer.decode();
    let is_reported = !read.problems.is_empty()
        || read.tallies.iter().any(|tally| tally.reason.as_deref() == Some("vanished"));
    Ok(!is_reported
        && !has_tokens(&read)
        && read.events.iter().any(|seen| is_reply(&seen.event.body)))
}

pub(super) fn has_tokens(read: &Decoded<'_>) -> bool {
    read.events.iter().any(|seen| match &seen.event.body {
        Body::ModelResponse(call) => call.usage.total() > Some(0),
        Body::UsageReport(report) => report.usage.total() > Some(0),
        _ => false,
    })
}

fn is_reply(body: &Body<'_>) -> bool {
    matches!(body, Body::ModelResponse(_) | Body::AssistantMessage(_) | Body::ToolCall(_))
}
