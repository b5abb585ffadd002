//! The titles, order and choice of `sessions`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::transcript::Transcript;
use crate::program::{copy_of, files_in, fixture, harnesslens, scratch, write};

fn sessions(flags: &str) -> Vec<Value> {
    let mut result = harnesslens(&format!("sessions --json --demo {flags}")).json();
    std::mem::take(result["sessions"].as_array_mut().unwrap())
}

fn title(home: impl AsRef<Path>, flags: &str) -> Value {
    let run = harnesslens(&format!("sessions --json --include-user-text {flags}"));
    let result = run.home(home).json();
    assert_eq!(result["diagnostics"], json!([]));
    result["sessions"][0]["title"].clone()
}

#[test]
fn each_key_sorts_largest_first_before_the_limit() {
    for (key, pointer) in
        [("cost", "/cost/usd"), ("failures", "/failed_tool_calls"), ("duration", "/wall_time_ms")]
    {
        let size = |session: &Value| session.pointer(pointer).unwrap().as_f64().unwrap_or(-1.0);
        let mut wanted = sessions("");
        wanted.sort_by(|a, b| size(b).total_cmp(&size(a)));
        assert_eq!(sessions(&format!("--sort {key}")), wanted, "{key}");
        assert_eq!(sessions(&format!("--sort {key} --limit 2")), wanted[..2], "{key}");
    }
    // It has the most tokens, and is neither the newest nor priced.
    assert_eq!(sessions("--sort TOKENS --limit 1")[0]["models"], json!(["gpt-5.3-codex-spark"]));
}

#[test]
fn the_table_shows_the_column_that_it_is_sorted_by() {
    for (key, column) in [("duration", "Duration"), ("failures", "Failed"), ("cost", "Cost")] {
        for titles in ["", "--include-user-text"] {
            let table =
                harnesslens(&format!("sessions --demo --sort {key} {titles}")).exits(0).stdout;
            assert!(table.lines().next().unwrap().contains(column), "{table}");
            assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
        }
    }
}

#[test]
fn a_model_is_chosen_by_a_part_of_its_name_before_the_limit() {
    let chosen = sessions("--model SPARK --limit 1");
    assert_eq!(chosen.len(), 1);
    assert_eq!(chosen[0]["models"], json!(["gpt-5.3-codex-spark"]));
    let none = harnesslens("sessions --demo --model absent --fail-if-empty").exits(1);
    assert!(none.stderr.contains("No session called that model"), "{none:?}");
}

#[test]
fn without_a_title_the_first_prompt_stands_in_redacted_and_on_one_line() {
    let first = Transcript::new("s").prompt("=Log in\nwith password=hunter2x9").answer("Done");
    let home = first.at("2026-09-15T09:00:00Z").turn().home();
    assert_eq!(title(&home, ""), "=Log in with password=[REDACTED]");
    assert_eq!(title(&home, "--since 2026-09-15"), "=Log in with password=[REDACTED]");
    let csv = harnesslens("sessions --format csv --include-user-text").home(&home).exits(0).stdout;
    assert!(csv.ends_with(",'=Log in with password=[REDACTED]\n"), "{csv}");
    let plain = harnesslens("sessions --json").home(&home).json();
    assert_eq!(plain["sessions"][0].get("title"), None);
}

#[test]
fn each_harnesss_recorded_title_is_shown_only_when_asked_for() {
    let lines = [
        ("claude-code", json!({"type": "ai-title", "aiTitle": "SECRET title"})),
        ("gemini", json!({"$set": {"summary": "SECRET title"}})),
        ("pi", json!({"type": "session_info", "id": "t", "name": "SECRET title"})),
        (
            "qwen",
            json!({
                "uuid": "t", "sessionId": "basic", "type": "system", "subtype": "custom_title",
                "systemPayload": {"customTitle": "SECRET title"},
            }),
        ),
    ];
    let mut homes = Vec::new();
    for (harness, line) in lines {
        let home = copy_of(&fixture(&format!("{harness}/basic")));
        let paths = harnesslens("sessions --format paths").home(&home).exits(0).stdout;
        let file = Path::new(paths.lines().next().unwrap());
        write(file, format!("{}{line}\n", fs::read_to_string(file).unwrap()));
        homes.push(home);
    }
    let codex = copy_of(&fixture("codex/basic"));
    let entry = |name| json!({"id": "aaaa0001-0000-7000-8000-000000000001", "thread_name": name});
    let index = format!("{}\n{}\n", entry("Former"), entry("SECRET title"));
    write(&codex.path().join(".codex/session_index.jsonl"), index);
    let copilot = copy_of(&fixture("copilot/basic"));
    write(
        &copilot.path().join(".copilot/session-state/basic/workspace.yaml"),
        "name: 'SECRET title'",
    );
    let augment = crate::drift::edited(
        "augment/basic",
        &[("\"customTitle\"", "\"customTitle\": \"SECRET title\", \"title\"")],
    );
    let opencode = copy_of(&fixture("opencode/basic"));
    let db = rusqlite::Connection::open(&files_in(opencode.path())[0]).unwrap();
    db.execute("UPDATE session SET title = 'SECRET title'", []).unwrap();
    drop(db);

    for home in homes.iter().chain([&codex, &copilot, &augment, &opencode]) {
        assert_eq!(title(home, ""), "SECRET title", "{:?}", files_in(home.path()));
        for command in ["sessions --json", "show last --json --include-command-text"] {
            assert!(!harnesslens(command).home(home).exits(0).stdout.contains("SECRET title"));
        }
    }
}

#[test]
fn the_users_own_title_comes_before_the_models() {
    let home = scratch();
    let transcript = Transcript::new("s").turn();
    let own = json!({"type": "custom-title", "customTitle": "Mine"});
    let generated = json!({"type": "ai-title", "aiTitle": "Generated"});
    write(&transcript.path(&home), format!("{}{own}\n{generated}\n", transcript.text()));
    assert_eq!(title(&home, ""), "Mine");
}
