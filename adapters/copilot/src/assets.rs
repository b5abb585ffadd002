//! Where Copilot CLI's configuration is, and which of two assets with one name it takes.

use std::mem;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax};
use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope, Trace};

const BUILT_IN_SKILLS: &str = "customize-cloud-agent github-pr-media";
const BUILT_IN_SUBAGENTS: &str =
    "code-review explore general-purpose research rubber-duck security-review task";
const BUILT_IN_SERVERS: &str = "github-mcp-server ide";

const PROJECT_INSTRUCTIONS: [&str; 4] =
    [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const PROJECT_SETTINGS: [(Scope, &str); 4] = [
    (Scope::Local, ".github/copilot/settings.local.json"),
    (Scope::Project, ".github/copilot/settings.json"),
    (Scope::Local, ".claude/settings.local.json"),
    (Scope::Project, ".claude/settings.json"),
];

pub(crate) fn trace(inventory: &mut Inventory<'_>) {
    for (kind, built_in) in [
        (Kind::Skill, BUILT_IN_SKILLS),
        (Kind::Subagent, BUILT_IN_SUBAGENTS),
        (Kind::McpServer, BUILT_IN_SERVERS),
    ] {
        inventory.trace(Trace::new(kind, true).built_in(built_in.split_whitespace()));
    }
}

pub(crate) fn list(config: &mut Config<'_, '_>) {
    let home = config.inventory().home().to_owned();
    let projects = config.project_folders();
    let Some(root) = projects.last() else { return };

    instructions_and_prompts(config, &home, &projects);
    skills(config, &home, &projects);
    subagents(config, &home, &projects);
    mcp_servers(config, &home, &projects);

    let paths = PROJECT_SETTINGS.map(|(scope, path)| (scope, root.join(path)));
    let paths = paths.into_iter().chain([(Scope::User, home.join("settings.json"))]);
    let settings: Vec<_> =
        paths.filter_map(|(scope, path)| config.open(scope, &path, Syntax::Jsonc)).collect();
    hooks(config, &home, root, &settings);
    for (id, folder) in config.plugin_folders(&home.join("installed-plugins")) {
        let enabled = settings.iter().find_map(|file| file.get("enabledPlugins")?.get(&id)?.flag());
        let plugin = Asset::new(Kind::Plugin, id, Scope::User, &folder).enabled(enabled);
        config.add_plugin(plugin, &folder);
    }
}

fn instructions_and_prompts(config: &mut Config<'_, '_>, home: &Path, projects: &[PathBuf]) {
    let kind = Kind::Instructions;
    let suffix = ".instructions.md";
    let mut found = config.files(kind, Scope::User, &home.join("instructions"), suffix);
    found.extend(config.instructions(Scope::User, &home.join("copilot-instructions.md")));
    for project in projects {
        let scope = Scope::Project;
        let github = project.join(".github");
        for path in PROJECT_INSTRUCTIONS {
            found.extend(config.instructions(scope, &project.join(path)));
        }
        found.extend(config.files(kind, scope, &github.join("instructions"), suffix));
        found.extend(config.files(Kind::Command, scope, &github.join("prompts"), ".prompt.md"));
    }
    config.add(found);
}

fn skills(config: &mut Config<'_, '_>, home: &Path, projects: &[PathBuf]) {
    let required: &[&str] = &["description"];
    let mut found = Vec::new();
    for project in projects {
        // A skill that was written for Claude Code is held to Claude Code's rules.
        for (folder, required) in [(".github", required), (".agents", required), (".claude", &[])] {
            let folder = project.join(folder).join("skills");
            found.extend(config.skills(Scope::Project, &folder, 1, required));
        }
    }
    let shared = config.inventory().user_home().map(|user| user.join(".agents/skills"));
    for folder in [home.join("skills")].into_iter().chain(shared) {
        found.extend(config.skills(Scope::User, &folder, 1, required));
    }
    for folder in projects.iter().map(|project| project.join(".claude/commands")) {
        found.extend(config.files(Kind::Command, Scope::Project, &folder, ".md"));
    }
    config.add_ranked(found);
}

/// The user's agents come first, and the name of the file is what tells agents apart.
fn subagents(config: &mut Config<'_, '_>, home: &Path, projects: &[PathBuf]) {
    let mut folders = vec![(Scope::User, home.join("agents"))];
    for folder in [".github/agents", ".claude/agents"] {
        folders.extend(projects.iter().map(|project| (Scope::Project, project.join(folder))));
    }
    let mut found = Vec::new();
    for (scope, folder) in folders {
        let files = config.files(Kind::Subagent, scope, &folder, ".md");
        for file in files.into_iter().filter(|file| !file.path.ends_with("README.md")) {
            let id = file.name.trim_end_matches(".agent").to_owned();
            let mut agent = config.named(file, &[]);
            agent.aliases.push(mem::replace(&mut agent.name, id));
            found.push(agent);
        }
    }
    config.add_ranked(found);
}

fn mcp_servers(config: &mut Config<'_, '_>, home: &Path, projects: &[PathBuf]) {
    let mut files = Vec::new();
    for project in projects {
        files.push((Scope::Project, project.join(".mcp.json")));
        files.push((Scope::Project, project.join(".github/mcp.json")));
    }
    files.push((Scope::User, home.join("mcp-config.json")));
    let mut found = Vec::new();
    for (scope, path) in files {
        let file = config.open(scope, &path, Syntax::Jsonc);
        found.extend(file.iter().flat_map(|file| config.mcp_servers(file, "mcpServers")));
    }
    config.add_ranked(found);
}

fn hooks(config: &mut Config<'_, '_>, home: &Path, root: &Path, settings: &[Node]) {
    let mut files = config.files(Kind::Hook, Scope::User, &home.join("hooks"), ".json");
    files.extend(config.files(Kind::Hook, Scope::Project, &root.join(".github/hooks"), ".json"));
    // Folders below these hold the scripts and their data.
    files.retain(|file| !file.name.contains(':'));
    let files: Vec<_> = files
        .iter()
        .filter_map(|file| config.open(file.scope, &file.path, Syntax::Jsonc))
        .collect();
    for file in settings.iter().chain(&files) {
        let hooks = config.hooks(file, Some(root));
        config.add(hooks);
    }
}
