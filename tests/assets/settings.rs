//! Settings apply across files and scopes as each harness applies them.

use serde_json::json;

use super::flaws::findings;
use super::{Home, SKILL, lines};

const GONE_HOOK: &str = r#"{"hooks": {"Stop": [{"hooks": [{"command": "bash ./gone.sh"}]}]}}"#;

/// The assets that are loaded, by name.
fn loaded(run: crate::program::Run) -> Vec<String> {
    let all = lines(&run.json()["assets"], "name enabled shadowed_by");
    all.iter().filter_map(|line| line.strip_suffix(" true -")).map(String::from).collect()
}

fn loaded_by(home: &Home, harness: &str) -> Vec<String> {
    loaded(home.run(&format!("assets --json --harness {harness}")))
}

#[test]
fn the_nearest_file_switches_all_hooks_off_and_none_is_then_broken() {
    let home = Home::with(&[
        (
            ".claude/settings.json",
            r#"{"disableAllHooks": true, "statusLine": {"command": "./gone.sh"}}"#,
        ),
        ("shop/.claude/settings.json", GONE_HOOK),
    ]);
    assert_eq!(loaded_by(&home, "claude"), [""; 0]);
    assert_eq!(findings(&home, "claude,copilot", "code"), [""; 0]);
    home.write(".copilot/settings.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(findings(&home, "claude,copilot", "harness code"), ["copilot missing-script"]);
    home.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_eq!(loaded_by(&home, "claude"), ["Stop", "statusLine"]);
    home.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(findings(&home, "claude,copilot", "code"), [""; 0]);
}

#[test]
fn claude_code_joins_its_lists_and_a_rejected_server_shadows_none() {
    let server = json!({"command": "db", "disabled": true});
    let project = json!({"mcpServers": {"a": server, "b": server, "denied": {}, "on": server}});
    let user = json!({
        "disabledMcpjsonServers": ["a"],
        "deniedMcpServers": [{"serverName": "denied"}],
        "skillOverrides": {"folder": "off", "kept": "off", "ship": "off"},
        "permissions": {"deny": ["Agent(critic)"]},
    });
    let local = json!({"disabledMcpjsonServers": ["b"], "skillOverrides": {"kept": "name-only"}});
    let home = Home::with(&[
        (".claude.json", &json!({"mcpServers": {"a": server}}).to_string()),
        (".claude/settings.json", &user.to_string()),
        (".claude/agents/critic.md", SKILL),
        (".claude/commands/ship.md", "x"),
        (".claude/skills/folder/SKILL.md", "---\nname: title\n---\n"),
        (".claude/skills/kept/SKILL.md", "No front matter."),
        ("shop/.mcp.json", &project.to_string()),
        ("shop/.claude/settings.local.json", &local.to_string()),
    ]);
    assert_eq!(loaded_by(&home, "claude"), ["kept", "a", "on"]);
    home.run("checkup --harness claude").exits(0);
}

#[test]
fn claude_code_reads_above_the_repository_and_falls_back_on_agents_files() {
    let home = Home::with(&[
        (".claude/CLAUDE.md", "x"),
        ("shop/api/.git/HEAD", ""),
        ("shop/api/AGENTS.md", "x"),
        ("shop/api/.claude/AGENTS.md", "x"),
    ]);
    let loaded = || loaded_by(&home, "claude --workspace api");
    assert_eq!(loaded(), ["AGENTS.md", "AGENTS.md", "CLAUDE.md"]);
    home.write("shop/CLAUDE.md", "x");
    assert_eq!(loaded(), ["CLAUDE.md", "CLAUDE.md"]);
    assert_eq!(
        findings(&home, "claude,codex --workspace api", "code path"),
        ["shadowed shop/api/.claude/AGENTS.md"]
    );
    home.write("shop/CLAUDE.md", "@api/AGENTS.md");
    assert_eq!(loaded(), ["AGENTS.md", "CLAUDE.md", "CLAUDE.md"]);
    home.write(".claude/settings.json", r#"{"claudeMdExcludes": ["**/shop/CLAUDE.md"]}"#);
    assert_eq!(loaded(), ["AGENTS.md", "AGENTS.md", "CLAUDE.md"]);
}

#[test]
fn a_plugin_is_read_where_its_manifest_and_its_entry_say() {
    let manifest = json!({
        "name": "own",
        "skills": ["./extra/", "../outside"],
        "commands": ["./solo.md"],
        "hooks": "./events.json",
        "mcpServers": [{"db": {"command": "db"}}],
    });
    let market = json!({"plugins": [{"name": "older", "source": "./", "skills": ["./skills/b"]}]});
    let home = Home::with(&[
        ("kit/.claude-plugin/plugin.json", &manifest.to_string()),
        ("kit/skills/usual/SKILL.md", SKILL),
        ("kit/extra/audit/SKILL.md", SKILL),
        ("kit/commands/replaced.md", "x"),
        ("kit/solo.md", "x"),
        ("kit/events.json", GONE_HOOK),
        ("outside/SKILL.md", SKILL),
        ("market/.claude-plugin/marketplace.json", &market.to_string()),
        ("market/skills/a/SKILL.md", SKILL),
        ("market/skills/b/SKILL.md", SKILL),
        ("market/skills/c/SKILL.md", SKILL),
    ]);
    let declared = json!({"skills": ["./skills/a"], "relativeSource": "./"});
    let plugins = json!({"plugins": {
        "kit@m": [{"installPath": home.path("kit")}],
        "newer@m": [{"installPath": home.path("market"), "entryDeclarations": declared}],
        "older@m": [{"installPath": home.path("market")}],
        "listed@m": [{"installPath": home.path("kit")}],
    }});
    home.write(".claude/plugins/installed_plugins.json", plugins.to_string());
    let on = json!({"kit@m": true, "newer@m": true, "older@m": true, "listed@m": ["1.0.0"]});
    home.write(".claude/settings.json", json!({"enabledPlugins": on}).to_string());
    assert_eq!(
        loaded_by(&home, "claude").join(" "),
        "newer:a older:b own:audit own:usual own:solo Stop own:db kit@m newer@m older@m"
    );
}

#[test]
fn codex_finds_its_root_and_instructions_as_configured_and_merges_servers() {
    let user = "project_root_markers = ['.hg']\nproject_doc_fallback_filenames = ['TEAM.md']\n\
                features.hooks = false\n[mcp_servers.db]\ncommand = './gone.sh'\n";
    let home = Home::with(&[
        (".codex/config.toml", user),
        (".codex/hooks.json", GONE_HOOK),
        (".codex/prompts/dead.md", "x"),
        (".codex/rules/default.rules", "x"),
        (".codex/skills/1/2/3/4/5/six/SKILL.md", SKILL),
        (".codex/skills/1/2/3/4/5/6/seven/SKILL.md", SKILL),
        ("shop/.hg/store", ""),
        ("shop/TEAM.md", "x"),
        ("shop/api/.codex/config.toml", "mcp_servers.db.enabled = false"),
    ]);
    assert_eq!(loaded_by(&home, "codex --workspace api"), ["TEAM.md", "six"]);
    assert_eq!(findings(&home, "codex --workspace api", "code"), [""; 0]);

    let root = home.path("shop");
    let distrust = format!("{user}[projects.'{}']\ntrust_level = 'untrusted'", root.display());
    home.write(".codex/config.toml", distrust);
    assert_eq!(loaded_by(&home, "codex --workspace api"), ["six", "db"]);
}

#[test]
fn copilot_takes_folders_and_switches_from_its_settings_and_variables() {
    let server = json!({"command": "db"});
    let home = Home::with(&[
        (".agents/skills/common/SKILL.md", SKILL),
        (".copilot/skills/off/SKILL.md", SKILL),
        (".copilot/skills/group/deep/SKILL.md", "---\nname: deep\n---\n"),
        (".copilot/skills/group/deep/inner/SKILL.md", "An example."),
        ("moved/settings.json", "{}"),
        ("extra/added/SKILL.md", SKILL),
        ("team/rust.instructions.md", "x"),
        ("shop/.claude/rules/style.md", "x"),
        ("shop/.claude/skills/plain/SKILL.md", "No front matter."),
        ("shop/.mcp.json", &json!({"a": server, "b": server}).to_string()),
        ("shop/.github/mcp.json", &json!({"mcpServers": {"passed-over": server}}).to_string()),
        ("shop/.github/copilot/settings.json", r#"{"disabledMcpServers": ["b"]}"#),
    ]);
    let settings = json!({"disabledSkills": ["off"], "skillDirectories": [home.path("extra")]});
    home.write(".copilot/settings.json", settings.to_string());
    let run = |flags: &str| {
        let run = home.run(&format!("assets --json --strict --harness copilot {flags}"));
        run.env("COPILOT_CUSTOM_INSTRUCTIONS_DIRS", home.path("team"))
    };
    assert_eq!(loaded(run("")), ["rust", "style", "added", "common", "deep", "a"]);
    assert_eq!(loaded(run("").env("COPILOT_HOME", home.path("moved"))), ["rust", "style", "a"]);
    home.write("copy/.copilot/settings.json", "{}");
    assert_eq!(loaded(run("--home ../copy")), ["style", "a"]);
}
