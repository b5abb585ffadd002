//! MCP servers.

use std::path::Path;

use super::{Config, Node, script};
use crate::assets::{Asset, Fault, Kind};

/// A server of any other type is provided by the program that starts the harness.
const STARTED_TYPES: [&str; 6] = ["stdio", "local", "http", "streamable-http", "sse", "ws"];

impl Config<'_, '_> {
    /// The MCP servers in the table that `parent` holds under `key`.
    pub fn mcp_servers(&mut self, parent: &Node, key: &str) -> Vec<Asset> {
        self.table(parent, key).map(|table| self.servers_in(table)).unwrap_or_default()
    }

    /// The MCP servers in `table`.
    pub fn servers_in(&mut self, table: &Node) -> Vec<Asset> {
        let workspace = self.inventory.workspace().to_owned();
        self.servers_from(table, Some(&workspace))
    }

    /// A script with a relative path is looked for in `folder`, if that is known.
    pub(super) fn servers_from(&mut self, table: &Node, folder: Option<&Path>) -> Vec<Asset> {
        if !self.admit_entries(table.entries().count(), table) {
            return Vec::new();
        }
        let tables: Vec<_> = table
            .entries()
            .filter_map(|(name, _)| Some((name, self.table(table, name)?)))
            .collect();
        tables
            .into_iter()
            .map(|(name, server)| self.server(name, server, &[server], folder))
            .collect()
    }

    /// The MCP servers under `key` in `files`, for a harness that merges the tables of one name.
    /// The first file to set a key wins. A table that only amends a server is not listed. One that
    /// amends none is a flaw even if it is switched off, since the whole configuration is refused.
    pub fn merged_mcp_servers(&mut self, files: &[&Node], key: &str) -> Vec<Asset> {
        let mut tables: Vec<_> = files.iter().filter_map(|file| self.table(file, key)).collect();
        tables.retain(|table| self.admit_entries(table.entries().count(), table));
        let mut servers = Vec::new();
        for table in &tables {
            for (name, _) in table.entries() {
                let Some(server) = self.table(table, name) else { continue };
                let layers: Vec<_> = tables.iter().filter_map(|table| table.get(name)).collect();
                let mut asset =
                    self.server(name, server, &layers, Some(self.inventory.workspace()));
                if is_defined(server) {
                    servers.push(asset);
                } else if !layers.iter().any(|layer| is_defined(layer)) {
                    for flaw in asset.flaws.drain(..) {
                        self.inventory.flaw(flaw.kind(Some(Kind::McpServer)).asset(Some(name)));
                    }
                    servers.push(asset);
                }
            }
        }
        servers
    }

    fn server(&self, name: &str, server: &Node, layers: &[&Node], folder: Option<&Path>) -> Asset {
        let get = |key: &str| layers.iter().find_map(|layer| layer.get(key));
        let disabled = get("disabled").and_then(Node::flag);
        let enabled = get("enabled").and_then(Node::flag).or(disabled.map(|disabled| !disabled));
        let asset = server.asset(Kind::McpServer, name).enabled(enabled);
        if !self.checking {
            return asset;
        }
        if !is_defined(server) {
            let server_type = get("type").and_then(Node::text);
            let is_started = server_type.is_none_or(|it| STARTED_TYPES.contains(&it));
            return asset.flaws(is_started.then(|| server.flaw(Fault::NoCommandOrUrl, None)));
        }
        let launch = script::Launch {
            command: get("command"),
            arguments: get("args").map_or(&[], Node::items),
            folder: get("cwd"),
            has_own_path: get("env").is_some_and(|env| env.get("PATH").is_some()),
        };
        asset.flaws(launch.check(folder, &self.variables))
    }
}

fn is_defined(server: &Node) -> bool {
    let mut texts = ["command", "url"].into_iter().filter_map(|key| server.get(key)?.text());
    texts.any(|text| !text.trim().is_empty())
}
