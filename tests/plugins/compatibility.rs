//! Libraries from the first 1.x and from a later one both work in this host.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assert_says, listed};
use crate::program::{Run, files_in, harnesslens, library, project, scratch, with_slashes, write};
use crate::script;

fn with(id: &str, arguments: &str) -> Run {
    let run = harnesslens(arguments).arg("--no-bundled");
    run.drop_in(&[library(&format!("harnesslens-test-{id}"))])
}

/// If this fails, undo the edit. A change that needs one would break every released adapter.
#[test]
fn the_frozen_interface_has_not_changed() {
    let mut digest = Sha256::new();
    for file in files_in(&project("tests/plugins/libraries/frozen/src")) {
        digest.update(fs::read(file).unwrap());
    }
    assert_eq!(
        format!("{:x}", digest.finalize()),
        "89b5a76f4b14b9f9a908178cc297fe650ce93a55a390e1abb3c32a038f98e902"
    );
}

#[test]
fn a_library_of_version_one_gives_its_totals() {
    let result = with("frozen", "stats --json --ice-home .").json();
    let totals = &result["totals"];
    let once = ["sessions", "subagents", "human_prompts", "tool_calls", "failed_tool_calls"];
    for count in once.into_iter().chain(["compactions"]) {
        assert_eq!(totals[count], 1, "{count}");
    }
    // Two calls and a report have the same usage. A third call is a copy.
    assert_eq!(totals["model_calls"], 2);
    for (lane, each) in
        [("input", 100), ("output", 20), ("cache_read", 3000), ("cache_creation", 400)]
    {
        assert_eq!(totals["usage"][lane], 3 * each, "{lane}");
    }
    assert_eq!(totals["peak_context"], json!({"tokens": 3500, "window": 9000}));
    assert_eq!(result["accounting"]["records"], 16);
    assert_eq!(result["accounting"]["skipped_by_reason"], json!({"heartbeat": 2}));
    let diagnostics = result["diagnostics"].to_string();
    assert_says(&diagnostics, "`old` is missing, and may now be `new`");
    assert!(!diagnostics.contains("unknown-message"), "{diagnostics}");
}

#[test]
fn a_library_of_version_one_is_priced_by_its_tiers() {
    let folder = scratch();
    let prices = folder.path().join("prices.toml");
    let rates = "models = { glacier = { input = 0, output = 100 }, \
                 'glacier (fast)' = { input = 0, output = 1000 } }";
    write(&prices, rates);
    let result = with("frozen", "stats --json --ice-home .").arg("--prices").arg(prices).json();
    // Two fast calls and a report have 20 output tokens each.
    assert_eq!(result["totals"]["cost"]["usd"], 0.042);
}

#[test]
fn a_library_that_would_leave_out_the_tiers_is_asked_for_whole_events() {
    let call = json!({"call": "a", "output": 1000, "model": "glacier", "speed": "fast"});
    let home = script::home(json!({"s": [call]}));
    let stats = script::run("stats --json", &home).env("SCRIPTED_API_VERSION", "1.1.0").json();
    assert_eq!(stats["totals"]["cost"]["unpriced_models"], json!(["glacier (fast)"]));
}

#[test]
fn the_events_of_version_one_keep_their_fields() {
    let rows = with("frozen", "events --frozen-home .").rows();
    let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
    insta::assert_snapshot!(with_slashes(&lines.join("\n")));
}

#[test]
fn content_that_was_not_asked_for_is_never_shown() {
    for command in ["events", "stats", "sessions", "show winter", "show winter --json"] {
        let ran = with("frozen", &format!("{command} --frozen-home .")).exits(0);
        assert!(!(ran.stdout + &ran.stderr).contains("unasked"), "{command}");
    }
    let asked = with("frozen", "events --frozen-home . --include-user-text").exits(0).stdout;
    assert_eq!(asked.matches("unasked").count(), 1);
}

#[test]
fn a_later_library_loads_and_what_is_unknown_is_counted() {
    let listing = with("future", "adapters --json").json();
    assert_eq!(listed(&listing, "future")["capabilities"], json!(["session-analysis", "forecast"]));

    let result = with("future", "stats --json --future-home .").json();
    assert_eq!(result["totals"]["usage"]["output"], 7);
    assert_eq!(result["tools"][0]["tool_kind"], "other");
    assert_eq!(result["accounting"]["unknown_events"], 1);
    let diagnostics = result["diagnostics"].to_string();
    assert_says(&diagnostics, "a kind of event, `prophecy`, that needs a newer harnesslens");
    assert_says(&diagnostics, "a message, `omen`, that needs a newer harnesslens");
    with("future", "stats --strict --future-home .").exits(1);
}
