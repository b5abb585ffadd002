//! The SQL. A query runs only if its columns exist, so a changed table costs that table alone.

use std::collections::{BTreeMap, HashSet};

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_sqlite::{Row, Tables, descendants, integer, text};
use rusqlite::Result;

use super::rows::{Conversation, MessageRows, Rows, SessionRows, time};
use super::schema::{
    self, MESSAGE, PART, PROJECT, SESSION, SESSION_INPUT, SESSION_MESSAGE, SESSION_PART,
    SESSION_V2, Table,
};
use crate::tree::Outline;

/// Every session that has a row or a message, in the tables of either version.
pub fn outlines(tables: &Tables<'_>) -> Result<Vec<Outline>> {
    let mut outlines: BTreeMap<String, Outline> = BTreeMap::new();
    // Version 1 comes last, so that its facts replace those of their copies.
    for table in [SESSION_V2, SESSION] {
        let sql = format!("SELECT * FROM {}", table.name);
        let sessions = tables.select(&[&table.column("id")], &sql, [], |row| Outline {
            id: text(row, "id").unwrap_or_default(),
            parent: text(row, "parent_id"),
            forked_from: text(row, "fork_session_id"),
            created: time(row, "time_created"),
            ..Outline::default()
        })?;
        outlines.extend(sessions.into_iter().map(|outline| (outline.id.clone(), outline)));
    }
    for table in [SESSION_MESSAGE, MESSAGE] {
        let sql = format!(
            "SELECT session_id, min(time_created) AS first, count(*) AS messages
             FROM {} GROUP BY session_id",
            table.name
        );
        let dated = table.column("time_created");
        let needs = [table.columns, &[&dated]].concat();
        let conversations = tables.select(&needs, &sql, [], |row| {
            (text(row, "session_id"), time(row, "first"), integer(row, "messages"))
        })?;
        for (id, first_message, messages) in conversations {
            let id = id.unwrap_or_default();
            let outline =
                outlines.entry(id.clone()).or_insert(Outline { id, ..Outline::default() });
            outline.first_message = first_message;
            outline.messages += messages.unwrap_or(0).unsigned_abs();
        }
    }
    let sql = "SELECT session_id, count(*) AS parts FROM part GROUP BY session_id";
    let counts = tables
        .select(PART.columns, sql, [], |row| (text(row, "session_id"), integer(row, "parts")))?;
    for (id, parts) in counts {
        if let Some(outline) = id.and_then(|id| outlines.get_mut(&id)) {
            outline.parts = parts.unwrap_or(0).unsigned_abs();
        }
    }
    Ok(outlines.into_values().collect())
}

/// The rows of `root` and of all that descend from it.
pub fn rows(tables: &Tables<'_>, root: Option<&str>) -> Result<Rows> {
    let mut sessions = Vec::new();
    if let Some(root) = root {
        for id in descendants(root, |id| children(tables, id))? {
            sessions.push(session(tables, id)?);
        }
    }
    Ok(Rows { lacking: schema::lacking(tables), sessions })
}

/// A session's row, with the columns that lead to other rows.
struct Head {
    row: Row,
    project: Option<String>,
    is_fork: bool,
}

fn children(tables: &Tables<'_>, id: &str) -> Result<Vec<String>> {
    let mut children = Vec::new();
    for table in [SESSION, SESSION_V2] {
        // Session ids descend with time.
        let sql = format!("SELECT id FROM {} WHERE parent_id = ? ORDER BY id DESC", table.name);
        let needs = [&*table.column("id"), &table.column("parent_id")];
        children.extend(tables.select(&needs, &sql, [id], |row| text(row, "id"))?);
    }
    Ok(children.into_iter().flatten().collect())
}

fn session(tables: &Tables<'_>, id: String) -> Result<SessionRows> {
    let first = head(tables, SESSION, &id)?;
    let second = head(tables, SESSION_V2, &id)?;
    let head = first.as_ref().or(second.as_ref());
    let sql = "SELECT worktree FROM project WHERE id = ?";
    let project = head.and_then(|head| head.project.as_ref());
    let mut worktree =
        tables.select(PROJECT.columns, sql, [project], |row| text(row, "worktree"))?;
    let is_fork = head.is_some_and(|head| head.is_fork);

    let v1 = conversation(tables, first, MESSAGE, v1_parts(tables, &id)?, &id)?;
    let v2 = conversation(tables, second, SESSION_MESSAGE, v2_parts(tables, &id)?, &id)?;
    let opening = v2.messages.first().and_then(|message| message.created);
    let originals = if is_fork { Some(originals(tables, &id, opening)?) } else { None };
    let sql = "SELECT * FROM session_input WHERE session_id = ?";
    let inputs = tables.select(SESSION_INPUT.columns, sql, [&id], |row| Row::whole(row, &[]))?;
    Ok(SessionRows { id, worktree: worktree.pop().flatten(), v1, v2, inputs, originals })
}

