//! The files of settings, and what they switch off.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope};

/// Of a single value the first file's applies. The lists of all files are joined.
pub(super) struct Settings {
    pub files: Vec<Node>,
    /// `.claude.json`
    pub state: Option<Node>,
    /// The servers that are off, wherever they are defined.
    disabled_servers: HashSet<String>,
    /// The servers that are not taken from a project's `.mcp.json`.
    rejected_servers: HashSet<String>,
    denied_subagents: HashSet<String>,
}

impl Settings {
    pub fn read(config: &mut Config<'_, '_>, projects: &[PathBuf]) -> Self {
        let workspace = config.inventory().workspace().join(".claude");
        let mut paths = vec![(Scope::Local, workspace.join("settings.local.json"))];
        // Of the repository's root, only the local settings apply in a folder below it.
        if let [_, .., root] = projects {
            paths.push((Scope::Local, root.join(".claude/settings.local.json")));
        }
        paths.push((Scope::Project, workspace.join("settings.json")));
        paths.push((Scope::User, config.inventory().home().join("settings.json")));
        let files: Vec<_> = paths
            .iter()
            .filter_map(|(scope, path)| config.open(*scope, path, Syntax::Json))
            .collect();
        let state = config.open(Scope::User, &state_file(config.inventory()), Syntax::Json);

        let local = state.as_ref().map(|state| project_states(state, projects)).unwrap_or_default();
        let denied = files.iter().filter_map(|file| file.get("deniedMcpServers"));
        let denied = denied.flat_map(Node::items).filter_map(|it| it.get("serverName")?.text());
        let disabled = local.iter().flat_map(|state| state.texts("disabledMcpServers"));
        let rejecting = files.iter().chain(local.iter().copied());
        let rejected = rejecting.flat_map(|table| table.texts("disabledMcpjsonServers"));
        let permissions = files.iter().filter_map(|file| file.get("permissions"));
        let subagents = permissions.flat_map(|it| it.texts("deny")).filter_map(subagent_in);
        Self {
            disabled_servers: denied.chain(disabled).map(String::from).collect(),
            rejected_servers: rejected.map(String::from).collect(),
            denied_subagents: subagents.map(String::from).collect(),
            files,
            state,
        }
    }

    /// The entry `name` of the table `key`.
    pub fn entry(&self, key: &str, name: &str) -> Option<&Node> {
        self.files.iter().find_map(|file| file.get(key)?.get(name))
    }

    /// `asset`, switched on or off as these settings have it. Its own table has no say.
    pub fn applied_to(&self, asset: Asset) -> Asset {
        let is_off = match asset.kind {
            Kind::Hook | Kind::StatusLine => self.disables_hooks(),
            Kind::Skill | Kind::Command => asset.plugin.is_none() && self.hides_skill(&asset),
            Kind::Subagent => self.denied_subagents.contains(&asset.name),
            Kind::McpServer => self.disables_server(&asset),
            Kind::Instructions => self.excludes(&asset.path),
            _ => false,
        };
        asset.enabled(is_off.then_some(false))
    }

    fn disables_hooks(&self) -> bool {
        self.files.iter().find_map(|file| file.get("disableAllHooks")?.flag()) == Some(true)
    }

    /// The setting names a skill by its folder, which is the alias of one that has another name.
    fn hides_skill(&self, skill: &Asset) -> bool {
        let name = skill.aliases.first().unwrap_or(&skill.name);
        self.entry("skillOverrides", name).and_then(Node::text) == Some("off")
    }

    fn disables_server(&self, server: &Asset) -> bool {
        if server.plugin.is_some() {
            return self.disabled_servers.contains(&format!("plugin:{}", server.name));
        }
        self.disabled_servers.contains(&server.name)
            || (server.path.ends_with(".mcp.json") && self.rejected_servers.contains(&server.name))
    }

    fn excludes(&self, path: &Path) -> bool {
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut patterns = self.files.iter().flat_map(|file| file.texts("claudeMdExcludes"));
        patterns.any(|pattern| fast_glob::glob_match(pattern, &path))
    }
}

/// The subagent in a rule of permission such as `Agent(name)`.
fn subagent_in(rule: &str) -> Option<&str> {
    rule.strip_prefix("Agent(").or_else(|| rule.strip_prefix("Task("))?.strip_suffix(')')
}

/// What `.claude.json` holds for the first of `projects` that it knows. On Windows the terminal
/// and the editor spell a folder differently, and each spelling has an entry.
pub(super) fn project_states<'n>(state: &'n Node, projects: &[PathBuf]) -> Vec<&'n Node> {
    let mut states = Vec::new();
    for project in projects {
        for (written, state) in state.get("projects").into_iter().flat_map(Node::entries) {
            if is_same_path(written, project) {
                states.push(state);
            }
        }
        if !states.is_empty() {
            break;
        }
    }
    states
}

/// `.claude.json` lies beside the usual home, and inside one that has been moved.
fn state_file(inventory: &Inventory<'_>) -> PathBuf {
    let usual = inventory.user_home().filter(|user| user.join(".claude") == inventory.home());
    usual.unwrap_or(inventory.home()).join(".claude.json")
}
