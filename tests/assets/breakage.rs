//! What stops a hook, a server, an import or a skill from working.

use serde_json::json;

use super::flaws::findings;
use super::{Home, SKILL, lines};

#[test]
#[cfg(unix)]
fn a_server_needs_something_to_start_and_a_program_off_the_path_is_advice() {
    let servers = json!({"mcpServers": {
        "bare": {"args": ["CANARY"]},
        "blank": {"type": "stdio", "command": " "},
        "gone": {"command": "node", "args": ["tools/gone.js", "CANARY"]},
        "spaced": {"command": "./my tools/there.sh"},
        "absent": {"command": "no-such-program", "args": ["CANARY"]},
        "own-path": {"command": "no-such-program", "env": {"PATH": "/opt/CANARY"}},
        "variable": {"command": "${SERVER}/gone"},
        "untyped": {"url": "https://example.com/CANARY"},
        "given": {"type": "sdk"},
        "sound": {"command": "sh", "args": ["my tools/there.sh"]},
    }});
    let home =
        Home::with(&[("shop/.mcp.json", &servers.to_string()), ("shop/my tools/there.sh", "")]);
    let shared = [
        "broken missing-script gone.js",
        "broken not-executable there.sh",
        "broken incomplete-server bare",
        "broken incomplete-server blank",
        "advice not-on-path no-such-program",
    ];
    assert_eq!(findings(&home, "copilot", "severity code name"), shared);
    let mut expected = shared.to_vec();
    expected.insert(4, "advice missing-server-type untyped");
    assert_eq!(findings(&home, "claude", "severity code name"), expected);
    home.run("assets --strict").exits(0);
    home.write(".codex/config.toml", "mcp_servers.off.enabled = false");
    assert_eq!(findings(&home, "codex", "code name"), ["incomplete-server off"]);
}

#[test]
#[cfg(unix)]
fn a_script_that_is_run_by_its_path_must_be_executable() {
    use std::os::unix::fs::PermissionsExt;

    let commands =
        ["./plain.sh", "sh ./plain.sh", "./runs.sh", "echo CANARY", "no-such-program -x"];
    let handlers = commands.map(|command| json!({"command": command}));
    let settings = json!({
        "hooks": {"Stop": [{"hooks": handlers}], "Setup": [{"command": "no-such-program"}]},
        "statusLine": {"type": "command", "command": "~/.claude/line.sh"},
    });
    let home = Home::with(&[
        (".claude/settings.json", &settings.to_string()),
        ("shop/plain.sh", ""),
        ("shop/runs.sh", ""),
    ]);
    std::fs::set_permissions(home.path("shop/runs.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(
        findings(&home, "claude", "code kind name"),
        [
            "missing-script status_line line.sh",
            "not-executable hook plain.sh",
            "not-on-path hook no-such-program",
        ]
    );
}

#[test]
fn a_misspelt_event_is_broken_and_a_strange_one_may_be_new() {
    let on = |events: &[&str]| {
        let handlers = json!([{"hooks": [{"command": "true"}, {"command": "true"}]}]);
        let events: serde_json::Map<_, _> =
            events.iter().map(|&it| (it.into(), handlers.clone())).collect();
        format!("{:#}", json!({"hooks": events}))
    };
    let home = Home::with(&[
        ("shop/.claude/settings.json", &on(&["PreTooluse", "Someday", "TeammateIdle"])),
        (".codex/hooks.json", &on(&["SesionStart", "Stop"])),
        ("shop/.github/hooks/a.json", &on(&["SessionStart", "sessionStart", "sessionstart"])),
    ]);
    assert_eq!(
        findings(&home, "claude,codex,copilot", "harness code name"),
        [
            "codex misspelt-event SesionStart",
            "claude-code misspelt-event PreTooluse",
            "copilot misspelt-event sessionstart",
            "claude-code unknown-event Someday",
        ]
    );
}

#[test]
fn imports_are_followed_and_only_a_file_that_was_surely_meant_is_missed() {
    let text = "Ask @maintainers about @types/node, CANARY.\n\
                Read @docs/style.md, and @docs/gone.md.\n\
                `@quoted.md` me@example.md @~/personal.md @notes.local.md\n";
    let home = Home::with(&[
        ("shop/CLAUDE.md", text),
        ("shop/docs/style.md", "@../CLAUDE.md\n\n@./lost"),
        (".claude/CLAUDE.md", "@~/mine.md"),
    ]);
    assert_eq!(
        findings(&home, "claude", "code path line name"),
        [
            "dead-import .claude/CLAUDE.md 1 mine.md",
            "dead-import shop/CLAUDE.md 2 gone.md",
            "dead-import shop/docs/style.md 3 lost",
        ]
    );
    let assets = &home.run("assets --json --strict --harness claude").json()["assets"];
    assert_eq!(lines(assets, "name"), ["CLAUDE.md", "CLAUDE.md", "style.md"]);
    home.write("shop/GEMINI.md", "@not-an-import.md");
    assert_eq!(findings(&home, "copilot", "name"), ["gone.md", "lost"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_skill_file_in_the_wrong_case_is_not_read() {
    let home = Home::with(&[
        (".codex/skills/low/skill.md", SKILL),
        (".codex/skills/good/SKILL.md", SKILL),
        (".codex/skills/good/examples/skill.md", SKILL),
    ]);
    assert_eq!(findings(&home, "codex", "code path"), ["wrong-case .codex/skills/low/skill.md"]);
}

#[test]
fn instructions_weigh_if_they_are_large_and_always_sent() {
    let words = |bytes: usize| "word ".repeat(bytes / 5);
    let home = Home::with(&[
        ("shop/CLAUDE.md", &words(15_000)),
        ("shop/.claude/rules/a.md", &words(15_000)),
        ("shop/.claude/rules/rust.md", &format!("---\npaths: ['*.rs']\n---\n{}", words(90_000))),
        ("shop/.claude/skills/big/SKILL.md", &(SKILL.to_owned() + &words(90_000))),
    ]);
    assert_eq!(findings(&home, "claude", "code"), [""; 0]);
    home.write(".claude/CLAUDE.md", words(15_000));
    assert_eq!(
        findings(&home, "claude", "message"),
        ["3 files of instructions hold 45,000 bytes, and go with every model call"]
    );
    home.write("shop/CLAUDE.md", words(25_000));
    assert_eq!(
        findings(&home, "claude", "severity code path"),
        ["advice large-instructions shop/CLAUDE.md"]
    );

    home.write("shop/AGENTS.md", words(1_000));
    home.write(".codex/config.toml", "project_doc_max_bytes = 999");
    assert_eq!(
        findings(&home, "codex", "message"),
        ["the harness cuts it short, at `project_doc_max_bytes`"]
    );
}
