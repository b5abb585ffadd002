//! Where each harness's assets are found, and which shadows which.

use std::fs;

use serde_json::json;

use super::{Home, SKILL, lines};
use crate::docs::found;
use crate::program::{Adapters, harnesslens, with_slashes};

const AGENT: &str = "---\nname: critic\ndescription: Finds faults.\n---\n";
const SERVER: &str = r#"{"mcpServers": {"db": {"command": "db"}}}"#;
const HOOK: &str = r#"{"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}"#;

fn listed(home: &Home, flags: &str) -> Vec<String> {
    let result = home.run(&format!("assets --json --strict {flags}")).json();
    home.lines(&result["assets"], "kind name scope path shadowed_by")
}

#[test]
fn claude_code_prefers_the_users_skill_but_the_projects_subagent_and_the_local_server() {
    let home = Home::with(&[
        (".claude/CLAUDE.md", "x"),
        (".claude/rules/rust/style.md", "x"),
        (".claude/skills/ship/SKILL.md", SKILL),
        (".claude/agents/one.md", AGENT),
        (".claude/settings.json", HOOK),
        ("shop/CLAUDE.local.md", "x"),
        ("shop/.claude/skills/ship/SKILL.md", SKILL),
        ("shop/.claude/commands/ship.md", "x"),
        ("shop/.claude/agents/review/two.md", AGENT),
        ("shop/.mcp.json", SERVER),
    ]);
    let local = json!({"mcpServers": {"db": {}}});
    let projects =
        json!({home.path("shop").to_str().unwrap(): local, "/other": {"mcpServers": {"x": {}}}});
    home.write(".claude.json", json!({"mcpServers": {"db": {}}, "projects": projects}).to_string());
    assert_eq!(
        listed(&home, "--harness claude"),
        [
            "instructions CLAUDE.local.md local shop/CLAUDE.local.md -",
            "instructions CLAUDE.md user .claude/CLAUDE.md -",
            "instructions rust:style user .claude/rules/rust/style.md -",
            "skill ship user .claude/skills/ship/SKILL.md -",
            "skill ship project shop/.claude/skills/ship/SKILL.md .claude/skills/ship/SKILL.md",
            "subagent critic user .claude/agents/one.md shop/.claude/agents/review/two.md",
            "subagent critic project shop/.claude/agents/review/two.md -",
            "command ship project shop/.claude/commands/ship.md .claude/skills/ship/SKILL.md",
            "hook Stop user .claude/settings.json -",
            "mcp_server db user .claude.json .claude.json",
            "mcp_server db project shop/.mcp.json .claude.json",
            "mcp_server db local .claude.json -",
        ]
    );
}

#[test]
fn codex_offers_both_skills_and_prefers_the_override_and_the_projects_server() {
    let home = Home::with(&[
        (".codex/config.toml", "[mcp_servers.db]\ncommand = 'db'\n[agents]\nmax_depth = 2\n"),
        (".codex/agents/a.toml", "name = 'critic'"),
        (".codex/hooks.json", HOOK),
        (".codex/skills/.system/own/SKILL.md", SKILL),
        (".agents/skills/team/ship/SKILL.md", SKILL),
        ("shop/.agents/skills/ship/SKILL.md", SKILL),
        ("shop/.codex/config.toml", "mcp_servers = { db = { command = 'db' } }"),
        ("shop/AGENTS.md", "x"),
        ("shop/AGENTS.override.md", "x"),
    ]);
    assert_eq!(
        listed(&home, "--harness codex"),
        [
            "instructions AGENTS.md project shop/AGENTS.md shop/AGENTS.override.md",
            "instructions AGENTS.override.md project shop/AGENTS.override.md -",
            "skill ship user .agents/skills/team/ship/SKILL.md -",
            "skill ship project shop/.agents/skills/ship/SKILL.md -",
            "subagent critic user .codex/agents/a.toml -",
            "hook Stop user .codex/hooks.json -",
            "mcp_server db user .codex/config.toml shop/.codex/config.toml",
            "mcp_server db project shop/.codex/config.toml -",
        ]
    );
}

