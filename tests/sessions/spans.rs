//! A total of tokens that a time window or a grouping by time divides.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Run, fixture, harnesslens, scratch, write};

/// A Monday, and the Tuesday after it.
const CALLS: [&str; 2] = ["2026-08-31T22:00:00Z", "2026-09-01T02:00:00Z"];

/// A home with one session, whose 50 tokens are one total that is dated at the first of `times`.
fn home(times: &[&str]) -> TempDir {
    let mut lines = json!({"type": "session_start", "id": "one", "cwd": "/shop"}).to_string();
    for time in times {
        let message = json!({"role": "assistant", "content": [], "modelId": "claude-sonnet-4-5"});
        let line = json!({"type": "message", "id": time, "timestamp": time, "message": message});
        lines += &format!("\n{line}");
    }
    let tokens = json!({"inputTokens": 0, "outputTokens": 50, "cacheReadTokens": 0, "cacheCreationTokens": 0});
    let home = scratch();
    let folder = home.path().join(".factory/sessions/shop");
    write(&folder.join("one.jsonl"), lines + "\n");
    write(&folder.join("one.settings.json"), json!({"tokenUsage": tokens}).to_string());
    home
}

fn stats(arguments: &str) -> Run {
    harnesslens(&format!("stats --json {arguments}")).env("TZ", "UTC")
}

/// The output tokens, and whether the result says that a total is divided.
#[track_caller]
fn tokens_and_note(run: Run) -> (Option<u64>, bool) {
    let stats = run.json();
    let diagnostics = stats["diagnostics"].as_array().unwrap();
    let has_note = diagnostics.iter().any(|it| it["code"] == "divided-total");
    assert_eq!(stats["totals"]["partial"], has_note);
    (stats["totals"]["usage"]["output"].as_u64(), has_note)
}

#[test]
fn a_window_says_so_exactly_when_an_edge_is_inside_the_span() {
    let home = home(&CALLS);
    for (window, wanted) in [
        ("--since 2026-08-31T22:00Z --until 2026-09-01T02:00Z", (Some(50), false)),
        ("--until 2026-09-01T01:59:59Z", (Some(50), true)),
        ("--until 2026-08-31T22:00Z", (Some(50), true)),
        ("--until 2026-08-31T21:59:59Z", (None, false)),
        ("--since 2026-09-01T02:00Z", (None, true)),
        ("--since 2026-09-01T02:00:01Z", (None, false)),
        ("--since 2026-09-01T00:00Z --until 2026-09-01T01:00Z", (None, true)),
        ("--since 2026-09-01T00:00Z --workspace /elsewhere", (None, false)),
    ] {
        assert_eq!(tokens_and_note(stats(window).home(home.path())), wanted, "{window}");
    }
}

#[test]
fn a_grouping_says_so_exactly_when_a_boundary_is_inside_the_span() {
    let home = home(&CALLS);
    for (by, zone, is_divided) in [
        ("model", "UTC", false),
        ("day", "UTC", true),
        ("week", "UTC", false),
        ("month", "UTC", true),
        ("week,month", "UTC", true),
        ("day,month", "+03:00", false),
        ("hour", "+03:00", true),
    ] {
        let run = stats(&format!("--by {by} --timezone {zone}")).home(home.path());
        assert_eq!(tokens_and_note(run), (Some(50), is_divided), "{by} in {zone}");
    }
}

#[test]
fn a_copy_of_a_total_is_not_reported_again() {
    let homes = [home(&CALLS), home(&CALLS)];
    let run = stats("--by day --timezone UTC --home").arg(homes[0].path());
    let stats = run.arg("--home").arg(homes[1].path()).json();
    assert_eq!(stats["diagnostics"][0]["count"], 1);
}

#[test]
fn an_export_keeps_the_span_as_it_grows_and_tells_of_a_total_in_an_unopened_month() {
    let history = scratch();
    for times in [&CALLS[..1], &CALLS] {
        harnesslens("export --output").arg(history.path()).home(home(times).path()).exits(0);
    }
    for (arguments, wanted) in [
        ("--by week", (Some(50), false)),
        ("--by day", (Some(50), true)),
        ("--until 2026-08", (Some(50), true)),
        ("--since 2026-08 --until 2026-09", (Some(50), false)),
        ("--since 2026-09", (None, true)),
        ("--since 2026-09 --read-all", (None, true)),
    ] {
        let run = stats(&format!("{arguments} --timezone UTC --history")).arg(history.path());
        assert_eq!(tokens_and_note(run), wanted, "{arguments}");
    }
}

#[test]
fn the_status_line_marks_today_if_a_total_spans_midnight() {
    let now = jiff::Timestamp::now();
    let earlier = (now - jiff::SignedDuration::from_hours(24)).to_string();
    let folder = scratch();
    let input = folder.path().join("input");
    write(&input, "{}");
    let today = |home: &Path| harnesslens("statusline").stdin(&input).home(home).exits(0).stdout;
    let later = (now + jiff::SignedDuration::from_hours(24)).to_string();
    // The first total is dated before today, and reaches over it. The second lies after it.
    assert_eq!(today(home(&[&earlier, &later]).path()), "today -\n");
    assert_eq!(today(home(&[&later]).path()), "today $0.00\n");
}

#[test]
fn the_total_of_a_turn_or_a_run_starts_at_its_first_call() {
    for scenario in ["grok/basic", "copilot/resumed"] {
        let rows = harnesslens("events").home(fixture(scenario)).rows();
        let report = rows.iter().find(|row| row["kind"] == "usage_report").unwrap();
        let is_own_call = |row: &&Value| {
            row["kind"] == "model_response" && row["session_id"] == report["session_id"]
        };
        let first_call = rows.iter().find(is_own_call).unwrap();
        assert_eq!(report["span_start"], first_call["timestamp"], "{scenario}");
    }
}
