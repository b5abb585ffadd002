//! Where Codex's configuration is, and which of two assets with one name it takes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope, Trace};
use harnesslens_adapter_api::walk;

/// Skills may be grouped in folders.
const SKILL_DEPTH: usize = 3;

pub(crate) fn trace(inventory: &mut Inventory<'_>) {
    // Codex unpacks its own skills here, which gives the names of those that a later release adds.
    let system = walk(&inventory.home().join("skills/.system"), 1).entries;
    let system = system.iter().filter(|entry| entry.is_folder).map(|entry| entry.name());
    let shipped = ["imagegen", "openai-docs", "plugin-creator", "skill-creator", "skill-installer"];
    // Only a skill that a person names is recorded. The model just reads the file of any other.
    inventory.trace(Trace::new(Kind::Skill, false).built_in(shipped).built_in(system));
    inventory.trace(Trace::new(Kind::Subagent, true).built_in(["default", "explorer", "worker"]));
    inventory.trace(Trace::new(Kind::McpServer, true).built_in(["codex_apps*"]));
}

pub(crate) fn list(config: &mut Config<'_, '_>) {
    let home = config.inventory().home().to_owned();
    let workspace = config.inventory().workspace().to_owned();
    let projects = config.project_folders();
    // The layers of configuration, of which the nearest wins.
    let mut layers: Vec<_> =
        projects.iter().map(|it| (Scope::Project, it.join(".codex"))).collect();
    layers.push((Scope::User, home.clone()));

    let mut settings = Vec::new();
    let mut servers = Vec::new();
    let mut agents = Vec::new();
    let mut others = config.files(Kind::Command, Scope::User, &home.join("prompts"), ".md");
    for (scope, folder) in &layers {
        let file = config.open(*scope, &folder.join("config.toml"), Syntax::Toml);
        let hooks = config.open(*scope, &folder.join("hooks.json"), Syntax::Json);
        others.extend(file.iter().chain(&hooks).flat_map(|it| config.hooks(it, Some(&workspace))));
        others.extend(config.files(Kind::Instructions, *scope, &folder.join("rules"), ".rules"));
        servers.extend(file.iter().flat_map(|file| config.mcp_servers(file, "mcp_servers")));
        agents.extend(subagents(config, *scope, folder, file.as_ref()));
        settings.extend(file);
    }
    config.add(others);
    config.add_ranked(servers);
    config.add_ranked(agents);

    instructions(config, Scope::User, &home);
    for project in &projects {
        instructions(config, Scope::Project, project);
    }
    skills(config, layers, &projects, &settings);
    plugins(config, &home, &settings);
}

/// Codex takes one file from each folder: the first that is not empty.
fn instructions(config: &mut Config<'_, '_>, scope: Scope, folder: &Path) {
    let first = config.instructions(scope, &folder.join("AGENTS.override.md"));
    let winner = first.as_ref().filter(|file| file.bytes > Some(0)).map(|file| file.path.clone());
    let second = config.instructions(scope, &folder.join("AGENTS.md"));
    config.add(first.into_iter().chain(second.map(|file| file.shadowed_by(winner))));
}

fn subagents(
    config: &mut Config<'_, '_>,
    scope: Scope,
    folder: &Path,
    settings: Option<&Node>,
) -> Vec<Asset> {
    let tables = settings.and_then(|file| file.get("agents")).into_iter().flat_map(Node::entries);
    let roles: Vec<_> = tables.filter(|(_, role)| role.is_table()).collect();
    let files = roles.iter().filter_map(|(_, role)| role.get("config_file")?.text());
    let claimed: HashSet<_> = files.map(|file| folder.join(file)).collect();

    let mut agents: Vec<_> =
        roles.iter().map(|(name, it)| it.asset(Kind::Subagent, name)).collect();
    for mut agent in config.files(Kind::Subagent, scope, &folder.join("agents"), ".toml") {
        let file = config.open(scope, &agent.path, Syntax::Toml);
        if let Some(name) = file.as_ref().and_then(|file| file.get("name")?.text()) {
            agent.name = name.into();
        }
        if !claimed.contains(&*agent.path) {
            agents.push(agent);
        }
    }
    agents
}

/// Two skills with one name are both offered, so none is shadowed.
fn skills(
    config: &mut Config<'_, '_>,
    mut folders: Vec<(Scope, PathBuf)>,
    projects: &[PathBuf],
    settings: &[Node],
) {
    folders.extend(projects.iter().map(|project| (Scope::Project, project.join(".agents"))));
    folders.extend(config.inventory().user_home().map(|user| (Scope::User, user.join(".agents"))));
    let switches = settings.iter().filter_map(|file| file.get("skills")?.get("config"));
    let switches = Switches::new(switches.flat_map(Node::items).collect());
    for (scope, folder) in folders {
        let skills = config.skills(scope, &folder.join("skills"), SKILL_DEPTH, &["description"]);
        config.add(skills.into_iter().map(|skill| {
            let switch = switches.first_about(&skill);
            skill.enabled(switch.and_then(|switch| switch.get("enabled")?.flag()))
        }));
    }
}

/// The entries that switch skills on or off, each by a name or by a path.
struct Switches<'n> {
    entries: Vec<&'n Node>,
    /// Indexes into `entries`, by their names and paths in lower case.
    by_subject: HashMap<PathBuf, Vec<usize>>,
}

impl<'n> Switches<'n> {
    fn new(entries: Vec<&'n Node>) -> Self {
        let mut by_subject: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for subject in ["name", "path"].into_iter().filter_map(|key| entry.get(key)?.text()) {
                by_subject.entry(subject.to_lowercase().into()).or_default().push(index);
            }
        }
        Self { entries, by_subject }
    }

    fn first_about(&self, skill: &Asset) -> Option<&'n Node> {
        let mut candidates: Vec<usize> = Vec::new();
        for subject in skill.path.ancestors().take(2).chain([Path::new(&skill.name)]) {
            let subject = subject.to_string_lossy().to_lowercase();
            candidates.extend(self.by_subject.get(Path::new(&subject)).into_iter().flatten());
        }
        candidates.retain(|&index| is_about(self.entries[index], skill));
        candidates.into_iter().min().map(|index| self.entries[index])
    }
}

fn is_about(switch: &Node, skill: &Asset) -> bool {
    let name = switch.get("name").and_then(Node::text);
    let path = switch.get("path").and_then(Node::text);
    name == Some(&skill.name)
        || path
            .is_some_and(|path| skill.path.ancestors().take(2).any(|own| is_same_path(path, own)))
}

fn plugins(config: &mut Config<'_, '_>, home: &Path, settings: &[Node]) {
    for (id, folder) in config.plugin_folders(&home.join("plugins/cache")) {
        let versions = walk(&folder, 1).entries.into_iter().filter(|entry| entry.is_folder);
        let Some(newest) = versions.max_by_key(|version| numbers(version.name())) else { continue };
        let enabled =
            settings.iter().find_map(|file| file.get("plugins")?.get(&id)?.get("enabled")?.flag());
        let plugin = Asset::new(Kind::Plugin, id, Scope::User, &newest.path).enabled(enabled);
        config.add_plugin(plugin, &newest.path);
    }
}

fn numbers(version: &str) -> Vec<Option<u64>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}
