//! Where Copilot CLI's configuration is, and which of two assets with one name it takes.

mod settings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, mem};

use harnesslens_adapter_api::assets::config::{Config, Node, PluginLayout, Syntax, same_file};
use harnesslens_adapter_api::assets::{Asset, Fault, Inventory, Kind, Scope, Trace};

use self::settings::Settings;

const BUILT_IN_SKILLS: &str = "customize-cloud-agent discover-resources github-pr-media";
const BUILT_IN_SUBAGENTS: &str =
    "code-review explore general-purpose rem-agent research rubber-duck security-review task";
const BUILT_IN_SERVERS: &str = "github-mcp-server ide";

/// Its own names, and those that it accepts from VS Code and Claude Code.
const HOOK_EVENTS: &str = "agentStop errorOccurred notification permissionRequest postResult \
    postToolUse postToolUseFailure preCompact preMcpToolCall prePRDescription preToolUse \
    sessionEnd sessionStart subagentStart subagentStop userPromptSubmitted userPromptTransformed \
    ErrorOccurred Notification PermissionRequest PostToolUse PostToolUseFailure PreCompact \
    PreToolUse SessionEnd SessionStart Stop SubagentStart SubagentStop UserPromptSubmit";

/// Skills may be grouped in folders.
const SKILL_DEPTH: usize = 8;
const RULES_SUFFIX: &str = ".instructions.md";
const IMPORTING_INSTRUCTIONS: [&str; 3] =
    [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md"];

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
    let settings = Settings::read(config, &home, root);

    instructions(config, &home, &projects);
    skills_and_prompts(config, &home, &projects, &settings);
    subagents(config, &home, &projects);
    mcp_servers(config, &home, &projects, &settings);
    hooks(config, &home, root, &settings);
    plugins(config, &home, &settings);
}

fn instructions(config: &mut Config<'_, '_>, home: &Path, projects: &[PathBuf]) {
    let mut found = config.rules(Scope::User, &home.join("instructions"), RULES_SUFFIX, "applyTo");
    let mut importing = Vec::new();
    importing.extend(config.instructions(Scope::User, &home.join("copilot-instructions.md")));
    for project in projects {
        let scope = Scope::Project;
        for path in IMPORTING_INSTRUCTIONS {
            importing.extend(config.instructions(scope, &project.join(path)));
        }
        found.extend(config.instructions(scope, &project.join("GEMINI.md")));
        let own_rules = project.join(".github/instructions");
        found.extend(config.rules(scope, &own_rules, RULES_SUFFIX, "applyTo"));
        found.extend(config.rules(scope, &project.join(".claude/rules"), ".md", "paths"));
    }
    // A project cannot import from outside itself.
    let is_read = |file: &Asset| {
        file.scope == Scope::User || projects.iter().any(|project| file.path.starts_with(project))
    };
    found.extend(config.with_imports(importing).into_iter().filter(is_read));
    for folder in custom_instruction_folders(config.inventory()) {
        found.extend(config.instructions(Scope::User, &folder.join("AGENTS.md")));
        for folder in [folder.join(".github/instructions"), folder] {
            found.extend(config.rules(Scope::User, &folder, RULES_SUFFIX, "applyTo"));
        }
    }
    config.add(found);
}

/// Our variables say nothing about a copy of another user's home.
fn custom_instruction_folders(inventory: &Inventory<'_>) -> Vec<PathBuf> {
    let homes = inventory.user_home().zip(env::home_dir());
    let is_own = homes.is_some_and(|(surveyed, own)| same_file(surveyed, &own));
    let list = env::var("COPILOT_CUSTOM_INSTRUCTIONS_DIRS").ok().filter(|_| is_own);
    let folders = list.iter().flat_map(|list| list.split(',')).map(str::trim);
    folders.filter(|it| !it.is_empty()).map(|it| inventory.workspace().join(it)).collect()
}

