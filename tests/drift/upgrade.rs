//! What ordinary commands say after a harness has changed.

use serde_json::Value;

use super::edited;
use super::mutant::{Home, rename_usage};
use crate::program::{fixture, fully_recording_harnesses, harnesslens};

/// Each harness, the key of its output tokens, and the release that its `basic` fixture records.
const FORMATS: [(&str, &str, Option<&str>); 18] = [
    ("antigravity", "output_tokens", None),
    ("augment", "output_tokens", None),
    ("claude-code", "output_tokens", Some("2.1.358")),
    ("cline", "outputTokens", Some("3.0.76")),
    ("codex", "output_tokens", Some("0.177.3")),
    ("copilot", "outputTokens", Some("1.0.102")),
    ("droid", "outputTokens", None),
    ("gemini", "output", None),
    ("goose", "output_tokens", None),
    ("grok", "outputTokens", None),
    ("hermes", "output_tokens", None),
    ("kilo", "output", Some("7.7.9")),
    ("kimi", "output", None),
    ("openclaw", "output", Some("2026.9.6")),
    ("opencode", "output", Some("1.19.5")),
    ("openhands", "completion_tokens", None),
    ("pi", "output", None),
    ("qwen", "output_token_count", Some("0.24.4")),
];

fn messages<'a>(stats: &'a Value, code: &str) -> Vec<&'a str> {
    let diagnostics = stats["diagnostics"].as_array().unwrap().iter();
    diagnostics.filter(|it| it["code"] == code).map(|it| it["message"].as_str().unwrap()).collect()
}

#[test]
fn a_renamed_usage_key_makes_stats_warn_and_blame_the_newer_release() {
    assert_eq!(FORMATS.map(|(harness, ..)| harness), *fully_recording_harnesses());
    for (harness, key, release) in FORMATS {
        let edits = Vec::from_iter(release.map(|release| (release, "9000.0.0")));
        let home = edited(&format!("{harness}/basic"), &edits);
        let new = format!("{key}V2");
        assert!(Home::read(home.path()).rewrite(home.path(), |it| rename_usage(it, key, &new)));
        let given = release.map_or("--harness-version 9000.0.0", |_| "");
        let stats = harnesslens(&format!("stats --json {given}")).home(&home).json();

        assert_eq!(stats["totals"]["partial"], true, "{harness}");
        let warnings = messages(&stats, "renamed-field");
        assert!(warnings.iter().any(|it| it.contains(&format!("`{key}V2`"))), "{harness}");
        // No release of Antigravity was validated, so none is newer.
        let compared = harness != "antigravity";
        assert_eq!(messages(&stats, "newer-release").len(), usize::from(compared), "{harness}");
        for warning in warnings.into_iter().filter(|_| compared) {
            assert!(warning.contains("9000.0.0 is newer than the last validated release, "));
            assert!(warning.contains("drift is the likely cause, and an updated adapter"));
        }
    }
}

#[test]
fn a_warning_before_the_release_is_known_names_both_releases() {
    let home = edited("claude-code/basic", &[("2.1.358", "2.1.1000")]);
    let files = crate::program::files_in(home.path());
    let file = files.iter().find(|it| it.extension().is_some_and(|it| it == "jsonl")).unwrap();
    let text = std::fs::read_to_string(file).unwrap();
    std::fs::write(file, format!("{{\"type\":\"hologram\",\"usage\":1}}\n{text}")).unwrap();

    for command in ["stats", "sessions", "events"] {
        let stderr = harnesslens(command).home(&home).exits(0).stderr;
        let both = "2.1.1000 is newer than the last validated release, 2.1.358";
        assert!(stderr.contains(&format!(":1: unknown type `hologram`; {both}")), "{stderr}");
        assert_eq!(stderr.matches(&format!("note: claude-code: {both}")).count(), 1, "{stderr}");
    }
}

#[test]
fn a_lane_that_the_format_may_omit_is_no_alarm() {
    let stats = harnesslens("stats --json").home(fixture("augment/missing-usage")).json();
    assert_eq!(stats["diagnostics"], serde_json::json!([]));
}
