//! What is there and cannot be read is never taken for absent.

#[cfg(unix)]
mod closed;
#[cfg(target_os = "linux")]
mod names;

use serde_json::{Value, json};

use super::figures::{column, list};
use crate::program::{fixture, harnesslens};
use crate::script;

/// The first file that is read for `harness` in `home`.
#[cfg(unix)]
fn transcript(harness: &str, home: &std::path::Path) -> std::path::PathBuf {
    let paths = harnesslens("sessions --format paths --harness").arg(harness).home(home);
    paths.exits(0).stdout.lines().next().unwrap().into()
}

#[track_caller]
fn assert_unreadable(stats: &Value, case: &str) {
    assert_eq!(stats["totals"]["partial"], true, "{case}");
    let codes = column(list(&stats["diagnostics"]), "code");
    assert!(codes.contains(&"unreadable-file"), "{case}: {codes:?}");
}

#[test]
fn a_file_that_goes_between_the_search_and_the_read_is_reported() {
    let home = script::home(json!({"a": [{"call": "1", "read": "moved.jsonl"}]}));
    let stats = script::run("stats --json --strict", &home).exits(1).json();
    assert_unreadable(&stats, "a file that is gone");
    assert!(column(list(&stats["diagnostics"]), "path")[0].ends_with("moved.jsonl"));
}

#[test]
fn show_opens_the_session_that_holds_a_subagent() {
    let home = fixture("antigravity/cycle");
    let events = harnesslens("events").home(&home).rows();
    let event = events.iter().find(|event| event["agent_id"].is_string()).unwrap();
    assert_ne!(event["agent_id"], event["session_id"]);
    let agent = event["agent_id"].as_str().unwrap();
    let shown = harnesslens("show --json").arg(agent).home(&home).json();
    assert_eq!(shown["session"]["session_id"], event["session_id"]);
    harnesslens("show no-such-id").home(&home).exits(2);
}
