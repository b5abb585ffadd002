//! The tables and columns that are read, and which of them a database lacks.

use std::collections::HashSet;

use rusqlite::Connection;

/// Tables that OpenCode creates and leaves empty. Rows in them mean that the format has moved on.
pub const DORMANT: [&str; 2] = ["session_message", "session_input"];

/// Every table that may be read.
pub const TABLES: [&str; 6] = ["session", "message", "part", "project", DORMANT[0], DORMANT[1]];

const SESSION: &[&str] = &[
    "session.id",
    "session.parent_id",
    "session.directory",
    "session.version",
    "session.time_created",
];
pub const MESSAGE: &[&str] =
    &["message.id", "message.session_id", "message.time_created", "message.data"];
pub const PART: &[&str] = &["part.id", "part.session_id", "part.message_id", "part.data"];
pub const PROJECT: &[&str] = &["project.id", "project.worktree"];

/// The columns that a database has, as `table.column`.
pub struct Schema(HashSet<String>);

impl Schema {
    pub fn of(db: &Connection) -> rusqlite::Result<Self> {
        let mut columns = HashSet::new();
        for table in TABLES {
            db.pragma(None, "table_info", table, |column| {
                columns.insert(format!("{table}.{}", column.get::<_, String>("name")?));
                Ok(())
            })?;
        }
        Ok(Self(columns))
    }

    pub fn has(&self, columns: &[&str]) -> bool {
        columns.iter().all(|&column| self.0.contains(column))
    }

    /// Whether most of the telling columns are there, so that one change does not hide a database.
    pub fn is_opencode(&self) -> bool {
        let telling = ["session.directory", "message.data", "part.message_id"];
        telling.iter().filter(|&column| self.has(&[column])).count() >= 2
    }

    /// The needed columns that are absent. A table that is absent as a whole is named once.
    pub fn lacking(&self) -> Vec<&'static str> {
        let needed =
            [("session", SESSION), ("message", MESSAGE), ("part", PART), ("project", PROJECT)];
        let lacking = needed.into_iter().flat_map(|(table, columns)| {
            let absent: Vec<_> = columns.iter().copied().filter(|c| !self.has(&[c])).collect();
            if absent.len() == columns.len() { vec![table] } else { absent }
        });
        lacking.collect()
    }
}
