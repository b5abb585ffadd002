//! What is configured, joined to what sessions used.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Home, SKILL, lines};
use crate::docs::found;
use crate::program::{Adapters, harnesslens, with_slashes};

const SERVER: &str = r#"{"mcpServers": {"my.db": {"type": "http", "url": "https://example.com"}}}"#;

/// A tool, its input, and whether it failed.
type Call = (&'static str, Value, bool);

fn skill(name: &str) -> Call {
    ("Skill", json!({"skill": name}), false)
}

/// Writes a Claude Code session that ran in `folder` some days ago.
fn session(home: &Home, id: &str, folder: &str, days_ago: i64, calls: &[Call]) {
    let time = (Timestamp::now() - SignedDuration::from_hours(24 * days_ago)).to_string();
    let mut messages = vec![json!({"role": "user", "content": "Go on."})];
    for (index, (name, input, failed)) in calls.iter().enumerate() {
        let call = format!("{id}-{index}");
        let block = json!({"type": "tool_use", "id": call, "name": name, "input": input});
        let usage = json!({"input_tokens": 1, "output_tokens": 20});
        messages.push(json!({"role": "assistant", "id": call, "usage": usage, "content": [block], "stop_reason": "tool_use"}));
        let block = json!({"type": "tool_result", "tool_use_id": call, "is_error": failed});
        messages.push(json!({"role": "user", "content": [block]}));
    }
    let row = |(index, message): (usize, &Value)| {
        let row = json!({
            "type": message["role"], "uuid": format!("{id}-row-{index}"), "sessionId": id,
            "timestamp": time, "cwd": home.path(folder), "message": message,
        });
        format!("{row}\n")
    };
    let rows: String = messages.iter().enumerate().map(row).collect();
    home.write(&format!(".claude/projects/p/{id}.jsonl"), rows);
}

/// The uses and the findings of a checkup that finds nothing broken.
fn checkup(home: &Home, flags: &str) -> (Vec<String>, Vec<String>) {
    let result = home.run(&format!("checkup --json --harness claude {flags}")).json();
    let uses = lines(&result["assets"], "name scope uses failed sessions sessions_judged");
    (uses, lines(&result["findings"], "code name"))
}

#[test]
fn without_sessions_use_is_unobserved_and_nothing_is_unused() {
    let home = Home::with(&[(".claude/skills/ship/SKILL.md", SKILL)]);
    assert_eq!(checkup(&home, ""), (vec!["ship user - - - 0".into()], vec![]));
}

#[test]
fn the_users_assets_are_judged_by_every_workspace_and_the_projects_by_this_one() {
    let home = Home::with(&[
        (".claude/skills/mine/SKILL.md", SKILL),
        ("shop/.claude/skills/ours/SKILL.md", SKILL),
    ]);
    session(&home, "a", "blog", 1, &[skill("mine"), skill("mine"), skill("ours")]);
    assert_eq!(checkup(&home, "").0, ["mine user 2 0 1 1", "ours project - - - 0"]);
    session(&home, "b", "shop/api", 1, &[]);
    let (uses, findings) = checkup(&home, "");
    assert_eq!(uses, ["mine user 2 0 1 2", "ours project 0 0 0 1"]);
    assert_eq!(findings, [""; 0], "one session says nothing");
    ["c", "d", "e"].iter().for_each(|id| session(&home, id, "shop", 1, &[]));
    assert_eq!(checkup(&home, "").1, [""; 0]);
    session(&home, "f", "shop", 1, &[]);
    assert_eq!(checkup(&home, "").1, ["unused ours"]);
}

/// A project whose skills and servers Copilot reads too, with six sessions that use one skill.
fn idle_project() -> Home {
    let home = Home::with(&[
        (".claude/skills/mine/SKILL.md", SKILL),
        ("shop/.claude/skills/a/SKILL.md", SKILL),
        ("shop/.claude/skills/b/SKILL.md", SKILL),
        ("shop/.claude/skills/used/SKILL.md", SKILL),
        ("shop/.mcp.json", SERVER),
    ]);
    (0..6).for_each(|id| session(&home, &format!("s{id}"), "shop", 1, &[skill("used")]));
    home
}

#[test]
fn what_was_not_seen_is_one_finding_for_each_kind_and_a_shared_asset_is_one_row() {
    let home = idle_project();
    let findings = &home.run("checkup --json").json()["findings"];
    assert_eq!(
        lines(findings, "code kind name message"),
        [
            "unused skill - 3 skills were not seen in 6 sessions: `a`, `b`, `mine`",
            "unused mcp_server my.db MCP server `my.db` was not seen in 6 sessions",
        ]
    );
    assert_eq!(lines(&findings[1]["assets"], "harness"), ["claude-code", "copilot"]);
    for command in ["assets", "checkup"] {
        let table = home.run(command).exits(0).stdout;
        assert_eq!(found(r"(?m)^skill +(used) ", &table).len(), 1, "{table}");
    }
}

#[test]
fn a_waived_finding_is_set_apart_and_fails_nothing() {
    let home = idle_project();
    home.write(".claude/settings.json", r#"{"statusLine": {"command": "bash ~/gone.sh"}}"#);
    let run =
        || home.run("checkup --json --harness claude").env("XDG_CONFIG_HOME", home.path("cfg"));
    let waive = |entries: &str| {
        home.write("cfg/harnesslens/checkup.toml", format!("version = 1\n{entries}"))
    };

    waive("[[waive]]\ncode = 'missing-script'\nname = 'other.sh'");
    run().exits(1);
    waive("[[waive]]\ncode = 'missing-script'\nharness = 'codex'");
    run().exits(1);
    waive(
        "[[waive]]\ncode = 'missing-script'\npath = '~/.claude/settings.json'\n\
         [[waive]]\ncode = 'unused'\nname = 'a'\n\
         [[waive]]\ncode = 'unused'\npath = '.mcp.json'",
    );
    let result = run().exits(0).json();
    assert_eq!(lines(&result["findings"][0]["assets"], "name"), ["b", "mine"]);
    assert_eq!(
        lines(&result["waived"], "code name"),
        ["missing-script gone.sh", "unused a", "unused my.db"]
    );

    waive("[[waive]]\ncode = 'unsued'");
    let error = run().exits(3).stderr;
    assert!(error.contains("checkup.toml, line 3") && error.contains("unsued"), "{error}");
}

#[test]
fn each_call_from_a_script_is_a_use_with_its_own_outcome() {
    let home =
        Home::with(&[(".codex/config.toml", "[mcp_servers.stock]\nurl = 'https://example.com'")]);
    let step = |id: &str, status: &str| {
        let item = json!({"type": "McpToolCall", "id": id, "server": "stock", "status": status});
        ("event_msg", json!({"type": "item_completed", "item": item}))
    };
    let legacy = json!({
        "type": "mcp_tool_call_end", "call_id": "exec-3", "invocation": {"server": "stock"},
        "result": {"Err": "closed"},
    });
    let item = |payload| ("response_item", payload);
    let records = [
        ("session_meta", json!({"id": "t", "cwd": home.path("shop")})),
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": "run()"})),
        step("exec-1", "completed"),
        step("exec-2", "failed"),
        ("event_msg", legacy),
        item(
            json!({"type": "custom_tool_call_output", "call_id": "a", "output": "Script completed"}),
        ),
        // The telemetry of a direct call is no second use.
        item(json!({"type": "function_call", "call_id": "b", "name": "mcp__stock__find"})),
        step("b", "completed"),
        item(json!({"type": "function_call_output", "call_id": "b", "output": "12"})),
    ];
    let time = Timestamp::now().to_string();
    let rows =
        records.map(|(kind, payload)| json!({"timestamp": time, "type": kind, "payload": payload}));
    home.write(".codex/sessions/rollout-t.jsonl", rows.map(|row| format!("{row}\n")).concat());
    let result = home.run("checkup --json --harness codex").json();
    assert_eq!(lines(&result["assets"], "name uses failed"), ["stock 4 2"]);
    let events = home.run("events --harness codex").exits(0).stdout;
    assert_eq!(events.matches(r#""mcp_server":"stock""#).count(), 4, "{events}");
}

#[test]
fn the_window_is_thirty_days_unless_another_is_given() {
    let home = Home::with(&[(".claude/skills/ship/SKILL.md", SKILL)]);
    session(&home, "a", "shop", 28, &[skill("ship")]);
    session(&home, "b", "shop", 32, &[skill("ship")]);
    assert_eq!(checkup(&home, "").0, ["ship user 1 0 1 1"]);
    assert_eq!(checkup(&home, "--since 60d").0, ["ship user 2 0 2 2"]);
}

#[test]
fn a_shadowed_server_is_credited_only_with_its_uses_elsewhere() {
    let home = Home::with(&[(".claude.json", SERVER), ("shop/.mcp.json", SERVER)]);
    let query = |failed| ("mcp__my_db__query", json!({}), failed);
    session(&home, "a", "shop", 1, &[query(true), query(true), query(false), query(true)]);
    session(&home, "b", "blog", 1, &[query(false)]);
    let (uses, findings) = checkup(&home, "");
    assert_eq!(uses, ["my.db user 1 0 1 2", "my.db project 4 3 1 1"]);
    assert_eq!(findings, ["often-fails my.db", "shadowed my.db"]);
}

#[test]
fn only_what_ran_here_and_is_not_built_in_is_missed() {
    let home = Home::with(&[
        (".claude/commands/git/commit.md", "x"),
        (".claude/skills/folder/SKILL.md", "---\nname: title\n---\n"),
    ]);
    let agent = |name| ("Agent", json!({"subagent_type": name}), false);
    let connector = ("mcp__claude_ai_Mail__send", json!({}), false);
    let known =
        [skill("simplify"), agent("Explore"), connector, skill("git:commit"), skill("folder")];
    session(&home, "a", "shop", 1, &known);
    session(&home, "b", "shop", 1, &[skill("removed"), agent("retired")]);
    session(&home, "c", "blog", 1, &[skill("foreign")]);
    session(&home, "d", "shop/api", 1, &[skill("nested")]);
    let (uses, findings) = checkup(&home, "");
    assert_eq!(uses, ["title user 1 0 1 4", "git:commit user 1 0 1 4"]);
    assert_eq!(findings, ["not-configured removed", "not-configured retired"]);
}

#[test]
fn a_plugins_assets_are_known_by_their_qualified_names() {
    let home = Home::with(&[
        ("kit/skills/ship/SKILL.md", SKILL),
        ("kit/.mcp.json", r#"{"mcpServers": {"db": {"url": "https://example.com"}}}"#),
        (".claude/settings.json", r#"{"enabledPlugins": {"kit@m": true}}"#),
    ]);
    let plugins = json!({"plugins": {"kit@m": {"installPath": home.path("kit")}}});
    home.write(".claude/plugins/installed_plugins.json", plugins.to_string());
    let query = ("mcp__plugin_kit_db__query", json!({}), false);
    session(&home, "a", "shop", 1, &[skill("kit:ship"), query]);
    let (uses, findings) = checkup(&home, "");
    assert_eq!(uses, ["kit:ship user 1 0 1 1", "kit:db user 1 0 1 1"]);
    assert_eq!(findings, [""; 0]);
}

/// The fork's copy of a call to `tracker` counts for nothing, `code-reviewer` shows as a call and
/// as a subagent but ran once, and Codex does not record every use of a skill.
#[test]
fn the_demo_counts_each_use_once_and_shows_findings() {
    let result = harnesslens("checkup --demo --json").exits(1).json();
    let uses = lines(&result["assets"], "harness name uses");
    for line in ["claude-code tracker 4", "claude-code code-reviewer 1", "codex load-test -"] {
        assert!(uses.contains(&line.into()), "{line} in {uses:?}");
    }
    // Copilot is offered `db-migrate` and leaves it alone, but Claude Code uses the same file.
    assert!(uses.contains(&"copilot db-migrate 0".into()));
    assert!(!lines(&result["findings"], "code name").contains(&"unused db-migrate".into()));
    let table = harnesslens("checkup --demo").exits(1);
    assert_eq!(harnesslens("checkup --demo").adapters(Adapters::DropIns).exits(1), table);
    insta::assert_snapshot!("checkup_demo", with_slashes(&table.stdout));
}
