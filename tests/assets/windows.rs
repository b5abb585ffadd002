//! Settings that hold paths of Windows.

use serde_json::json;

use super::flaws::findings;
use super::{Home, SKILL, lines};

fn text(home: &Home, path: &str) -> String {
    home.path(path).to_str().unwrap().to_owned()
}

#[test]
fn a_project_is_found_under_each_spelling_of_its_folder() {
    let home = Home::with(&[]);
    let shop = text(&home, "shop");
    let servers = |name: &str| json!({"mcpServers": {name: {"command": "x"}, "both": {}}});
    let state = json!({"projects": {
        shop.replace('\\', "/"): servers("terminal"),
        shop.to_lowercase(): servers("editor"),
        format!("{shop}-other"): servers("elsewhere"),
    }});
    home.write(".claude.json", state.to_string());
    let assets = &home.run("assets --json --harness claude").json()["assets"];
    assert_eq!(
        home.lines(assets, "name scope shadowed_by"),
        ["both local -", "editor local -", "terminal local -"]
    );
    assert_eq!(assets[0]["path"], text(&home, ".claude.json"));
}

#[test]
fn a_skill_is_switched_off_by_its_path_in_any_case() {
    let home = Home::with(&[(".codex/skills/ship/SKILL.md", SKILL)]);
    let path = text(&home, ".codex/skills/ship/SKILL.md").to_uppercase();
    home.write(
        ".codex/config.toml",
        format!("[[skills.config]]\npath = '{path}'\nenabled = false"),
    );
    let assets = &home.run("assets --json --harness codex").json()["assets"];
    assert_eq!(lines(assets, "name enabled"), ["ship false"]);
    assert_eq!(assets[0]["path"], text(&home, ".codex/skills/ship/SKILL.md"));
}

#[test]
fn a_script_is_called_missing_only_when_every_shell_would_miss_it() {
    let home = Home::with(&[("shop/my hooks/there.js", ""), ("shop/hooks/there.exe", "")]);
    let shop = text(&home, "shop");
    let cases = [
        (r"node hooks\a.js".to_owned(), Some("a.js")),
        (format!(r#"python.exe "{shop}\my hooks\b.py" CANARY"#), Some("b.py")),
        (r".\hooks\c.cmd".into(), Some("c.cmd")),
        ("node $CLAUDE_PROJECT_DIR/d.js".into(), Some("d.js")),
        (format!(r#"node "{shop}\MY HOOKS\there.js""#), None),
        (r"node my\ hooks/there.js".into(), None),
        (r".\hooks\there".into(), None),
        ("bash /c/Users/dev/gone.sh".into(), None),
        (r"node %USERPROFILE%\gone.js".into(), None),
        (r"node $env:USERPROFILE\gone.js".into(), None),
    ];
    let handlers = cases.each_ref().map(|(command, _)| json!({"command": command}));
    let settings = json!({"hooks": {"Stop": [{"hooks": handlers}]}});
    home.write("shop/.claude/settings.json", format!("{settings:#}"));
    let expected: Vec<_> = cases.iter().filter_map(|(_, name)| *name).collect();
    assert_eq!(findings(&home, "claude", "name"), expected);
}

#[test]
fn a_copilot_hook_is_judged_by_its_command_for_powershell() {
    let handlers = json!([{"bash": "./unix.sh", "powershell": r".\windows.ps1"}]);
    let hooks = json!({"hooks": {"sessionEnd": handlers}}).to_string();
    let home = Home::with(&[("shop/.github/hooks/a.json", &hooks)]);
    assert_eq!(findings(&home, "copilot", "code name"), ["missing-script windows.ps1"]);
}
