//! Rows as they are held in memory, between the transaction and the events.

use std::collections::HashSet;

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_sqlite::{Row, integer};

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

pub fn time(row: &rusqlite::Row<'_>, column: &str) -> Option<Timestamp> {
    Timestamp::from_millis(integer(row, column)?)
}
