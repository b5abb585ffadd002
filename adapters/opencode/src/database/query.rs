//! The SQL. A query runs only if its columns exist, so a changed table costs that table alone.

use std::collections::{BTreeMap, HashSet, VecDeque};

use harnesslens_adapter_api::Timestamp;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Result};
use serde_json::{Map, Value};

use crate::schema::{DORMANT, MESSAGE, PART, PROJECT, Schema};
use crate::tree::Outline;

/// All that one source is made from.
pub struct Rows {
    pub lacking: Vec<&'static str>,
    /// Each parent before its children.
    pub sessions: Vec<SessionRows>,
}

pub struct SessionRows {
    pub id: String,
    pub row: Option<Row>,
    pub worktree: Option<String>,
    pub messages: Vec<MessageRows>,
    /// Parts whose message is gone.
    pub orphans: Vec<Row>,
    /// Rows of the tables that should be empty, each with its table.
    pub dormant: Vec<(&'static str, Row)>,
}

pub struct MessageRows {
    pub row: Row,
    pub created: Option<Timestamp>,
    pub parts: Vec<Row>,
}

pub struct Row {
    pub id: String,
    /// The `data` of a message or part. For other tables, an object of all the columns.
    pub json: String,
}

/// Every session that has a row or a message.
pub fn outlines(db: &Connection) -> Result<Vec<Outline>> {
    let tables = Tables { db, schema: Schema::of(db)? };
    let mut outlines: BTreeMap<String, Outline> = BTreeMap::new();
    let sessions = tables.select(&["session.id"], "SELECT * FROM session", [], |row| Outline {
        id: text(row, "id").unwrap_or_default(),
        parent: text(row, "parent_id"),
        created: time(row, "time_created"),
        ..Outline::default()
    })?;
    outlines.extend(sessions.into_iter().map(|outline| (outline.id.clone(), outline)));

    let sql = "SELECT session_id, min(time_created) AS first, count(*) AS messages
               FROM message GROUP BY session_id";
    let conversations = tables.select(MESSAGE, sql, [], |row| {
        (text(row, "session_id"), time(row, "first"), row.get::<_, u32>("messages"))
    })?;
    for (id, first_message, messages) in conversations {
        let id = id.unwrap_or_default();
        let outline = outlines.entry(id.clone()).or_insert(Outline { id, ..Outline::default() });
        (outline.first_message, outline.messages) = (first_message, messages?.into());
    }
    Ok(outlines.into_values().collect())
}

/// The rows of `root` and of all that descend from it.
pub fn rows(db: &Connection, root: Option<&str>) -> Result<Rows> {
    if root.is_none() {
        // Whatever stopped the listing is met again here, where it can be reported.
        outlines(db)?;
    }
    let tables = Tables { db, schema: Schema::of(db)? };
    let mut sessions = Vec::new();
    let mut waiting: VecDeque<String> = root.map(str::to_owned).into_iter().collect();
    let mut seen = HashSet::new();
    while let Some(id) = waiting.pop_front() {
        if seen.insert(id.clone()) {
            waiting.extend(tables.children(&id)?);
            sessions.push(tables.session(id)?);
        }
    }
    Ok(Rows { lacking: tables.schema.lacking(), sessions })
}

struct Tables<'c> {
    db: &'c Connection,
    schema: Schema,
}

impl Tables<'_> {
    fn select<T>(
        &self,
        columns: &[&str],
        sql: &str,
        params: impl Params,
        each: impl Fn(&rusqlite::Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        if !self.schema.has(columns) {
            return Ok(Vec::new());
        }
        self.db.prepare(sql)?.query_map(params, |row| Ok(each(row)))?.collect()
    }

    fn children(&self, id: &str) -> Result<impl Iterator<Item = String> + use<>> {
        // Session ids descend with time.
        let sql = "SELECT id FROM session WHERE parent_id = ? ORDER BY id DESC";
        let columns = ["session.id", "session.parent_id"];
        Ok(self.select(&columns, sql, [id], |row| text(row, "id"))?.into_iter().flatten())
    }

    fn session(&self, id: String) -> Result<SessionRows> {
        let sql = "SELECT * FROM session WHERE id = ?";
        let found =
            self.select(&["session.id"], sql, [&id], |row| (whole(row), text(row, "project_id")));
        let (row, project) = found?.pop().unzip();
        let sql = "SELECT worktree FROM project WHERE id = ?";
        let mut worktree =
            self.select(PROJECT, sql, [project.flatten()], |row| text(row, "worktree"))?;

        let mut parts = self.parts(&id)?;
        // Ids hold a clock that wraps around every two years, so they only break ties.
        let sql = "SELECT id, time_created, data FROM message WHERE session_id = ?
                   ORDER BY time_created, id";
        let messages =
            self.select(MESSAGE, sql, [&id], |row| (data(row), time(row, "time_created")))?;
        let messages = messages.into_iter().map(|(row, created)| MessageRows {
            parts: parts.remove(&row.id).unwrap_or_default(),
            row,
            created,
        });
        Ok(SessionRows {
            row,
            worktree: worktree.pop().flatten(),
            messages: messages.collect(),
            orphans: parts.into_values().flatten().collect(),
            dormant: self.dormant(&id)?,
            id,
        })
    }

    /// A session's parts in order, by message. SQLite would copy every part to sort them.
    fn parts(&self, id: &str) -> Result<BTreeMap<String, Vec<Row>>> {
        let sql = "SELECT id, message_id, data FROM part WHERE session_id = ?";
        let mut parts = self.select(PART, sql, [id], |row| (text(row, "message_id"), data(row)))?;
        parts.sort_by(|(_, one), (_, other)| one.id.cmp(&other.id));
        let mut by_message: BTreeMap<String, Vec<Row>> = BTreeMap::new();
        for (message, part) in parts {
            by_message.entry(message.unwrap_or_default()).or_default().push(part);
        }
        Ok(by_message)
    }

    fn dormant(&self, id: &str) -> Result<Vec<(&'static str, Row)>> {
        let mut rows = Vec::new();
        for table in DORMANT {
            let column = format!("{table}.session_id");
            let sql = format!("SELECT * FROM {table} WHERE session_id = ?");
            rows.extend(self.select(&[&column], &sql, [id], |row| (table, whole(row)))?);
        }
        Ok(rows)
    }
}

fn text(row: &rusqlite::Row<'_>, column: &str) -> Option<String> {
    let bytes = row.get_ref(column).ok()?.as_bytes().ok()?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

fn time(row: &rusqlite::Row<'_>, column: &str) -> Option<Timestamp> {
    Timestamp::from_millis(row.get(column).ok()?)
}

fn data(row: &rusqlite::Row<'_>) -> Row {
    Row { id: text(row, "id").unwrap_or_default(), json: text(row, "data").unwrap_or_default() }
}

fn whole(row: &rusqlite::Row<'_>) -> Row {
    let columns = row.as_ref().column_names().enumerate().map(|(index, name)| {
        let value = match row.get_ref(index) {
            Ok(ValueRef::Integer(number)) => number.into(),
            Ok(ValueRef::Real(number)) => number.into(),
            Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                String::from_utf8_lossy(bytes).into()
            }
            Ok(ValueRef::Null) | Err(_) => Value::Null,
        };
        (name.to_owned(), value)
    });
    let json = Value::Object(Map::from_iter(columns)).to_string();
    Row { id: text(row, "id").unwrap_or_default(), json }
}
