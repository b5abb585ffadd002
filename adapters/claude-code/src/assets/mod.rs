//! Where Claude Code's configuration is, and which of two assets with one name it takes.

mod instructions;
mod plugins;
mod servers;
mod settings;

use std::path::PathBuf;

use harnesslens_adapter_api::assets::config::Config;
use harnesslens_adapter_api::assets::{Asset, Fault, Inventory, Kind, Scope, Trace};

use self::settings::Settings;

const BUILT_IN_SKILLS: &str = "batch claude-api claude-in-chrome code-review dataviz debug \
    deep-research doctor fewer-permission-prompts init insights keybindings-help loop \
    plugin-authoring pr-comments review run run-skill-generator schedule security-review simplify \
    statusline update-config verify workflow-authoring anthropic-skills:* mcp__*";
const BUILT_IN_SUBAGENTS: &str =
    "Bash Explore Plan claude claude-code-guide fork general-purpose statusline-setup";
/// The editor, the browser extension, and the connectors of an account.
const BUILT_IN_SERVERS: &str = "ide claude-in-chrome computer-use claude_ai_*";

const HOOK_EVENTS: &str = "ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult \
    FileChanged InstructionsLoaded Interrupt MessageDisplay Notification PermissionDenied \
    PermissionRequest PostCompact PostModelSwitch PostToolBatch PostToolUse PostToolUseFailure \
    PreCompact PreModelSwitch PreSkillShellCommand PreToolUse SessionEnd SessionStart Setup Stop \
    StopFailure SubagentStart SubagentStop TaskCompleted TaskCreated TeammateIdle \
    UserPromptExpansion UserPromptSubmit WorktreeCreate WorktreeRemove";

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
    let projects = config.project_folders();
    let settings = Settings::read(config, &projects);
    let mut folders = vec![(Scope::User, home)];
    folders.extend(projects.iter().map(|project| (Scope::Project, project.join(".claude"))));

    instructions::list(config, &settings);
    skills_and_commands(config, &folders, &settings);
    // For subagents, unlike skills, the project comes before the user.
    folders.rotate_left(1);
    subagents(config, &folders, &settings);
    servers::list(config, &projects, &settings);
    hooks(config, &settings);
    plugins::list(config, &projects, &settings);
}

/// Both are started as `/name`, and a skill wins over a command.
fn skills_and_commands(
    config: &mut Config<'_, '_>,
    folders: &[(Scope, PathBuf)],
    settings: &Settings,
) {
    let mut skills = Vec::new();
    let mut commands = Vec::new();
    for (scope, folder) in folders {
        skills.extend(config.skills(*scope, &folder.join("skills"), 1, &[]));
        commands.extend(config.files(Kind::Command, *scope, &folder.join("commands"), ".md"));
    }
    // Without front matter, a skill's first line is its description.
    for skill in &mut skills {
        skill.flaws.retain(|flaw| flaw.fault != Fault::NoFrontMatter);
    }
    config.add_ranked(skills.into_iter().chain(commands).map(|asset| settings.applied_to(asset)));
}

fn subagents(config: &mut Config<'_, '_>, folders: &[(Scope, PathBuf)], settings: &Settings) {
    let mut found = Vec::new();
    for (scope, folder) in folders {
        let files = config.files(Kind::Subagent, *scope, &folder.join("agents"), ".md");
        let definitions = files.into_iter().filter(|file| !file.path.ends_with("README.md"));
        found.extend(definitions.map(|file| config.named(file, &["name", "description"])));
    }
    config.add_ranked(found.into_iter().map(|agent| settings.applied_to(agent)));
}

/// The hooks of all files run, but only the first status line does.
fn hooks(config: &mut Config<'_, '_>, settings: &Settings) {
    let workspace = config.inventory().workspace().to_owned();
    config.variable("CLAUDE_PROJECT_DIR", &workspace);
    let mut found: Vec<Asset> = Vec::new();
    for file in &settings.files {
        found.extend(config.hooks(file, Some(&workspace)));
    }
    config.check_events(&mut found, &HOOK_EVENTS.split_whitespace().collect::<Vec<_>>());
    found.extend(settings.files.iter().find_map(|file| config.status_line(file, Some(&workspace))));
    config.add(found.into_iter().map(|asset| settings.applied_to(asset)));
}
