//! What a plugin brings, in the layout that the harnesses share.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::{Config, Node, Syntax};
use crate::assets::{Asset, Fault, Kind, Scope};

/// A plugin's files are read in the user's scope even if a project installed the plugin, since the
/// project does not share them.
const SCOPE: Scope = Scope::User;
const MANIFESTS: [&str; 4] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".github/plugin/plugin.json",
    "plugin.json",
];
const ROOT_VARIABLES: [&str; 2] = ["CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"];

/// How one harness reads a plugin's folder.
#[derive(Default, Clone, Copy)]
#[non_exhaustive]
pub struct PluginLayout<'a> {
    /// The manifest that it looks for first, such as `.codex-plugin/plugin.json`.
    pub manifest: Option<&'a str>,
    /// The plugin's entry in its marketplace, which may declare paths as a manifest does.
    pub entry: Option<&'a Node>,
    /// Whether `skills/` is read even if other folders of skills are declared.
    pub keeps_skills_folder: bool,
}

/// A plugin's folder, and what its manifest and entry declare.
struct Plugin<'a> {
    root: &'a Path,
    declarations: Vec<&'a Node>,
}

impl Plugin<'_> {
    /// Each value under `key`, or each item if that is a list.
    fn declared(&self, key: &str) -> Vec<&Node> {
        let values = self.declarations.iter().filter_map(|table| table.get(key));
        let items = values.flat_map(|it| match it.items() {
            [] => std::slice::from_ref(it),
            items => items,
        });
        items.collect()
    }

    /// The paths under `key`, without those that lead out of the plugin's folder.
    fn paths(&self, key: &str) -> Vec<PathBuf> {
        let is_inside =
            |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
        let paths = self.declared(key).into_iter().filter_map(Node::text).map(Path::new);
        let inside = paths.filter(|path| path.components().all(is_inside));
        inside.map(|path| self.root.join(path).components().collect()).collect()
    }

    /// The paths under `key`, or else the folder of that name.
    fn paths_or_default(&self, key: &str) -> Vec<PathBuf> {
        if self.declared(key).is_empty() { vec![self.root.join(key)] } else { self.paths(key) }
    }
}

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

    /// Lists `plugin` and the assets in its folder `root`, as [`Self::plugin_assets`] finds them.
    pub fn add_plugin(&mut self, plugin: Asset, root: &Path) {
        let assets = self.plugin_assets(&plugin, root, PluginLayout::default());
        self.add(assets.into_iter().chain([plugin]));
    }

    /// The assets in the folder `root` of `plugin`, unless it is switched off. They take its scope,
    /// and the name `<plugin>:<asset>`.
    pub fn plugin_assets(
        &mut self,
        plugin: &Asset,
        root: &Path,
        layout: PluginLayout<'_>,
    ) -> Vec<Asset> {
        if plugin.enabled == Some(false) {
            return Vec::new();
        }
        let mut manifests = layout.manifest.into_iter().chain(MANIFESTS).map(|it| root.join(it));
        let manifest = manifests.find(|path| path.exists());
        let manifest = manifest.and_then(|path| self.open(SCOPE, &path, Syntax::Jsonc));
        let folder = Plugin { root, declarations: manifest.iter().chain(layout.entry).collect() };

        let mut assets = self.plugin_skills(&folder, layout.keeps_skills_folder);
        assets.extend(self.plugin_files(&folder, Kind::Command, "commands"));
        for mut agent in self.plugin_files(&folder, Kind::Subagent, "agents") {
            agent.name.truncate(agent.name.trim_end_matches(".agent").len());
            assets.push(self.named(agent, &[]));
        }
        // A file may be declared that is found anyway.
        let mut seen = HashSet::new();
        assets.retain(|asset| seen.insert((asset.path.to_path_buf(), asset.name.clone())));
        assets.extend(self.plugin_tables(&folder));

        let own_name = manifest.as_ref().and_then(|manifest| manifest.get("name")?.text());
        let prefix = own_name.or(plugin.name.split('@').next()).unwrap_or_default();
        for asset in &mut assets {
            if asset.kind != Kind::Hook {
                qualify(asset, prefix);
            }
            asset.scope = plugin.scope;
            asset.plugin = Some(plugin.name.clone());
            asset.flaws.retain(|flaw| flaw.fault != Fault::NoFrontMatter);
        }
        assets
    }

    /// A declared folder is one skill, or holds several. A plugin may also be one skill itself.
    fn plugin_skills(&mut self, plugin: &Plugin<'_>, keeps_folder: bool) -> Vec<Asset> {
        let mut folders = plugin.paths("skills");
        let usual = plugin.root.join("skills");
        if plugin.declared("skills").is_empty() && !usual.exists() {
            return self.skill(SCOPE, plugin.root, &[]).into_iter().collect();
        }
        if keeps_folder || folders.is_empty() {
            folders.push(usual);
        }
        let mut skills = Vec::new();
        for folder in folders {
            match self.skill(SCOPE, &folder, &[]) {
                Some(skill) => skills.push(skill),
                None => skills.extend(self.skills(SCOPE, &folder, 1, &[])),
            }
        }
        skills
    }

    /// A manifest declares these by files, by folders, or in a table of names.
    fn plugin_files(&mut self, plugin: &Plugin<'_>, kind: Kind, key: &str) -> Vec<Asset> {
        let named = plugin.declared(key).into_iter().flat_map(Node::entries);
        let mut assets: Vec<_> = named.map(|(name, entry)| entry.asset(kind, name)).collect();
        for path in plugin.paths_or_default(key) {
            if path.is_file() {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                assets.extend(self.file(kind, &name, SCOPE, &path));
            } else {
                assets.extend(self.files(kind, SCOPE, &path, ".md"));
            }
        }
        assets
    }

    /// The MCP servers and hooks: of the usual files, of declared files, and of the manifest itself.
    fn plugin_tables(&mut self, plugin: &Plugin<'_>) -> Vec<Asset> {
        let known = self.variables.len();
        for name in ROOT_VARIABLES {
            self.variable(name, plugin.root);
        }
        let mut assets = Vec::new();
        for (key, usual) in
            [("mcpServers", &[".mcp.json"][..]), ("hooks", &["hooks/hooks.json", "hooks.json"])]
        {
            let mut paths: Vec<_> = usual.iter().map(|name| plugin.root.join(name)).collect();
            paths.extend(plugin.paths(key));
            paths.sort();
            paths.dedup();
            let files: Vec<_> =
                paths.iter().filter_map(|path| self.open(SCOPE, path, Syntax::Jsonc)).collect();
            for table in files.iter().chain(plugin.declared(key)) {
                let table = table.get(key).unwrap_or(table);
                assets.extend(match key {
                    "hooks" => self.hooks_in(table, None),
                    _ => self.servers_from(table, None),
                });
            }
        }
        self.variables.truncate(known);
        assets
    }
}

/// Names `asset` for its plugin, and keeps each form that events may give as an alias.
fn qualify(asset: &mut Asset, prefix: &str) {
    let name = format!("{prefix}:{}", asset.name);
    asset.aliases.push(std::mem::replace(&mut asset.name, name));
    let qualified = asset.aliases.iter().map(|alias| format!("{prefix}:{alias}"));
    let qualified: Vec<_> = qualified.filter(|alias| *alias != asset.name).collect();
    asset.aliases.extend(qualified);
    asset.aliases.push(format!("plugin:{}", asset.name));
}
