//! The SQL. A query runs only if its columns exist, so a changed table costs that table alone.

use std::collections::{BTreeMap, HashSet, VecDeque};

use harnesslens_adapter_api::Timestamp;
use rusqlite::{Connection, Params, Result};

use super::rows::{Conversation, MessageRows, Row, Rows, SessionRows, number, text, time};
use super::schema::{
    MESSAGE, PART, PROJECT, SESSION, SESSION_INPUT, SESSION_MESSAGE, SESSION_PART, SESSION_V2,
    Schema, Table,
};
use crate::tree::Outline;

/// Every session that has a row or a message, in the tables of either version.
pub fn outlines(db: &Connection) -> Result<Vec<Outline>> {
    let tables = Tables { db, schema: Schema::read(db)? };
    let mut outlines: BTreeMap<String, Outline> = BTreeMap::new();
    // Version 1 comes last, so that its facts replace those of their copies.
    for table in [SESSION_V2, SESSION] {
        let sql = format!("SELECT * FROM {}", table.name);
        let sessions =
            tables.select(tables.schema.has_column(table, "id"), &sql, [], |row| Outline {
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
        let conversations = tables.select(tables.is_dated(table), &sql, [], |row| {
            (text(row, "session_id"), time(row, "first"), number(row, "messages"))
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
    let counts = tables.select(tables.schema.has(PART), sql, [], |row| {
        (text(row, "session_id"), number(row, "parts"))
    })?;
    for (id, parts) in counts {
        if let Some(outline) = id.and_then(|id| outlines.get_mut(&id)) {
            outline.parts = parts.unwrap_or(0).unsigned_abs();
        }
    }
    Ok(outlines.into_values().collect())
}

/// The rows of `root` and of all that descend from it.
pub fn rows(db: &Connection, root: Option<&str>) -> Result<Rows> {
    let tables = Tables { db, schema: Schema::read(db)? };
    let mut sessions = Vec::new();
    let mut waiting: VecDeque<String> = root.map(str::to_owned).into_iter().collect();
    let mut seen = HashSet::new();
    while let Some(id) = waiting.pop_front() {
        if seen.insert(id.clone()) {
            waiting.extend(tables.children(SESSION, &id)?);
            waiting.extend(tables.children(SESSION_V2, &id)?);
            sessions.push(tables.session(id)?);
        }
    }
    Ok(Rows { lacking: tables.schema.lacking(), sessions })
}

struct Tables<'c> {
    db: &'c Connection,
    schema: Schema,
}

/// A session's row, with the columns that lead to other rows.
struct Head {
    row: Row,
    project: Option<String>,
    is_fork: bool,
}

impl Tables<'_> {
    fn select<T>(
        &self,
        has_columns: bool,
        sql: &str,
        params: impl Params,
        each: impl Fn(&rusqlite::Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        if !has_columns {
            return Ok(Vec::new());
        }
        self.db.prepare(sql)?.query_map(params, |row| Ok(each(row)))?.collect()
    }

    fn is_dated(&self, messages: Table) -> bool {
        self.schema.has(messages) && self.schema.has_column(messages, "time_created")
    }

    fn has_parents(&self, sessions: Table) -> bool {
        self.schema.has_column(sessions, "id") && self.schema.has_column(sessions, "parent_id")
    }

    fn children(&self, table: Table, id: &str) -> Result<impl Iterator<Item = String> + use<>> {
        // Session ids descend with time.
        let sql = format!("SELECT id FROM {} WHERE parent_id = ? ORDER BY id DESC", table.name);
        let children = self.select(self.has_parents(table), &sql, [id], |row| text(row, "id"))?;
        Ok(children.into_iter().flatten())
    }

    fn session(&self, id: String) -> Result<SessionRows> {
        let first = self.head(SESSION, &id)?;
        let second = self.head(SESSION_V2, &id)?;
        let head = first.as_ref().or(second.as_ref());
        let sql = "SELECT worktree FROM project WHERE id = ?";
        let project = head.and_then(|head| head.project.as_ref());
        let mut worktree =
            self.select(self.schema.has(PROJECT), sql, [project], |row| text(row, "worktree"))?;
        let is_fork = head.is_some_and(|head| head.is_fork);

        let v1 = self.conversation(first, MESSAGE, self.v1_parts(&id)?, &id)?;
        let v2 = self.conversation(second, SESSION_MESSAGE, self.v2_parts(&id)?, &id)?;
        let opening = v2.messages.first().and_then(|message| message.created);
        let originals = if is_fork { Some(self.originals(&id, opening)?) } else { None };
        let sql = "SELECT * FROM session_input WHERE session_id = ?";
        let inputs = self.select(self.schema.has(SESSION_INPUT), sql, [&id], Row::whole)?;
        Ok(SessionRows { id, worktree: worktree.pop().flatten(), v1, v2, inputs, originals })
    }

    fn head(&self, table: Table, id: &str) -> Result<Option<Head>> {
        let sql = format!("SELECT * FROM {} WHERE id = ?", table.name);
        let mut heads =
            self.select(self.schema.has_column(table, "id"), &sql, [id], |row| Head {
                row: Row::whole(row),
                project: text(row, "project_id"),
                is_fork: text(row, "fork_session_id").is_some(),
            })?;
        Ok(heads.pop())
    }

    /// Joins the messages in `table` to their `parts`. Both are sorted here, since SQLite would copy
    /// every row to do it.
    fn conversation(
        &self,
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
        let mut messages = self.select(self.schema.has(table), &sql, [id], |row| MessageRows {
            row: Row::data(text(row, "id"), row),
            created: time(row, "time_created"),
            type_name: text(row, "type").unwrap_or_default(),
            seq: number(row, "seq"),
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
    fn v1_parts(&self, id: &str) -> Result<Vec<(Option<String>, Row)>> {
        let sql = "SELECT id, message_id, data FROM part WHERE session_id = ?";
        let mut parts = self.select(self.schema.has(PART), sql, [id], |row| {
            (text(row, "message_id"), Row::data(text(row, "id"), row))
        })?;
        parts.sort_by(|(_, one), (_, other)| one.id.cmp(&other.id));
        Ok(parts)
    }

    fn v2_parts(&self, id: &str) -> Result<Vec<(Option<String>, Row)>> {
        let sql = "SELECT message_id, message_id || '/' || ordinal AS place, data FROM session_part
                   WHERE session_id = ? ORDER BY message_id, ordinal";
        self.select(self.schema.has(SESSION_PART), sql, [id], |row| {
            (text(row, "message_id"), Row::data(text(row, "place"), row))
        })
    }

    /// The times of the messages that `fork` may have copied, and whose keys its copies cannot have:
    /// those in version 1's tables, and those of a subagent.
    ///
    /// A fork of a fork does not name the first session, and the one between may be deleted. So the
    /// sessions are found by the message that the fork opens with.
    fn originals(&self, fork: &str, opening: Option<Timestamp>) -> Result<HashSet<Timestamp>> {
        let mut times = HashSet::new();
        for (sessions, messages, condition) in
            [(SESSION, MESSAGE, "TRUE"), (SESSION_V2, SESSION_MESSAGE, "parent_id IS NOT NULL")]
        {
            let has_columns = self.has_parents(sessions) && self.is_dated(messages);
            let sessions = sessions.name;
            let messages = messages.name;
            let sql = format!(
                "SELECT time_created FROM {messages} WHERE session_id IN (
                   SELECT id FROM {sessions} WHERE {condition} AND id != ?1 AND EXISTS (
                     SELECT 1 FROM {messages} WHERE session_id = {sessions}.id AND time_created = ?2))"
            );
            let params = (fork, opening.map(Timestamp::millis));
            let found = self.select(has_columns, &sql, params, |row| time(row, "time_created"))?;
            times.extend(found.into_iter().flatten());
        }
        Ok(times)
    }
}
