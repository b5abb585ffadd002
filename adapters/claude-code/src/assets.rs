//! Where Claude Code's configuration is, and which of two assets with one name it takes.

use std::collections::HashSet;
use std::path::PathBuf;

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope, Trace};

const BUILT_IN_SKILLS: &str = "batch claude-api claude-in-chrome code-review dataviz debug doctor \
    fewer-permission-prompts init insights keybindings-help loop plugin-authoring pr-comments \
    review run schedule security-review simplify statusline update-config verify \
    workflow-authoring anthropic-skills:* mcp__*";
const BUILT_IN_SUBAGENTS: &str =
    "Bash Explore Plan claude claude-code-guide fork general-purpose statusline-setup";
/// The editor, the browser extension, and the connectors of an account.
const BUILT_IN_SERVERS: &str = "ide claude-in-chrome computer-use claude_ai_*";

pub(crate) fn trace(inventory: &mut Inventory<'_>) {
    for (kind, built_in) in [
        (Kind::Skill, BUILT_IN_SKILLS),
        (Kind::Command, ""),
        (Kind::Subagent, BUILT_IN_SUBAGENTS),
        (Kind::McpServer, BUILT_IN_SERVERS),
    ] {
        inventory.trace(Trace::new(kind, true).built_in(built_in.split_whitespace()));
    }
}

pub(crate) fn list(config: &mut Config<'_, '_>) {
    let home = config.inventory().home().to_owned();
    let workspace = config.inventory().workspace().to_owned();
    let projects = config.project_folders();
    let mut folders = vec![(Scope::User, home.clone())];
    folders.extend(projects.iter().map(|project| (Scope::Project, project.join(".claude"))));

    instructions(config, &folders, &projects);
    skills_and_commands(config, &folders);
    // For subagents, unlike skills, the project comes before the user.
    folders.rotate_left(1);
    subagents(config, &folders);
    mcp_servers(config, &projects);

    config.variable("CLAUDE_PROJECT_DIR", &workspace);
    let settings = [
        (Scope::Local, workspace.join(".claude/settings.local.json")),
        (Scope::Project, workspace.join(".claude/settings.json")),
        (Scope::User, home.join("settings.json")),
    ];
    let settings: Vec<_> = settings
        .iter()
        .filter_map(|(scope, path)| config.open(*scope, path, Syntax::Json))
        .collect();
    for file in &settings {
        let hooks = config.hooks(file, Some(&workspace));
        config.add(hooks);
    }
    plugins(config, &settings, &projects);
}

fn instructions(config: &mut Config<'_, '_>, folders: &[(Scope, PathBuf)], projects: &[PathBuf]) {
    let mut found = Vec::new();
    for (scope, folder) in folders {
        found.extend(config.instructions(*scope, &folder.join("CLAUDE.md")));
        found.extend(config.files(Kind::Instructions, *scope, &folder.join("rules"), ".md"));
    }
    for project in projects {
        found.extend(config.instructions(Scope::Project, &project.join("CLAUDE.md")));
        found.extend(config.instructions(Scope::Local, &project.join("CLAUDE.local.md")));
    }
    config.add(found);
}

/// Both are started as `/name`, and a skill wins over a command.
fn skills_and_commands(config: &mut Config<'_, '_>, folders: &[(Scope, PathBuf)]) {
    let mut skills = Vec::new();
    let mut commands = Vec::new();
    for (scope, folder) in folders {
        skills.extend(config.skills(*scope, &folder.join("skills"), 1, &[]));
        commands.extend(config.files(Kind::Command, *scope, &folder.join("commands"), ".md"));
    }
    config.add_ranked(skills.into_iter().chain(commands));
}

fn subagents(config: &mut Config<'_, '_>, folders: &[(Scope, PathBuf)]) {
    let mut found = Vec::new();
    for (scope, folder) in folders {
        let files = config.files(Kind::Subagent, *scope, &folder.join("agents"), ".md");
        let definitions = files.into_iter().filter(|file| !file.path.ends_with("README.md"));
        found.extend(definitions.map(|file| config.named(file, &["name", "description"])));
    }
    config.add_ranked(found);
}

