//! Messages in the user's role: prompts, and what the harness sends in the user's name.

use harnesslens_adapter_api::event::{Compaction, Origin, System, UserMessage};
use harnesslens_adapter_api::{Sink, Text};

use super::Turn;
use super::record::Part;
use crate::session::Session;

pub fn read(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    out.skip(turn.message.at, "envelope");
    let authored = turn.parts.iter().any(|(_, part)| is_authored(&part.value));
    if authored {
        prompt(turn, session.prompter(), out);
    }
    for (key, parsed) in &turn.parts {
        let part = &parsed.value;
        let event = match &*part.kind {
            "text" | "subtask" if is_authored(part) => {
                out.skip(parsed.at, "joined");
                continue;
            }
            "text" if part.ignored == Some(true) => {
                turn.moment.event(*key, System::new("ignored_text"))
            }
            "text" if authored => turn.moment.event(*key, System::new("synthetic_text")),
            "text" => turn.moment.event(*key, UserMessage::new(Origin::Harness)),
            "file" | "agent" => turn.moment.event(*key, System::new(&part.kind)),
            "compaction" => {
                session.awaits_summary = true;
                let trigger = part.auto.map(|auto| if auto { "auto" } else { "manual" });
                turn.moment.event(*key, Compaction::new().trigger(trigger))
            }
            kind => {
                out.unknown(parsed.at, *key, turn.moment.created, kind);
                continue;
            }
        };
        parsed.emit(event.text(part.text.as_ref()), out);
    }
}

/// Whether the sender wrote or attached `part`, as opposed to the harness adding it.
fn is_authored(part: &Part<'_>) -> bool {
    matches!(&*part.kind, "text" | "subtask" | "file" | "agent")
        && part.synthetic != Some(true)
        && part.ignored != Some(true)
}

/// One event for the whole message, booked to its first text.
fn prompt(turn: &Turn<'_>, origin: Origin, out: &mut Sink<'_>) {
    let authored = turn.parts.iter().map(|(_, part)| part).filter(|part| is_authored(&part.value));
    let mut texts = authored
        .filter_map(|part| Some((part, part.value.text.as_ref().or(part.value.prompt.as_ref())?)))
        .peekable();
    let first = texts.peek().map(|&(part, _)| part);
    let text = Text::join(texts.map(|(_, text)| text.into()));
    let event = turn
        .moment
        .event(turn.moment.stamp.prompt(text.as_ref()), UserMessage::new(origin))
        .text(text);
    match first {
        Some(part) => part.emit(event, out),
        None => turn.message.emit(event, out),
    }
}
