//! Version 1's messages, whose content is in parts. Rows and files hold the same JSON.

mod prompt;
mod record;
mod reply;

use harnesslens_adapter_api::{Key, Sink, Timestamp, json};
use harnesslens_adapter_sqlite::{Document, Parsed};

pub use self::record::Message;
use self::record::Part;
use crate::dialect::Dialect;
use crate::session::{MessageContext, Session, skip_orphan};

/// One message with its parts.
struct Turn<'a> {
    id: &'a str,
    message: Parsed<'a, Message<'a>>,
    /// Each with its key.
    parts: Vec<(Key, Parsed<'a, Part<'a>>)>,
    context: MessageContext,
    dialect: &'static Dialect,
}

/// Reads one message. `created` is its time as the store has it, if it does.
pub fn read(
    id: &str,
    created: Option<Timestamp>,
    message: &Document<'_>,
    parts: &[Document<'_>],
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) {
    let Some(turn) = turn(id, created, message, parts, session, out) else {
        return session.remainder.forget();
    };
    let message = &turn.message.value;
    let context = &turn.context;
    let cwd = message.path.as_ref().and_then(|place| place.cwd.as_deref());
    if let Some(cwd) = cwd.filter(|_| !context.is_copy) {
        session.announce_directory(cwd, context.created, &turn.message, out);
    }
    match &*message.role {
        "user" => prompt::read(&turn, session, out),
        "assistant" => reply::read(&turn, session, out),
        role => {
            context.emitter(&turn.message).unknown(role, out);
            for (_, part) in &turn.parts {
                out.skip(part.at, "unknown-role");
            }
        }
    }
}

fn turn<'a>(
    id: &'a str,
    created: Option<Timestamp>,
    message: &'a Document<'_>,
    parts: &'a [Document<'_>],
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) -> Option<Turn<'a>> {
    let parsed = message.parse::<Message<'a>>(out);
    let Some(message) = parsed.or_else(|| placeholder(message, created, parts)) else {
        for part in parts {
            skip_orphan(part.at, out);
        }
        return None;
    };
    let created = message.value.time.and_then(|time| time.created).or(created);
    if created.is_none() {
        out.missing(message.at, "time.created");
    }
    let message_key = session.keys.for_message(id, created);
    let mut keyed = Vec::new();
    let mut transient = 0;
    for (index, part) in parts.iter().enumerate() {
        let Some(part) = part.parse::<Part<'a>>(out) else { continue };
        if part.value.kind == "text"
            && part.value.metadata.is_some_and(session.dialect.is_transient)
        {
            out.skip(part.at, "transient");
            transient += 1;
        } else {
            keyed.push((message_key.part(index - transient, part.value.mark()), part));
        }
    }
    Some(Turn {
        id,
        message,
        parts: keyed,
        dialect: session.dialect,
        context: session.context(message_key, created),
    })
}

/// Takes the place of a damaged message, so that its parts can still be read.
fn placeholder<'a>(
    message: &Document<'_>,
    created: Option<Timestamp>,
    parts: &[Document<'_>],
) -> Option<Parsed<'a, Message<'a>>> {
    // Without its time, nothing could tell the message from its copies.
    created?;
    Some(Parsed { at: message.at, raw: None, value: Message::blank(role_by(parts)) })
}

/// The role of a damaged message, as its parts show it.
fn role_by(parts: &[Document<'_>]) -> &'static str {
    let mut kinds = parts.iter().filter_map(|part| json::find_str(&part.json, &["type"]));
    let replied =
        kinds.any(|kind| matches!(&*kind, "step-start" | "step-finish" | "reasoning" | "tool"));
    if replied { "assistant" } else { "user" }
}
