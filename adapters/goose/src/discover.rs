//! Where the database is, and which sessions it holds.

use std::path::Path;

use harnesslens_adapter_api::{Key, Listing, Source, Timestamp};
use harnesslens_adapter_sqlite::{Format, Tables, parse_time, text, trees};
use rusqlite::Result;

use crate::record::{LEDGER, MESSAGES, SESSIONS, SUBAGENT};

const FILE: &str = "sessions.db";
/// A guess, since measuring would mean reading everything twice.
const ROW_BYTES: u64 = 2 << 10;

pub const FORMAT: Format = Format { tables: &[SESSIONS, MESSAGES, LEDGER], recognise, list };

pub fn discover(listing: &mut Listing<'_>) {
    let root = listing.root("sessions");
    // Goose imports its older files when it creates the database, and leaves them in place.
    if !FORMAT.discover(&root.join(FILE), listing) {
        for file in listing.walk(&root, 1).iter().filter(|file| file.name().ends_with(".jsonl")) {
            let cause = "it is in an older layout, which a newer Goose imports when it starts";
            listing.unreadable(&file.path, cause);
        }
    }
}

pub fn identify(file: &Path) -> Vec<Source> {
    FORMAT.identify(file, file.ends_with(Path::new("goose/sessions").join(FILE)))
}

fn recognise(tables: &Tables<'_>) -> bool {
    tables.has_most(&[
        "sessions.working_dir",
        "sessions.extension_data",
        "sessions.accumulated_total_tokens",
        "messages.content_json",
        "messages.created_timestamp",
    ])
}

#[derive(Default)]
struct Outline {
    id: String,
    parent: Option<String>,
    created: Option<Timestamp>,
}

fn list(tables: &Tables<'_>, path: &Path) -> Result<Vec<Source>> {
    let mut outlines = tables.select(&["sessions.id"], "SELECT * FROM sessions", [], |row| {
        let is_subagent = text(row, "session_type").as_deref() == Some(SUBAGENT);
        Outline {
            id: text(row, "id").unwrap_or_default(),
            parent: text(row, "parent_session_id").filter(|_| is_subagent),
            created: text(row, "created_at").as_deref().and_then(parse_time),
        }
    })?;
    let mut sizes = tables.count_by(MESSAGES, "session_id")?;
    for (id, calls) in tables.count_by(LEDGER, "session_id")? {
        *sizes.entry(id).or_default() += calls;
    }
    let mut rowless = sizes.clone();
    for outline in &outlines {
        rowless.remove(&outline.id);
    }
    outlines.extend(rowless.into_keys().map(|id| Outline { id, ..Outline::default() }));

    let mut sources = Vec::new();
    for tree in trees(&outlines, |outline| (&outline.id, outline.parent.as_deref())) {
        let first = tree.members[0];
        let id = session_id(tree.root, first.created.filter(|_| first.id == tree.root));
        let rows: u64 = tree.members.iter().filter_map(|member| sizes.get(&member.id)).sum();
        let source = Source::new(path)
            .part(Some(tree.root))
            .started(first.created)
            .bytes(Some(rows * ROW_BYTES))
            .lineage([Key::new(&id)])
            .lineage(opening(tables, tree.root)?)
            .session_id(Some(id));
        sources.push(source);
    }
    Ok(sources)
}

/// Goose numbers each day's sessions from 1, so every machine has the same ids. The time of day at
/// which a session was created tells them apart: `20260901_1-093000`.
fn session_id(id: &str, created: Option<Timestamp>) -> String {
    let Some(created) = created else { return id.to_owned() };
    let second = created.millis().div_euclid(1000).rem_euclid(86_400);
    format!("{id}-{:02}{:02}{:02}", second / 3600, second / 60 % 60, second % 60)
}

/// A fork is linked to its original only by the time of the message that both open with.
fn opening(tables: &Tables<'_>, id: &str) -> Result<Option<Key>> {
    let needs = ["messages.session_id", "messages.created_timestamp"];
    let sql = "SELECT CAST(created_timestamp AS TEXT) AS time FROM messages
               WHERE session_id = ? ORDER BY rowid LIMIT 1";
    let time = tables.select(&needs, sql, [id], |row| text(row, "time"))?.pop().flatten();
    Ok(time.map(|time| Key::new("opening").and(&time)))
}
