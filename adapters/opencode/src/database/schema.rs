//! The tables and columns that are read, and which of them a database lacks.

use std::collections::HashMap;

use harnesslens_adapter_api::json::Raw;
use rusqlite::Connection;

/// Every table that may be read. The same file holds accounts and credentials.
pub const TABLES: [&str; 8] = [
    SESSION.name,
    MESSAGE.name,
    PART.name,
    PROJECT.name,
    SESSION_V2.name,
    SESSION_MESSAGE.name,
    SESSION_PART.name,
    SESSION_INPUT.name,
];

/// A table, with the columns that it is expected to have.
#[derive(Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    columns: &'static [&'static str],
}

impl Table {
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

/// The columns of each table that a database has.
pub struct Schema(HashMap<&'static str, Vec<String>>);

impl Schema {
    pub fn read(db: &Connection) -> rusqlite::Result<Self> {
        let mut tables: HashMap<_, Vec<_>> = HashMap::new();
        for table in TABLES {
            db.pragma(None, "table_info", table, |column| {
                let name: String = column.get("name")?;
                tables.entry(table).or_default().push(format!("{table}.{name}"));
                Ok(())
            })?;
        }
        Ok(Self(tables))
    }

    /// Whether `table` is there, with all that is expected of it.
    pub fn has(&self, table: Table) -> bool {
        self.absent(table).next().is_none()
    }

    pub fn has_column(&self, table: Table, column: &str) -> bool {
        let mut columns = self.0.get(table.name).into_iter().flatten();
        columns.any(|own| own.split_once('.').is_some_and(|(_, own)| own == column))
    }

    /// Whether most of the distinctive columns of either version are there, so that one change does not
    /// hide a database.
    pub fn holds_sessions(&self) -> bool {
        let first = [(SESSION, "directory"), (MESSAGE, "data"), (PART, "message_id")];
        let second = [(SESSION_V2, "directory"), (SESSION_MESSAGE, "data"), (PROJECT, "worktree")];
        [first, second].iter().any(|distinctive| {
            distinctive.iter().filter(|&&(table, column)| self.has_column(table, column)).count()
                >= 2
        })
    }

    /// The needed columns that are absent. A table that is absent as a whole is named once.
    pub fn lacking(&self) -> Vec<&'static str> {
        let mut needed = vec![PROJECT];
        if !self.exists(SESSION_V2) || self.exists(MESSAGE) || self.exists(PART) {
            needed.extend([SESSION, MESSAGE, PART]);
        }
        if self.exists(SESSION_V2) || self.exists(SESSION_PART) {
            needed.push(SESSION_V2);
        }
        if self.exists(SESSION_V2) || self.exists(SESSION_MESSAGE) {
            needed.push(SESSION_MESSAGE);
        }
        if self.exists(SESSION_PART) {
            needed.push(SESSION_PART);
        }
        let mut lacking = Vec::new();
        for table in needed {
            if self.exists(table) {
                lacking.extend(self.absent(table));
            } else {
                lacking.push(table.name);
            }
        }
        lacking
    }

    fn exists(&self, table: Table) -> bool {
        self.0.contains_key(table.name)
    }

    fn absent(&self, table: Table) -> impl Iterator<Item = &'static str> {
        let present = self.0.get(table.name).map_or(&[][..], Vec::as_slice);
        table.columns.iter().copied().filter(|&column| !present.iter().any(|own| own == column))
    }
}
