//! The tables and columns that are read, and which of them a database lacks.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_sqlite::Tables;

use crate::writer::KILO_TABLE;

/// Every table that may be read. The same file holds accounts and credentials.
pub const TABLES: [&str; 9] = [
    SESSION.name,
    MESSAGE.name,
    PART.name,
    PROJECT.name,
    SESSION_V2.name,
    SESSION_MESSAGE.name,
    SESSION_PART.name,
    SESSION_INPUT.name,
    KILO_TABLE,
];

/// A table, with the columns that it is expected to have.
#[derive(Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
}

impl Table {
    /// One of its columns, spelled `table.column`.
    pub fn column(self, name: &str) -> String {
        format!("{}.{name}", self.name)
    }

    /// The columns that the object `row` lacks.
    pub fn absent_from(self, row: Raw<'_>) -> impl Iterator<Item = &'static str> {
        let columns = self.columns.iter().copied();
        columns.filter(move |column| row.get(&[&column[self.name.len() + 1..]]).is_none())
    }
}

/// Columns are spelled `table.column`, which is how a warning names them.
macro_rules! table {
    ($name:literal: $($column:literal),+) => {
        Table { name: $name, columns: &[$(concat!($name, ".", $column)),+] }
    };
}

pub const PROJECT: Table = table!("project": "id", "worktree");
pub const SESSION: Table =
    table!("session": "id", "parent_id", "directory", "version", "time_created");
pub const MESSAGE: Table = table!("message": "id", "session_id", "time_created", "data");
pub const PART: Table = table!("part": "id", "session_id", "message_id", "data");
/// Version 1 creates it and leaves it empty, so rows in it mean that the format has moved on.
pub const SESSION_INPUT: Table = table!("session_input": "session_id");
pub const SESSION_V2: Table = table!(
    "session_v2": "id", "parent_id", "fork_session_id", "directory", "version", "time_created"
);
/// No query names these, so they are looked for in each row, after the user's rules.
pub const SESSION_TOTALS: Table = table!(
    "session_v2": "tokens_input", "tokens_output", "tokens_reasoning", "tokens_cache_read",
    "tokens_cache_write"
);
/// Version 1 has it too, in some releases without `seq`.
pub const SESSION_MESSAGE: Table = table!("session_message": "id", "session_id", "type", "data");
pub const SESSION_PART: Table =
    table!("session_part": "message_id", "session_id", "ordinal", "data");

/// Whether most of the distinctive columns of either version are there.
pub fn holds_sessions(tables: &Tables<'_>) -> bool {
    tables.has_most(&["session.directory", "message.data", "part.message_id"])
        || tables.has_most(&["session_v2.directory", "session_message.data", "project.worktree"])
}

/// The needed columns that are absent. A table that is absent as a whole is named once.
pub fn lacking(tables: &Tables<'_>) -> Vec<&'static str> {
    let exists = |table: Table| tables.has(table.name);
    let mut needed = vec![PROJECT];
    if !exists(SESSION_V2) || exists(MESSAGE) || exists(PART) {
        needed.extend([SESSION, MESSAGE, PART]);
    }
    if exists(SESSION_V2) || exists(SESSION_PART) {
        needed.push(SESSION_V2);
    }
    if exists(SESSION_V2) || exists(SESSION_MESSAGE) {
        needed.push(SESSION_MESSAGE);
    }
    if exists(SESSION_PART) {
        needed.push(SESSION_PART);
    }
    needed.into_iter().flat_map(|table| tables.lacking(table.columns)).collect()
}
