//! Version 1's messages, whose content is in parts. Rows and files hold the same JSON.

mod prompt;
mod record;
mod reply;

use harnesslens_adapter_api::{Key, Sink, Timestamp, json};

pub use self::record::Message;
use self::record::Part;
use crate::document::{Document, Parsed};
use crate::session::{Moment, Session};

/// One message with its parts.
struct Turn<'a> {
    id: &'a str,
    message: Parsed<'a, Message<'a>>,
    /// Each with its key.
    parts: Vec<(Key, Parsed<'a, Part<'a>>)>,
    moment: Moment,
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
    let (message, moment) = (&turn.message.value, &turn.moment);
    let cwd = message.path.as_ref().and_then(|place| place.cwd.as_deref());
    if let Some(cwd) = cwd.filter(|_| !moment.is_copy) {
        session.work_in(cwd, moment.created, &turn.message, out);
    }
    match &*message.role {
        "user" => prompt::read(&turn, session, out),
        "assistant" => reply::read(&turn, session, out),
        role => {
            out.unknown(turn.message.at, moment.stamp.message(), moment.created, role);
            turn.parts.iter().for_each(|(_, part)| out.skip(part.at, "unknown-role"));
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
    let stand_in = || {
        // Without its time, nothing could tell the message from its copies.
        let value = created.map(|_| Message::blank(role_by(parts)))?;
        Some(Parsed { at: message.at, raw: None, value })
    };
    let Some(message) = message.parse::<Message<'a>>(out).or_else(stand_in) else {
        parts.iter().for_each(|part| part.orphan(out));
        return None;
    };
    let created = message.value.time.and_then(|time| time.created).or(created);
    if created.is_none() {
        out.missing(message.at, "time.created");
    }
    let stamp = session.stamper.stamp(id, created);
    let parts = parts.iter().enumerate().filter_map(|(index, part)| {
        let part = part.parse::<Part<'a>>(out)?;
        Some((stamp.part(index, part.value.mark()), part))
    });
    Some(Turn { id, message, parts: parts.collect(), moment: session.moment(stamp, created) })
}

/// The role of a damaged message, as its parts show it.
fn role_by(parts: &[Document<'_>]) -> &'static str {
    let mut kinds = parts.iter().filter_map(|part| json::find_str(&part.json, &["type"]));
    let replied =
        kinds.any(|kind| matches!(&*kind, "step-start" | "step-finish" | "reasoning" | "tool"));
    if replied { "assistant" } else { "user" }
}