fn head(tables: &Tables<'_>, table: Table, id: &str) -> Result<Option<Head>> {
    let sql = format!("SELECT * FROM {} WHERE id = ?", table.name);
    let mut heads = tables.select(&[&table.column("id")], &sql, [id], |row| Head {
        row: Row::whole(row, &[]),
        project: text(row, "project_id"),
        is_fork: text(row, "fork_session_id").is_some(),
    })?;
    Ok(heads.pop())
}

/// Joins the messages in `table` to their `parts`. Both are sorted here, since SQLite would copy
/// every row to do it.
fn conversation(
    tables: &Tables<'_>,
    head: Option<Head>,
    table: Table,
    parts: Vec<(Option<String>, Row)>,
    id: &str,
) -> Result<Conversation> {
    let mut by_message: BTreeMap<String, Vec<Row>> = BTreeMap::new();
    for (message, part) in parts {
        by_message.entry(message.unwrap_or_default()).or_default().push(part);
    }
    let sql = format!("SELECT * FROM {} WHERE session_id = ?", table.name);
    let mut messages = tables.select(table.columns, &sql, [id], |row| MessageRows {
        row: Row::column(row, text(row, "id"), "data"),
        created: time(row, "time_created"),
        type_name: text(row, "type").unwrap_or_default(),
        seq: integer(row, "seq"),
        parts: Vec::new(),
    })?;
    // Ids hold a clock that wraps around every two years, so they only break ties.
    messages.sort_by(|a, b| (a.seq, a.created, &a.row.id).cmp(&(b.seq, b.created, &b.row.id)));
    for message in &mut messages {
        message.parts = by_message.remove(&message.row.id).unwrap_or_default();
    }
    let orphans = by_message.into_values().flatten().collect();
    Ok(Conversation { session: head.map(|head| head.row), messages, orphans })
}

/// A session's parts in order, each with the id of its message.
fn v1_parts(tables: &Tables<'_>, id: &str) -> Result<Vec<(Option<String>, Row)>> {
    let sql = "SELECT id, message_id, data FROM part WHERE session_id = ?";
    let mut parts = tables.select(PART.columns, sql, [id], |row| {
        (text(row, "message_id"), Row::column(row, text(row, "id"), "data"))
    })?;
    parts.sort_by(|(_, one), (_, other)| one.id.cmp(&other.id));
    Ok(parts)
}

fn v2_parts(tables: &Tables<'_>, id: &str) -> Result<Vec<(Option<String>, Row)>> {
    let sql = "SELECT message_id, message_id || '/' || ordinal AS place, data FROM session_part
                   WHERE session_id = ? ORDER BY message_id, ordinal";
    tables.select(SESSION_PART.columns, sql, [id], |row| {
        (text(row, "message_id"), Row::column(row, text(row, "place"), "data"))
    })
}

/// The times of the messages that `fork` may have copied, and whose keys its copies cannot have:
/// those in version 1's tables, and those of a subagent.
///
/// A fork of a fork does not name the first session, and the one between may be deleted. So the
/// sessions are found by the message that the fork opens with.
fn originals(
    tables: &Tables<'_>,
    fork: &str,
    opening: Option<Timestamp>,
) -> Result<HashSet<Timestamp>> {
    let mut times = HashSet::new();
    for (sessions, messages, condition) in
        [(SESSION, MESSAGE, "TRUE"), (SESSION_V2, SESSION_MESSAGE, "parent_id IS NOT NULL")]
    {
        let more =
            [sessions.column("id"), sessions.column("parent_id"), messages.column("time_created")];
        let needs = [messages.columns, &more.each_ref().map(String::as_str)].concat();
        let sessions = sessions.name;
        let messages = messages.name;
        let sql = format!(
                "SELECT time_created FROM {messages} WHERE session_id IN (
                   SELECT id FROM {sessions} WHERE {condition} AND id != ?1 AND EXISTS (
                     SELECT 1 FROM {messages} WHERE session_id = {sessions}.id AND time_created = ?2))"
            );
        let params = (fork, opening.map(Timestamp::millis));
        let found = tables.select(&needs, &sql, params, |row| time(row, "time_created"))?;
        times.extend(found.into_iter().flatten());
    }
    Ok(times)
}
