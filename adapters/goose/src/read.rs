//! Fetches the rows of a source, and reads each of its sessions.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{Origin, SessionMeta};
use harnesslens_adapter_api::{Key, Sink, Source};
use harnesslens_adapter_sqlite::{Row, Store, Tables, descendants, parse_time, text};
use rusqlite::Result;

use crate::discover::FORMAT;
use crate::message::Conversation;
use crate::record::{LEDGER, MESSAGES, SESSIONS, SUBAGENT, Session};
use crate::usage::Ledger;

const COLUMNS: [&str; 7] = [
    "sessions.id",
    "sessions.working_dir",
    "sessions.created_at",
    "sessions.accumulated_input_tokens",
    "sessions.accumulated_output_tokens",
    "messages.session_id",
    "messages.created_timestamp",
];
/// These are older than the ledger, so a database that has the ledger has them too.
const COLUMNS_WITH_LEDGER: [&str; 4] = [
    "usage_ledger.session_id",
    "sessions.session_type",
    "messages.message_id",
    "messages.metadata_json",
];

struct SessionRows {
    id: String,
    session: Option<Row>,
    messages: Vec<Row>,
    ledger: Vec<Row>,
}

pub fn read(source: &Source, out: &mut Sink<'_>) {
    FORMAT.read(source, out, lacking, fetch, |sessions, store, out| {
        let mut family = Family {
            id: source.session_id.as_deref().unwrap_or_default(),
            root: source.part.as_deref().unwrap_or_default(),
            parent_calls: HashMap::new(),
        };
        for rows in sessions {
            family.read(rows, store, out);
        }
    });
}

fn lacking(tables: &Tables<'_>) -> Vec<&'static str> {
    let mut lacking = tables.lacking(&COLUMNS);
    if tables.has(LEDGER) {
        lacking.extend(tables.lacking(&COLUMNS_WITH_LEDGER));
    }
    lacking
}

fn fetch(tables: &Tables<'_>, root: &str) -> Result<Vec<SessionRows>> {
    let ids = descendants(root, |parent| {
        let needs = ["sessions.id", "sessions.parent_session_id", "sessions.session_type"];
        let sql = "SELECT id FROM sessions WHERE parent_session_id = ? AND +session_type = ?
                   ORDER BY rowid";
        let children = tables.select(&needs, sql, [parent, SUBAGENT], |row| text(row, "id"))?;
        Ok(children.into_iter().flatten().collect())
    })?;
    let nested = ["content_json", "metadata_json"];
    let mut sessions = Vec::new();
    for id in ids {
        sessions.push(SessionRows {
            session: tables.rows_with(SESSIONS, "id", &id, &[])?.pop(),
            messages: tables.rows_with(MESSAGES, "session_id", &id, &nested)?,
            ledger: tables.rows_with(LEDGER, "session_id", &id, &[])?,
            id,
        });
    }
    Ok(sessions)
}

/// A top-level session and its subagents.
struct Family<'s> {
    /// The top-level session's id, as it is shown.
    id: &'s str,
    /// The same as Goose has it.
    root: &'s str,
    /// The tool call that started each subagent.
    parent_calls: HashMap<String, String>,
}

impl Family<'_> {
    fn read(&mut self, rows: &SessionRows, store: &mut Store<'_>, out: &mut Sink<'_>) {
        let document = rows.session.as_ref().and_then(|row| store.row(SESSIONS, row, out));
        let row = document.as_ref().and_then(|document| document.parse::<Session<'_>>(out));
        let blank = Session::default();
        let session = row.as_ref().map_or(&blank, |row| &row.value);
        let created = session.created_at.as_deref().and_then(parse_time);
        let key = Key::new(&rows.id).and(session.created_at.as_deref().unwrap_or_default());
        // Early releases do not record whose subagent a session is.
        let is_subagent = rows.id != self.root || session.session_type.as_deref() == Some(SUBAGENT);
        out.enter(self.id, is_subagent.then_some(&rows.id));

        if let Some(row) = &row {
            let parent = session.parent_session_id.as_deref();
            let meta = SessionMeta::new()
                .workspaces(session.working_dir.as_deref().filter(|path| !path.is_empty()))
                .parent_agent_id(parent.filter(|&parent| is_subagent && parent != self.root))
                .resume_id((!is_subagent).then_some(self.root))
                .parent_call_id(self.parent_calls.get(&rows.id));
            row.emitter(key, created).emit(meta, None, out);
            out.title(session.name.iter().chain(&session.description).find(|it| !it.is_empty()));
        }
        let origin = match session.session_type.as_deref() {
            _ if is_subagent => Origin::Agent,
            Some("scheduled") => Origin::Harness,
            _ => Origin::Human,
        };
        let calls = store.rows(LEDGER, &rows.ledger, out);
        let mut ledger = Ledger::new(&calls, session, key, created, out);
        let mut conversation = Conversation::new(origin, &mut self.parent_calls);
        for message in &rows.messages {
            if let Some(message) = store.row(MESSAGES, message, out) {
                if rows.session.is_none() {
                    out.missing(message.at, SESSIONS);
                }
                conversation.read(&message, &mut ledger, out);
            }
        }
        ledger.finish(row.as_ref().map(|row| row.emitter(key, created)), out);
    }
}
