//! Tells apart the subagents of 1.0.x, whose rows are mixed into the main file without an id.
//!
//! Each is a chain of `parentUuid`s, and is named after its first row.

use std::collections::VecDeque;

use crate::record::Row;

/// How many rows back the parent of a row is looked for.
const CHAIN_ROWS: usize = 1024;

#[derive(Default)]
pub(crate) struct Chains {
    /// Newest first.
    rows: VecDeque<ChainRow>,
}

struct ChainRow {
    uuid: String,
    agent: String,
}

impl Chains {
    pub(crate) fn agent_of(&mut self, row: &Row<'_>) -> &str {
        let uuid = row.uuid.as_deref().unwrap_or("sidechain");
        let parent_uuid = row.parent_uuid.as_deref();
        let agent = match self.rows.iter().find(|known| parent_uuid == Some(&known.uuid)) {
            Some(parent) => parent.agent.clone(),
            None => uuid.to_owned(),
        };
        self.rows.truncate(CHAIN_ROWS - 1);
        self.rows.push_front(ChainRow { uuid: uuid.to_owned(), agent });
        &self.rows[0].agent
    }
}
