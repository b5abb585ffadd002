//! Messages that are neither prompts nor model calls.

use harnesslens_adapter_api::event::{Body, Status, System, ToolKind};
use harnesslens_adapter_api::{Sink, Text};

use super::Turn;
use crate::session::Session;

/// Emits `body` with the message's text, if it has any.
pub fn text<'a>(turn: &'a Turn<'_>, body: impl Into<Body<'a>>, out: &mut Sink<'_>) {
    turn.emitter().emit(body, turn.message.value.text.as_ref().map(Text::from), out);
}

/// A command that the user ran.
pub fn command(turn: &Turn<'_>, out: &mut Sink<'_>) {
    let message = &turn.message.value;
    let exit_code = message.exit.and_then(|exit| exit.parse::<i64>().ok());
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
    turn.emitter().emit(action, output.map(Text::from), out);
}

/// A move to another folder. The session's row names only the latest.
pub fn relocation(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    text(turn, System::new(turn.row.type_name), out);
    if turn.context.is_copy {
        return;
    }
    let message = &turn.message.value;
    let from = message.previous.and_then(|raw| raw.get_str(&["location", "directory"]));
    let to = message.location.as_ref().and_then(|location| location.directory.as_deref());
    for directory in from.as_deref().into_iter().chain(to) {
        session.announce_directory(directory, turn.context.created, &turn.message, out);
    }
}
