//! Assets that are entries of a file: MCP servers and hooks.

use std::path::Path;

use super::limit::ALL_ENTRIES;
use super::node::Value;
use super::{Config, Node, script};
use crate::assets::{Asset, Fault, Kind};

/// An event's name is copied for each of its hooks, so a longer one is cut.
const MAX_EVENT_BYTES: usize = 1 << 10;

impl Config<'_, '_> {
    /// The MCP servers in the table that `parent` holds under `key`.
    pub fn mcp_servers(&mut self, parent: &Node, key: &str) -> Vec<Asset> {
        self.table(parent, key).map(|table| self.servers_in(table)).unwrap_or_default()
    }

    pub(super) fn servers_in(&mut self, table: &Node) -> Vec<Asset> {
        let mut servers = Vec::new();
        if !self.admit_entries(table.entries().count(), table) {
            return servers;
        }
        for (name, _) in table.entries() {
            let Some(server) = self.table(table, name) else { continue };
            let enabled = server.get("enabled").and_then(Node::flag);
            let disabled = server.get("disabled").and_then(Node::flag);
            let enabled = enabled.or(disabled.map(|disabled| !disabled));
            servers.push(server.asset(Kind::McpServer, name).enabled(enabled));
        }
        servers
    }

    /// One asset for each handler in the `hooks` table of `parent`, grouped by matcher or not.
    /// A script with a relative path is looked for in `folder`, if that is known.
    pub fn hooks(&mut self, parent: &Node, folder: Option<&Path>) -> Vec<Asset> {
        let all_off = parent.get("disableAllHooks").and_then(Node::flag) == Some(true);
        let mut hooks = Vec::new();
        let Some(events) = self.table(parent, "hooks") else { return hooks };
        // An event without handlers counts too, as it may give a flaw.
        let entries =
            events.entries().map(|(_, it)| it.items().iter().flat_map(handlers).count().max(1));
        if !self.admit_entries(entries.sum(), events) {
            return hooks;
        }
        for (event, groups) in events.entries() {
            let event = &event[..event.floor_char_boundary(MAX_EVENT_BYTES)];
            // Harnesses keep their own state in this table too, but never in the shape of a hook.
            if groups.get("command").or(groups.get("hooks")).is_some() {
                self.inventory.flaw(groups.flaw(Fault::WrongType, Some(event)));
            }
            for handler in groups.items().iter().flat_map(handlers) {
                if !handler.is_table() {
                    self.inventory.flaw(handler.flaw(Fault::WrongType, Some(event)));
                    continue;
                }
                let enabled = if all_off { Some(false) } else { None };
                hooks.push(handler.asset(Kind::Hook, event).enabled(enabled));
                if self.checking
                    && !all_off
                    && let Some(flaw) = script::missing(handler, folder, &self.variables)
                {
                    self.inventory.flaw(flaw);
                }
            }
        }
        hooks
    }

    /// Whether the `entries` of `table` are within the limit. If not, that is reported.
    fn admit_entries(&mut self, entries: usize, table: &Node) -> bool {
        let total = self.taken.entries + entries;
        if self.reported(ALL_ENTRIES.check(total, &table.file)).is_none() {
            return false;
        }
        self.taken.entries = total;
        true
    }

    fn table<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        let node = parent.get(key)?;
        if !node.is_table() {
            self.inventory.flaw(node.flaw(Fault::WrongType, Some(key)));
            return None;
        }
        Some(node)
    }
}

fn handlers(group: &Node) -> &[Node] {
    match group.get("hooks").map(|inner| &inner.value) {
        Some(Value::List(handlers)) => handlers,
        _ => std::slice::from_ref(group),
    }
}