#[test]
fn copilot_prefers_the_projects_skill_but_the_users_agent() {
    let home = Home::with(&[
        (".copilot/skills/ship/SKILL.md", SKILL),
        (".copilot/agents/review.agent.md", AGENT),
        (".copilot/mcp-config.json", SERVER),
        (".copilot/instructions/rust.instructions.md", "x"),
        ("shop/.github/skills/ship/SKILL.md", SKILL),
        ("shop/.github/agents/review.agent.md", SKILL),
        ("shop/.github/hooks/a.json", r#"{"hooks": {"agentStop": [{"bash": "true"}]}}"#),
        ("shop/.github/mcp.json", SERVER),
    ]);
    fs::create_dir(home.path("shop/.claude")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("../.github/skills", home.path("shop/.claude/skills")).unwrap();
    assert_eq!(
        listed(&home, "--harness copilot"),
        [
            "instructions rust user .copilot/instructions/rust.instructions.md -",
            "skill ship user .copilot/skills/ship/SKILL.md shop/.github/skills/ship/SKILL.md",
            "skill ship project shop/.github/skills/ship/SKILL.md -",
            "subagent review user .copilot/agents/review.agent.md -",
            "subagent review project shop/.github/agents/review.agent.md .copilot/agents/review.agent.md",
            "hook agentStop project shop/.github/hooks/a.json -",
            "mcp_server db user .copilot/mcp-config.json shop/.github/mcp.json",
            "mcp_server db project shop/.github/mcp.json -",
        ]
    );
}

#[test]
fn a_plugin_brings_its_assets_unless_it_is_switched_off() {
    let home = Home::with(&[
        ("kit/skills/ship/SKILL.md", SKILL),
        ("kit/.mcp.json", r#"{"db": {"command": "db"}}"#),
        (".claude/settings.json", r#"{"enabledPlugins": {"kit@m": true}}"#),
        (".codex/config.toml", "[plugins.'kit@m']"),
        (".codex/plugins/cache/m/stale/1/skills/any/SKILL.md", SKILL),
        (".codex/plugins/cache/m/kit/1.9.0/skills/old/SKILL.md", SKILL),
        (".codex/plugins/cache/m/kit/1.10.0/skills/new/SKILL.md", SKILL),
        (".copilot/installed-plugins/m/kit/hooks.json", HOOK),
    ]);
    let install = json!([{"scope": "user", "installPath": home.path("kit")}]);
    let foreign = json!([{"scope": "project", "projectPath": "/other"}]);
    let plugins = json!({"plugins": {"kit@m": install, "off@m": install, "far@m": foreign}});
    home.write(".claude/plugins/installed_plugins.json", plugins.to_string());
    assert_eq!(
        lines(&home.run("assets --json").json()["assets"], "harness kind name plugin enabled"),
        [
            "claude-code skill kit:ship kit@m true",
            "claude-code mcp_server kit:db kit@m true",
            "claude-code plugin kit@m - true",
            "claude-code plugin off@m - false",
            "codex skill kit:new kit@m true",
            "codex plugin kit@m - true",
            "codex plugin stale@m - false",
            "copilot hook Stop kit@m true",
            "copilot plugin kit@m - true",
        ]
    );
}

#[test]
fn two_hooks_on_one_line_differ() {
    let group = |matcher| json!({"matcher": matcher, "hooks": [{"command": "true"}]});
    let hooks = json!({"hooks": {"PreToolUse": [group("Bash"), group("Bash"), group("Edit")]}});
    let home = Home::with(&[(".claude/settings.json", &hooks.to_string())]);
    let assets = &home.run("assets --json").json()["assets"];
    assert_eq!(lines(assets, "line position matcher"), ["1 1 Bash", "1 2 Bash", "1 3 Edit"]);
    let table = home.run("assets").exits(0).stdout;
    assert_eq!(
        found(r"(?m)^(hook \d +\S+ \S+)", &table),
        ["hook 1  PreToolUse (Bash)", "hook 2  PreToolUse (Bash)", "hook 3  PreToolUse (Edit)"]
    );
}

#[test]
fn the_project_reaches_up_to_the_root_of_its_repository_and_no_further() {
    let home = Home::with(&[("AGENTS.md", "x"), ("shop/AGENTS.md", "x"), ("shop/api/a", "")]);
    let flags = "--harness codex --workspace api";
    assert_eq!(listed(&home, flags), [""; 0]);
    home.write("shop/.git/HEAD", "");
    assert_eq!(listed(&home, flags), ["instructions AGENTS.md project shop/AGENTS.md -"]);
}

#[test]
fn from_the_home_folder_the_users_assets_are_not_also_the_projects() {
    let home = Home::with(&[
        (".claude/skills/ship/SKILL.md", SKILL),
        (".claude/settings.json", r#"{"env": {"API_TOKEN": "fake-token-1"}}"#),
    ]);
    let expected = ["skill ship user .claude/skills/ship/SKILL.md -"];
    assert_eq!(listed(&home, "--harness claude --workspace .."), expected);
    home.run("checkup --workspace ..").exits(0);
}

#[test]
fn a_named_or_moved_home_brings_its_own_state_file() {
    let home = Home::with(&[
        (".claude.json", SERVER),
        ("copy/.claude/x", ""),
        ("copy/.claude.json", SERVER),
        ("moved/.claude.json", SERVER),
    ]);
    let paths = |run: crate::program::Run| home.lines(&run.json()["assets"], "path");
    let run = || home.run("assets --json");
    assert_eq!(paths(run().arg("--claude-home").arg(home.path("copy"))), ["copy/.claude.json"]);
    assert_eq!(paths(run().env("CLAUDE_CONFIG_DIR", home.path("moved"))), ["moved/.claude.json"]);
}

#[test]
fn a_workspace_that_is_not_there_is_an_error() {
    for command in ["assets", "checkup"] {
        let ran = harnesslens(command).args(["--workspace", "absent"]).exits(3);
        assert!(ran.stderr.starts_with("error: cannot read the workspace absent: "));
    }
}

#[test]
fn the_demo_is_listed_alike_by_bundled_and_dropped_in_adapters() {
    let table = harnesslens("assets --demo").exits(0);
    assert_eq!(harnesslens("assets --demo").adapters(Adapters::DropIns).exits(0), table);
    insta::assert_snapshot!("assets_demo", with_slashes(&table.stdout));
}
