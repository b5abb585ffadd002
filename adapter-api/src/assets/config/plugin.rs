//! What a plugin brings, in the layout that the harnesses share.

use std::path::{Path, PathBuf};

use super::{Config, Node, Syntax};
use crate::assets::{Asset, Kind, Scope};

const MANIFESTS: [&str; 4] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".github/plugin/plugin.json",
    "plugin.json",
];
const ROOT_VARIABLES: [&str; 2] = ["CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"];

impl Config<'_, '_> {
    /// The folders `<marketplace>/<plugin>` below `folder`, each with its id, `plugin@marketplace`.
    pub fn plugin_folders(&mut self, folder: &Path) -> Vec<(String, PathBuf)> {
        let entries = self.walk(Scope::User, folder, 2).into_iter();
        let plugins = entries.filter(|entry| entry.is_folder && entry.depth == 2);
        let identified = plugins.filter_map(|entry| {
            let marketplace = entry.path.parent()?.file_name()?.to_string_lossy();
            Some((format!("{}@{marketplace}", entry.name()), entry.path))
        });
        identified.collect()
    }

    /// Lists `plugin` and, unless it is switched off, the assets in its folder `root`. They take
    /// its scope, and the name `<plugin>:<asset>`.
    pub fn add_plugin(&mut self, plugin: Asset, root: &Path) {
        let prefix = plugin.name.split('@').next().unwrap_or_default();
        let assets = if plugin.enabled == Some(false) { Vec::new() } else { self.bundled(root) };
        for mut asset in assets {
            if asset.kind != Kind::Hook {
                let name = format!("{prefix}:{}", asset.name);
                asset.aliases.push(std::mem::replace(&mut asset.name, name));
                let qualified = asset.aliases.iter().map(|alias| format!("{prefix}:{alias}"));
                let qualified: Vec<_> = qualified.filter(|alias| *alias != asset.name).collect();
                asset.aliases.extend(qualified);
                asset.aliases.push(format!("plugin:{}", asset.name));
            }
            asset.scope = plugin.scope;
            self.inventory.add(asset.plugin(Some(&plugin.name)));
        }
        self.inventory.add(plugin);
    }

    /// The assets in a plugin's folder. They are read in the user's scope even if a project
    /// installed the plugin, since the project does not share these files.
    fn bundled(&mut self, root: &Path) -> Vec<Asset> {
        let scope = Scope::User;
        let mut assets = self.skills(scope, &root.join("skills"), 1, &[]);
        assets.extend(self.files(Kind::Command, scope, &root.join("commands"), ".md"));
        for mut agent in self.files(Kind::Subagent, scope, &root.join("agents"), ".md") {
            agent.name.truncate(agent.name.trim_end_matches(".agent").len());
            assets.push(self.named(agent, &[]));
        }
        if let Some(file) = self.open(scope, &root.join(".mcp.json"), Syntax::Jsonc) {
            assets.extend(self.servers_in(file.get("mcpServers").unwrap_or(&file)));
        }

        let known = self.variables.len();
        for name in ROOT_VARIABLES {
            self.variable(name, root);
        }
        for name in ["hooks/hooks.json", "hooks.json"].into_iter().chain(MANIFESTS) {
            let Some(file) = self.open(scope, &root.join(name), Syntax::Jsonc) else { continue };
            // A manifest may give a path where the other files give a table.
            if file.get("hooks").is_some_and(Node::is_table) {
                assets.extend(self.hooks(&file, None));
            }
            if file.get("mcpServers").is_some_and(Node::is_table) {
                assets.extend(self.mcp_servers(&file, "mcpServers"));
            }
        }
        self.variables.truncate(known);
        assets
    }
}
