//! The tables of a file whose entries are assets.

use super::limit::ALL_ENTRIES;
use super::{Config, Node};
use crate::assets::Fault;

impl Config<'_, '_> {
    /// Whether the `entries` of `table` are within the limit. If not, that is reported.
    pub(super) fn admit_entries(&mut self, entries: usize, table: &Node) -> bool {
        let total = self.taken.entries + entries;
        if self.reported(ALL_ENTRIES.check(total, &table.file)).is_none() {
            return false;
        }
        self.taken.entries = total;
        true
    }

    /// The table that `parent` holds under `key`. Any other value is reported.
    pub(super) fn table<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        let node = parent.get(key)?;
        if !node.is_table() {
            self.inventory.flaw(node.flaw(Fault::WrongType, Some(key)));
            return None;
        }
        Some(node)
    }
}
