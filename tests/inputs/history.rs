//! `--history`

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{by_group, diagnostics, figures};
use crate::program::{
    Scenario, copy_of, files_in, fixture, harnesslens, sampled_scenarios, scratch, write,
};

const GROUPED: &str = "--by session,day,project,branch";

fn export(home: &Path, flags: &str) -> TempDir {
    let folder = scratch();
    harnesslens(&format!("export {flags} --output")).arg(folder.path()).home(home).exits(0);
    folder
}

fn with_history(history: &Path, home: &Path) -> Value {
    figures(&format!("{GROUPED} --history"), &[history], home)
}

/// An export of these lines of events.
fn export_rows(rows: &[Value]) -> TempDir {
    let (input, folder) = (scratch(), scratch());
    let file = input.path().join("rows.jsonl");
    write(&file, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    harnesslens("export --output").arg(folder.path()).arg(file).exits(0);
    folder
}

fn row(id: &str, kind: &str, time: &str) -> Value {
    json!({"harness": "own", "session_id": "s", "id": id, "kind": kind, "timestamp": time,
           "call_id": "c", "tool_name": "make", "workspace": "/shop", "usage": {"output": 10}})
}

#[test]
fn the_figures_are_the_same_with_the_logs_and_without_them() {
    let no_logs = scratch();
    for Scenario { name, home, .. } in sampled_scenarios() {
        let live = figures(GROUPED, &[], &home);
        let history = export(&home, "");
        assert_eq!(with_history(history.path(), no_logs.path()), live, "{name}, without");
        assert_eq!(with_history(history.path(), &home), live, "{name}, with");
        // The transcripts correct what the first release has stored wrongly.
        let old = home.with_file_name("export");
        if old.exists() {
            assert_eq!(with_history(&old, &home), live, "{name}, with an old export");
        }
    }
}

#[test]
fn a_forks_copies_stay_with_the_parent_whose_file_is_deleted() {
    let home = copy_of(&fixture("claude-code/fork"));
    let live = figures(GROUPED, &[], home.path());
    let history = export(home.path(), "");
    let listed = harnesslens("sessions --format paths").home(&home).exits(0).stdout;
    fs::remove_file(listed.lines().last().unwrap()).unwrap();
    assert_ne!(figures(GROUPED, &[], home.path()), live);
    assert_eq!(with_history(history.path(), home.path()), live);
}

#[test]
fn an_export_completes_a_transcript_that_was_cut_anywhere() {
    let whole = fixture("claude-code/streamed");
    let history = export(&whole, "");
    let wanted = &figures("", &[], &whole)[0];
    let home = copy_of(&whole);
    let file = &files_in(home.path())[0];
    let text = fs::read_to_string(file).unwrap();
    for (end, _) in text.match_indices('\n') {
        write(file, &text[..=end]);
        let got = &figures("--history", &[history.path()], home.path())[0];
        for key in ["usage", "cost", "model_calls", "tool_calls", "unanswered_tool_calls"] {
            assert_eq!(got[key], wanted[key], "{key}, cut at {end}");
        }
    }
}

#[test]
fn of_two_exports_the_more_complete_copy_counts_in_either_order() {
    let early = row("1", "model_response", "2026-09-01T10:00:00Z");
    let mut late = early.clone();
    late["usage"]["output"] = json!(70);
    let team = [export_rows(&[early]), export_rows(&[late])];
    for [first, second] in [[0, 1], [1, 0]] {
        let parent = scratch();
        fs::rename(copy_of(team[first].path()).keep(), parent.path().join("a")).unwrap();
        fs::rename(copy_of(team[second].path()).keep(), parent.path().join("b")).unwrap();
        // As a folder to read, the team's exports leave the user's own sessions out.
        let stats = harnesslens("stats --json --by home").arg(parent.path());
        let totals = &stats.home(fixture("pi/basic")).json()["totals"];
        assert_eq!((&totals["usage"]["output"], &totals["sessions"]), (&json!(70), &json!(1)));
    }
}

#[test]
fn months_outside_the_window_are_not_opened() {
    let history = export_rows(&[
        row("1", "model_response", "2026-08-31T23:59:00Z"),
        row("2", "tool_call", "2026-08-31T23:59:00Z"),
        row("3", "tool_result", "2026-09-01T00:01:00Z"),
        row("4", "model_response", "2026-09-01T00:02:00Z"),
    ]);
    write(&history.path().join("harness=own/month=2026-08/events.parquet"), "damaged");
    let run = |flags| harnesslens(&format!("stats --json {flags} --history")).arg(history.path());

    let stats = run("--since 2026-09 --timezone UTC --workspace /shop --by home").json();
    assert_eq!(stats["diagnostics"], json!([]));
    assert_eq!(stats["accounting"]["months_outside_window"], 1);
    assert_eq!(stats["totals"]["usage"]["output"], 10);
    assert_eq!(stats["totals"]["orphaned_tool_results"], 0);
    assert_eq!(by_group(&stats, "home"), json!([history.path()]));

    let all = run("").exits(3).json();
    assert_eq!(diagnostics(&all, "named-file-failed").len(), 1);
    assert_eq!(all["totals"]["partial"], true);
}

#[test]
fn sessions_show_and_the_inspector_read_it_and_give_stored_text_only_when_asked() {
    let home = fixture("claude-code/basic");
    let history = export(&home, "--include-content");
    let run = |arguments| harnesslens(arguments).arg("--history").arg(history.path());
    let timelines = |shown: Value| shown["timelines"].clone();
    for flags in ["show last --json", "show last --json --include-content"] {
        assert_eq!(timelines(run(flags).json()), timelines(harnesslens(flags).home(&home).json()));
    }
    assert!(!run("events").exits(0).stdout.contains("SECRET_"));
    assert_eq!(run("sessions --json --limit 1").json()["sessions"][0]["harness"], "claude-code");
    let page = history.path().join("page.html");
    assert_eq!(run("inspector --json").arg("--output").arg(page).json()["sessions"], 1);
}

#[test]
fn a_cost_that_only_the_exporting_machine_could_work_out_is_kept() {
    let (folder, history) = (scratch(), scratch());
    let (prices, rows) = (folder.path().join("prices.toml"), folder.path().join("rows.jsonl"));
    write(&prices, "[models.private]\ninput = 1\noutput = 100000\n");
    let mut call = row("1", "model_response", "2026-09-01T10:00:00Z");
    call["model"] = json!("private");
    write(&rows, call.to_string());
    harnesslens("export --output")
        .args([history.path(), &rows])
        .arg("--prices")
        .arg(prices)
        .exits(0);
    assert_eq!(figures("--history", &[history.path()], folder.path())[0]["cost"]["usd"], 1.0);
}

#[test]
fn a_folder_that_holds_no_export_is_an_error() {
    let failed = harnesslens("stats --history").arg(fixture("pi/basic")).exits(3);
    assert!(failed.stderr.contains("holds no export"), "{failed:?}");
}