fn skills_and_prompts(
    config: &mut Config<'_, '_>,
    home: &Path,
    projects: &[PathBuf],
    settings: &Settings,
) {
    let mut found = Vec::new();
    for project in projects {
        for folder in [".github/skills", ".agents/skills"] {
            found.extend(skills(config, Scope::Project, &project.join(folder)));
        }
        // Claude Code needs no front matter. Such a skill is not broken, though it is not read here.
        let borrowed = skills(config, Scope::Project, &project.join(".claude/skills"));
        let is_read = |it: &Asset| it.flaws.iter().all(|flaw| flaw.fault != Fault::NoFrontMatter);
        found.extend(borrowed.into_iter().filter(is_read));
    }
    let mut folders = vec![home.join("skills")];
    // A home that has been moved stands alone.
    let user_home = config.inventory().user_home().filter(|user| user.join(".copilot") == home);
    folders.extend(user_home.map(|user| user.join(".agents/skills")));
    let custom = settings.user.iter().flat_map(|file| file.texts("skillDirectories"));
    folders.extend(custom.map(|folder| config.inventory().workspace().join(folder)));
    for folder in folders {
        found.extend(skills(config, Scope::User, &folder));
    }
    for project in projects {
        let (kind, scope) = (Kind::Command, Scope::Project);
        found.extend(config.files(kind, scope, &project.join(".claude/commands"), ".md"));
        let prompts = config.files(kind, scope, &project.join(".github/prompts"), ".prompt.md");
        config.add(prompts);
    }
    config.add_ranked(found.into_iter().map(|asset| settings.applied_to(asset)));
}

/// A skill in another's folder is not read.
fn skills(config: &mut Config<'_, '_>, scope: Scope, folder: &Path) -> Vec<Asset> {
    let own = config.skill(scope, folder, &[]);
    let mut skills: Vec<_> =
        own.into_iter().chain(config.skills(scope, folder, SKILL_DEPTH, &[])).collect();
    let folders: HashSet<_> =
        skills.iter().filter_map(|it| it.path.parent()).map(Path::to_owned).collect();
    skills.retain(|skill| !skill.path.ancestors().skip(2).any(|above| folders.contains(above)));
    skills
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

/// Of a folder's two files, `.github/mcp.json` is read only if `.mcp.json` is absent.
fn mcp_servers(
    config: &mut Config<'_, '_>,
    home: &Path,
    projects: &[PathBuf],
    settings: &Settings,
) {
    let mut found = Vec::new();
    for project in projects {
        let first = project.join(".mcp.json");
        found.extend(servers_in(config, Scope::Project, &first));
        let second = servers_in(config, Scope::Project, &project.join(".github/mcp.json"));
        let winner = first.is_file().then_some(&first);
        found.extend(second.into_iter().map(|server| server.shadowed_by(winner)));
    }
    found.extend(servers_in(config, Scope::User, &home.join("mcp-config.json")));
    config.add_ranked(found.into_iter().map(|server| settings.applied_to(server)));
}

/// The servers may stand at the top of the file.
fn servers_in(config: &mut Config<'_, '_>, scope: Scope, path: &Path) -> Vec<Asset> {
    let Some(file) = config.open(scope, path, Syntax::Jsonc) else { return Vec::new() };
    let is_server = |table: &Node| {
        table.get("command").or(table.get("url")).is_some_and(|it| it.text().is_some())
    };
    if file.entries().all(|(_, table)| is_server(table)) {
        config.servers_in(&file)
    } else {
        config.mcp_servers(&file, "mcpServers")
    }
}

fn hooks(config: &mut Config<'_, '_>, home: &Path, root: &Path, settings: &Settings) {
    let mut files = config.files(Kind::Hook, Scope::User, &home.join("hooks"), ".json");
    files.extend(config.files(Kind::Hook, Scope::Project, &root.join(".github/hooks"), ".json"));
    // Folders below these hold the scripts and their data.
    files.retain(|file| !file.name.contains(':'));
    let files: Vec<_> = files
        .iter()
        .filter_map(|file| config.open(file.scope, &file.path, Syntax::Jsonc))
        .collect();
    let events: Vec<_> = HOOK_EVENTS.split_whitespace().collect();
    for file in settings.files().chain(&files) {
        let mut hooks = config.hooks(file, Some(root));
        // Claude Code's settings may name events that only it has.
        if !hooks.iter().any(|hook| hook.path.starts_with(root.join(".claude"))) {
            config.check_events(&mut hooks, &events);
        }
        config.add(hooks.into_iter().map(|hook| settings.applied_to(hook)));
    }
    let status_line = settings.user.as_ref().and_then(|file| config.status_line(file, None));
    config.add(status_line);
}

fn plugins(config: &mut Config<'_, '_>, home: &Path, settings: &Settings) {
    let mut layout = PluginLayout::default();
    layout.manifest = Some("plugin.json");
    for (id, folder) in config.plugin_folders(&home.join("installed-plugins")) {
        let enabled =
            settings.files().find_map(|file| file.get("enabledPlugins")?.get(&id)?.flag());
        let plugin = Asset::new(Kind::Plugin, id, Scope::User, &folder).enabled(enabled);
        let assets = config.plugin_assets(&plugin, &folder, layout);
        config.add(assets.into_iter().map(|asset| settings.applied_to(asset)).chain([plugin]));
    }
}
