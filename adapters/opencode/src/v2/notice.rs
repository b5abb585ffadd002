//! Messages that are neither prompts nor model calls.

use harnesslens_adapter_api::event::{Body, Status, System, ToolKind};
use harnesslens_adapter_api::{Sink, json};

use super::Turn;
use crate::session::Session;

/// Emits `body` with the message's text, if it has any.
pub fn text<'a>(turn: &'a Turn<'_>, body: impl Into<Body<'a>>, out: &mut Sink<'_>) {
    let event = turn.moment.event(turn.moment.stamp.message(), body);
    turn.message.emit(event.text(turn.message.value.text.as_ref()), out);
}

/// A command that the user ran.
pub fn command(turn: &Turn<'_>, out: &mut Sink<'_>) {
    let message = &turn.message.value;
    let exit_code = message.exit.and_then(|exit| json::parse::<i64>(exit.as_str()).ok());
    let status = match (message.status.as_deref(), exit_code) {
        (Some("running"), _) => None,
        (Some("timeout" | "killed"), _) => Some(Status::Failed),
        (_, Some(0)) => Some(Status::Ok),
        (_, Some(_)) => Some(Status::Failed),
        (_, None) => Some(Status::Unobserved),
    };
    let action = System::new("user_tool")
        .tool_kind(Some(ToolKind::Execute))
        .command(message.command.as_ref())
        .status(status)
        .exit_code(exit_code);
    let output = message.output.as_ref().and_then(|output| output.output.as_ref());
    turn.message.emit(turn.moment.event(turn.moment.stamp.message(), action).text(output), out);
}

/// A move to another folder. The session's row names only the latest.
pub fn relocation(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    text(turn, System::new(turn.row.type_name), out);
    if turn.moment.is_copy {
        return;
    }
    let message = &turn.message.value;
    let from =
        message.previous.and_then(|raw| json::find_str(raw.as_str(), &["location", "directory"]));
    let to = message.location.as_ref().and_then(|location| location.directory.as_deref());
    for directory in from.as_deref().into_iter().chain(to) {
        session.work_in(directory, turn.moment.created, &turn.message, out);
    }
}
