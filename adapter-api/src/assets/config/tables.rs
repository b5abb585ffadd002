//! Assets that are entries of a file: MCP servers and hooks.

use std::path::Path;

use super::node::Value;
use super::{Config, Node, script};
use crate::assets::{Asset, Fault, Kind};

impl Config<'_, '_> {
    /// The MCP servers in the table that `parent` holds under `key`.
    pub fn mcp_servers(&mut self, parent: &Node, key: &str) -> Vec<Asset> {
        self.table(parent, key).map(|table| self.servers_in(table)).unwrap_or_default()
    }

    pub(super) fn servers_in(&mut self, table: &Node) -> Vec<Asset> {
        let server = |(name, _)| {
            let server = self.table(table, name)?;
            let flag = |key| server.get(key).and_then(Node::flag);
            let enabled = flag("enabled").or(flag("disabled").map(|disabled| !disabled));
            Some(server.asset(Kind::McpServer, name).enabled(enabled))
        };
        table.entries().filter_map(server).collect()
    }

    /// One asset for each handler in the `hooks` table of `parent`, grouped by matcher or not.
    /// A script with a relative path is looked for in `folder`, if that is known.
    pub fn hooks(&mut self, parent: &Node, folder: Option<&Path>) -> Vec<Asset> {
        let all_off = parent.get("disableAllHooks").and_then(Node::flag) == Some(true);
        let mut hooks = Vec::new();
        for (event, groups) in self.table(parent, "hooks").into_iter().flat_map(Node::entries) {
            // Harnesses keep their own state in this table too, but never in the shape of a hook.
            if groups.get("command").or(groups.get("hooks")).is_some() {
                self.inventory.flaw(groups.flaw(Fault::WrongType, Some(event)));
            }
            for handler in groups.items().iter().flat_map(handlers) {
                if !handler.is_table() {
                    self.inventory.flaw(handler.flaw(Fault::WrongType, Some(event)));
                    continue;
                }
                hooks.push(handler.asset(Kind::Hook, event).enabled(all_off.then_some(false)));
                if self.checking && !all_off {
                    let missing = script::missing(handler, folder, &self.variables);
                    missing.into_iter().for_each(|flaw| self.inventory.flaw(flaw));
                }
            }
        }
        hooks
    }

    fn table<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        let node = parent.get(key)?;
        let wrong = || node.flaw(Fault::WrongType, Some(key));
        self.reported(node.is_table().then_some(node).ok_or_else(wrong))
    }
}

fn handlers(group: &Node) -> &[Node] {
    match group.get("hooks").map(|inner| &inner.value) {
        Some(Value::List(handlers)) => handlers,
        _ => std::slice::from_ref(group),
    }
}