fn mcp_servers(config: &mut Config<'_, '_>, projects: &[PathBuf]) {
    let state = config.open(Scope::User, &state_file(config.inventory()), Syntax::Json);
    let local = state.as_ref().map(|state| project_states(state, projects)).unwrap_or_default();

    let mut servers: Vec<Asset> = Vec::new();
    let mut local_names = HashSet::new();
    for spelling in &local {
        for mut server in config.mcp_servers(spelling, "mcpServers") {
            server.scope = Scope::Local;
            // A server under two spellings of one folder does not shadow itself.
            if local_names.insert(server.name.clone()) {
                servers.push(server);
            }
        }
    }
    for project in projects {
        if let Some(file) = config.open(Scope::Project, &project.join(".mcp.json"), Syntax::Json) {
            servers.extend(config.mcp_servers(&file, "mcpServers"));
        }
    }
    if let Some(state) = &state {
        servers.extend(config.mcp_servers(state, "mcpServers"));
    }
    let disabled: HashSet<_> = local.into_iter().flat_map(disabled_servers).collect();
    for server in &mut servers {
        if disabled.contains(server.name.as_str()) {
            server.enabled = Some(false);
        }
    }
    config.add_ranked(servers);
}

/// What `.claude.json` holds for the first of `projects` that it knows. On Windows the terminal
/// and the editor spell a folder differently, and each spelling has an entry.
fn project_states<'n>(state: &'n Node, projects: &[PathBuf]) -> Vec<&'n Node> {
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

fn disabled_servers(project_state: &Node) -> impl Iterator<Item = &str> {
    let keys = ["disabledMcpServers", "disabledMcpjsonServers"];
    let lists = keys.into_iter().filter_map(|key| project_state.get(key));
    lists.flat_map(Node::items).filter_map(Node::text)
}

/// `.claude.json` lies beside the usual home, and inside one that has been moved.
fn state_file(inventory: &Inventory<'_>) -> PathBuf {
    let usual = inventory.user_home().filter(|user| user.join(".claude") == inventory.home());
    usual.unwrap_or(inventory.home()).join(".claude.json")
}

fn plugins(config: &mut Config<'_, '_>, settings: &[Node], projects: &[PathBuf]) {
    let path = config.inventory().home().join("plugins/installed_plugins.json");
    let Some(file) = config.open(Scope::User, &path, Syntax::Json) else { return };
    for (id, entry) in file.get("plugins").into_iter().flat_map(Node::entries) {
        // The first version of the file has one installation where the second has a list.
        let installs = if entry.is_table() { std::slice::from_ref(entry) } else { entry.items() };
        let applying =
            installs.iter().filter_map(|install| Some((scope(install, projects)?, install)));
        let Some((scope, install)) = applying.max_by_key(|(scope, _)| *scope) else { continue };
        let enabled = settings.iter().find_map(|file| file.get("enabledPlugins")?.get(id)?.flag());
        let mut plugin = install.asset(Kind::Plugin, id).enabled(enabled);
        plugin.scope = scope;
        match install.get("installPath").and_then(Node::text) {
            Some(root) => config.add_plugin(plugin, &path.with_file_name("").join(root)),
            None => config.add([plugin]),
        }
    }
}

/// `None` for an installation that belongs to another project.
fn scope(install: &Node, projects: &[PathBuf]) -> Option<Scope> {
    let scope = match install.get("scope").and_then(Node::text) {
        Some("project") => Scope::Project,
        Some("local") => Scope::Local,
        _ => return Some(Scope::User),
    };
    let project = install.get("projectPath")?.text()?;
    if projects.iter().any(|own| is_same_path(project, own)) { Some(scope) } else { None }
}
