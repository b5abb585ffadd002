//! Version 2's messages: one row for each, whose type is a column.

mod notice;
mod record;
mod reply;

use std::collections::HashSet;

use harnesslens_adapter_api::event::{Origin, System, UserMessage};
use harnesslens_adapter_api::{Key, Sink, Timestamp, json};

pub use self::record::Kind;
use self::record::Message;
use crate::document::{Document, Parsed};
use crate::key::Mark;
use crate::session::{Moment, Session};

/// A row of `session_message`, with its rows of `session_part`.
pub struct Row<'a> {
    pub id: &'a str,
    pub kind: Kind,
    /// The kind, in the harness's words.
    pub type_name: &'a str,
    pub seq: Option<i64>,
    pub created: Option<Timestamp>,
    pub message: Document<'a>,
    pub parts: Vec<Document<'a>>,
}

/// Where a session's rows may have come from, if version 2 did not write them for it.
#[derive(Clone, Copy)]
pub enum Past<'r> {
    /// Version 1's tables have its earlier messages, and the copies of those are left out.
    Upgraded,
    /// Version 2 made it as a fork. These are the times of the originals that have other keys: the
    /// messages in version 1's tables, and those of a subagent.
    Forked(&'r HashSet<Timestamp>),
    /// These rows are all that there is.
    Alone,
}

/// Reads the rows of one session, in order.
pub struct Reader<'r> {
    past: Past<'r>,
    last_prompt: Key,
}

/// One message, and what is needed to read it.
struct Turn<'a> {
    row: &'a Row<'a>,
    message: Parsed<'a, Message<'a>>,
    moment: Moment,
    past: Past<'a>,
    /// Marks what has no id or time of its own.
    after_prompt: Mark<'a>,
}

impl<'r> Reader<'r> {
    pub fn new(past: Past<'r>) -> Self {
        Self { past, last_prompt: Key::new("") }
    }

    pub fn read(&mut self, row: &Row<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let message = row.message.parse::<Message<'_>>(out);
        if message.is_none() || row.kind != Kind::Assistant {
            row.parts.iter().for_each(|part| part.orphan(out));
        }
        // The tokens of a damaged message stay in the remainder, and so are still counted.
        let Some(message) = message else { return };
        let created = message.value.time.and_then(|time| time.created).or(row.created);
        if created.is_none() {
            out.missing(message.at, "time.created");
        }
        let stamp = match row.kind {
            Kind::User | Kind::Assistant | Kind::Compaction => {
                session.stamper.stamp(row.id, created)
            }
            _ => session.stamper.aside(row.id, created, row.seq),
        };
        let mut moment = session.moment(stamp, created);
        match self.past {
            // The totals of a fork that version 2 made leave its copies out.
            Past::Forked(originals) if moment.is_copy => {
                moment.replayed |= created.is_some_and(|time| originals.contains(&time));
            }
            _ => message.value.tokens.iter().for_each(|tokens| session.remainder.deduct(tokens)),
        }
        let after_prompt = Mark::After(self.last_prompt);
        let turn = Turn { row, message, moment, past: self.past, after_prompt };
        match row.kind {
            Kind::User => self.prompt(&turn, session, out),
            Kind::Assistant => reply::read(&turn, session, out),
            Kind::Compaction => reply::compaction(&turn, session, out),
            Kind::Synthetic => notice::text(&turn, UserMessage::new(Origin::Harness), out),
            Kind::System | Kind::Switch => notice::text(&turn, System::new(row.type_name), out),
            Kind::Skill => {
                let skill = turn.message.value.skill.as_ref();
                notice::text(&turn, System::new("skill").skill(skill), out);
            }
            Kind::Shell => notice::command(&turn, out),
            Kind::Move => notice::relocation(&turn, session, out),
            Kind::Idle => out.skip(turn.message.at, "idle"),
        }
    }

    fn prompt(&mut self, turn: &Turn<'_>, session: &Session<'_>, out: &mut Sink<'_>) {
        let (message, moment) = (&turn.message.value, &turn.moment);
        let schedule = message.metadata.and_then(|raw| json::find(raw.as_str(), &["schedule"]));
        let origin = if schedule.is_some() { Origin::Harness } else { session.prompter() };
        let key = moment.stamp.prompt(message.text.as_ref());
        // The original of a replayed prompt was not read here, so it marked nothing either.
        if !moment.replayed {
            self.last_prompt = key;
        }
        let event = moment.event(key, UserMessage::new(origin));
        turn.message.emit(event.text(message.text.as_ref()), out);
        for (number, skill) in (0..).zip(message.skills.iter().flatten()) {
            let event =
                moment.event(key.nth(number), System::new("skill").skill(skill.id.as_ref()));
            turn.message.emit(event.text(skill.text.as_ref()), out);
        }
    }
}
