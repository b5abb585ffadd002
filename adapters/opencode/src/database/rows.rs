//! Rows as they are held in memory, between the transaction and the events.

use std::collections::HashSet;

use harnesslens_adapter_api::Timestamp;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

/// All that one source is made from.
pub struct Rows {
    pub lacking: Vec<&'static str>,
    /// Each parent before its children.
    pub sessions: Vec<SessionRows>,
}

pub struct SessionRows {
    pub id: String,
    pub worktree: Option<String>,
    /// From `session`, `message` and `part`.
    pub v1: Conversation,
    /// From `session_v2`, `session_message` and `session_part`.
    pub v2: Conversation,
    /// From `session_input`.
    pub inputs: Vec<Row>,
    /// For a fork that version 2 made, the times of the originals that have other keys.
    pub originals: Option<HashSet<Timestamp>>,
}

/// A session in the tables of one version.
pub struct Conversation {
    pub session: Option<Row>,
    /// In order.
    pub messages: Vec<MessageRows>,
    /// Parts whose message is gone.
    pub orphans: Vec<Row>,
}

pub struct MessageRows {
    pub row: Row,
    pub created: Option<Timestamp>,
    /// Empty in version 1, which has no such column.
    pub type_name: String,
    pub seq: Option<i64>,
    /// In order.
    pub parts: Vec<Row>,
}

pub struct Row {
    pub id: String,
    /// The `data` of a message or part. For other tables, an object of all the columns.
    pub json: String,
}

impl Row {
    pub fn data(id: Option<String>, row: &rusqlite::Row<'_>) -> Self {
        Self { id: id.unwrap_or_default(), json: text(row, "data").unwrap_or_default() }
    }

    pub fn whole(row: &rusqlite::Row<'_>) -> Self {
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
        Self { id: text(row, "id").unwrap_or_default(), json }
    }
}

pub fn text(row: &rusqlite::Row<'_>, column: &str) -> Option<String> {
    let bytes = row.get_ref(column).ok()?.as_bytes().ok()?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

pub fn number(row: &rusqlite::Row<'_>, column: &str) -> Option<i64> {
    row.get(column).ok()
}

pub fn time(row: &rusqlite::Row<'_>, column: &str) -> Option<Timestamp> {
    Timestamp::from_millis(number(row, column)?)
}
