//! Where Codex's configuration is, and which of two assets with one name it takes.

mod instructions;
mod skills;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, PluginLayout, Syntax, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope, Trace};
use harnesslens_adapter_api::walk;

const HOOK_EVENTS: &str = "Interrupt PermissionRequest PostCompact PostModelRequest PostToolUse \
    PreCompact PreModelRequest PreToolUse SessionEnd SessionStart Stop SubagentStart SubagentStop \
    UserPromptSubmit";

/// A folder of configuration, with its `config.toml`.
struct Layer {
    scope: Scope,
    folder: PathBuf,
    file: Option<Node>,
}

impl Layer {
    fn read(config: &mut Config<'_, '_>, scope: Scope, folder: PathBuf) -> Self {
        Self { scope, file: config.open(scope, &folder.join("config.toml"), Syntax::Toml), folder }
    }
}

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
    let user = Layer::read(config, Scope::User, home.clone());
    let projects = match user.file.as_ref().filter(|it| it.get("project_root_markers").is_some()) {
        Some(it) => {
            config.project_folders_by(&it.texts("project_root_markers").collect::<Vec<_>>())
        }
        None => config.project_folders(),
    };
    let is_trusted = !user.file.as_ref().is_some_and(|file| is_distrusted(file, &projects));
    let trusted = if is_trusted { &projects[..] } else { &[] };
    // The nearest layer wins.
    let mut layers: Vec<_> =
        trusted.iter().map(|it| Layer::read(config, Scope::Project, it.join(".codex"))).collect();
    layers.push(user);
    let settings: Vec<_> = layers.iter().filter_map(|layer| layer.file.as_ref()).collect();

    let servers = config.merged_mcp_servers(&settings, "mcp_servers");
    config.add_ranked(servers);
    let agents: Vec<_> = layers.iter().flat_map(|layer| subagents(config, layer)).collect();
    config.add_ranked(agents);
    instructions::list(config, &home, trusted, &settings);
    let folders = projects.iter().map(|project| (Scope::Project, project.join(".codex")));
    skills::list(
        config,
        folders.chain([(Scope::User, home.clone())]).collect(),
        &projects,
        &settings,
    );

    let mut others = hooks(config, &layers);
    others.extend(plugins(config, &home, &settings));
    let feature = |name| settings.iter().find_map(|file| file.get("features")?.get(name)?.flag());
    let hooks_off = feature("hooks").or(feature("codex_hooks")) == Some(false);
    config.add(others.into_iter().map(|asset| {
        let is_off = hooks_off && asset.kind == Kind::Hook;
        asset.off_if(is_off)
    }));
}

/// Of such a project Codex takes only the skills. It asks about one that has no entry.
fn is_distrusted(user: &Node, projects: &[PathBuf]) -> bool {
    let level_of = |project: &PathBuf| {
        let (_, entry) =
            user.get("projects")?.entries().find(|(it, _)| is_same_path(it, project))?;
        entry.get("trust_level")?.text()
    };
    projects.iter().find_map(level_of) == Some("untrusted")
}

fn hooks(config: &mut Config<'_, '_>, layers: &[Layer]) -> Vec<Asset> {
    let workspace = config.inventory().workspace().to_owned();
    let mut found = Vec::new();
    for Layer { scope, folder, file } in layers {
        let own_file = config.open(*scope, &folder.join("hooks.json"), Syntax::Json);
        found
            .extend(file.iter().chain(&own_file).flat_map(|it| config.hooks(it, Some(&workspace))));
    }
    config.check_events(&mut found, &HOOK_EVENTS.split_whitespace().collect::<Vec<_>>());
    found
}

fn subagents(config: &mut Config<'_, '_>, layer: &Layer) -> Vec<Asset> {
    let (scope, folder) = (layer.scope, &layer.folder);
    let tables = layer.file.iter().filter_map(|file| file.get("agents")).flat_map(Node::entries);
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

/// The plugins, and the assets of those that are on.
fn plugins(config: &mut Config<'_, '_>, home: &Path, settings: &[&Node]) -> Vec<Asset> {
    let mut layout = PluginLayout::default();
    layout.manifest = Some(".codex-plugin/plugin.json");
    let mut found = Vec::new();
    for (id, folder) in config.plugin_folders(&home.join("plugins/cache")) {
        let versions = walk(&folder, 1).entries.into_iter().filter(|entry| entry.is_folder);
        let Some(newest) = versions.max_by_key(|version| numbers(version.name())) else { continue };
        let entries: Vec<_> =
            settings.iter().filter_map(|it| it.get("plugins")?.get(&id)).collect();
        let enabled = entries.iter().find_map(|entry| entry.get("enabled")?.flag());
        // The account, and no file, says which plugins of a remote marketplace are on.
        let enabled = enabled.unwrap_or(!entries.is_empty() || id.contains("-remote"));
        let plugin = Asset::new(Kind::Plugin, id, Scope::User, &newest.path).enabled(Some(enabled));
        found.extend(config.plugin_assets(&plugin, &newest.path, layout));
        found.push(plugin);
    }
    found
}

fn numbers(version: &str) -> Vec<Option<u64>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}
