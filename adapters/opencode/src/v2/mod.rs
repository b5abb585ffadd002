//! Version 2's messages: one row for each, whose type is a column.

mod notice;
mod record;
mod reply;

use std::collections::HashSet;

use harnesslens_adapter_api::event::{Origin, System, UserMessage};
use harnesslens_adapter_api::{Emitter, Key, Sink, Text, Timestamp};
use harnesslens_adapter_sqlite::{Document, Parsed};

pub use self::record::Kind;
use self::record::Message;
use crate::key::Mark;
use crate::session::{MessageContext, Session, skip_orphan};

/// A row of `session_message`, with its rows of `session_part`.
pub struct StoredMessage<'a> {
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
pub enum History<'r> {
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
    history: History<'r>,
    last_prompt: Key,
}

/// One message, and what is needed to read it.
struct Turn<'a> {
    row: &'a StoredMessage<'a>,
    message: Parsed<'a, Message<'a>>,
    context: MessageContext,
    history: History<'a>,
    /// Marks what has no id or time of its own.
    after_prompt: Mark<'a>,
}

impl<'a> Turn<'a> {
    fn emitter(&self) -> Emitter<'a> {
        self.context.emitter(&self.message)
    }
}

impl<'r> Reader<'r> {
    pub fn new(history: History<'r>) -> Self {
        Self { history, last_prompt: Key::new("") }
    }

    pub fn read(&mut self, row: &StoredMessage<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let message = row.message.parse::<Message<'_>>(out);
        if message.is_none() || row.kind != Kind::Assistant {
            for part in &row.parts {
                skip_orphan(part.at, out);
            }
        }
        // The tokens of a damaged message stay in the remainder, and so are still counted.
        let Some(message) = message else { return };
        let created = message.value.time.and_then(|time| time.created).or(row.created);
        if created.is_none() {
            out.missing(message.at, "time.created");
        }
        let message_key = match row.kind {
            Kind::User | Kind::Assistant | Kind::Compaction => {
                session.keys.for_message(row.id, created)
            }
            _ => session.keys.for_notice(row.id, created, row.seq),
        };
        let mut context = session.context(message_key, created);
        match self.history {
            // The totals of a fork that version 2 made leave its copies out.
            History::Forked(originals) if context.is_copy => {
                context.replayed |= created.is_some_and(|time| originals.contains(&time));
            }
            _ => {
                if let Some(tokens) = &message.value.tokens {
                    session.remainder.deduct(tokens, message.value.cost);
                }
            }
        }
        let after_prompt = Mark::After(self.last_prompt);
        let turn = Turn { row, message, context, history: self.history, after_prompt };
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
        let message = &turn.message.value;
        let context = &turn.context;
        let schedule = message.metadata.and_then(|raw| raw.get(&["schedule"]));
        let origin = if schedule.is_some() { Origin::Harness } else { session.prompter() };
        let key = context.message_key.prompt(message.text.as_ref());
        // A replayed prompt's original has other keys, and no later key was made from it.
        if !context.replayed {
            self.last_prompt = key;
        }
        let emitter = turn.emitter().key(key);
        emitter.emit(UserMessage::new(origin), message.text.as_ref().map(Text::from), out);
        for (number, skill) in (0..).zip(message.skills.iter().flatten()) {
            let body = System::new("skill").skill(skill.id.as_ref());
            emitter.nth(number).emit(body, skill.text.as_ref().map(Text::from), out);
        }
    }
}
