//! Messages in the user's role: prompts, and what the harness sends in the user's name.

use harnesslens_adapter_api::event::{Body, Compaction, Origin, System, UserMessage};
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
        let emitter = turn.context.emitter(parsed).key(*key);
        let body: Body<'_> = match &*part.kind {
            "text" | "subtask" if is_authored(part) => {
                emitter.skip("joined", out);
                continue;
            }
            "text" if part.ignored == Some(true) => System::new("ignored_text").into(),
            "text" if authored => System::new("synthetic_text").into(),
            "text" => UserMessage::new(Origin::Harness).into(),
            "file" | "agent" => System::new(&part.kind).into(),
            "compaction" => {
                session.awaits_summary = true;
                let trigger = part.auto.map(|auto| if auto { "auto" } else { "manual" });
                Compaction::new().trigger(trigger).into()
            }
            kind => {
                emitter.unknown(kind, out);
                continue;
            }
        };
        emitter.emit(body, part.text.as_ref().map(Text::from), out);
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
    let emitter = match first {
        Some(part) => turn.context.emitter(part),
        None => turn.context.emitter(&turn.message),
    };
    let key = turn.context.message_key.prompt(text.as_ref());
    emitter.key(key).emit(UserMessage::new(origin), text, out);
}
