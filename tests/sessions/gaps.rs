//! A total says how many of its calls are incomplete.

use serde_json::{Value, json};

use super::figures::{column, list};
use super::transcript::Transcript;
use crate::program::{fixture, harnesslens};
use crate::script;

/// Each gap's `lacks`, `count` and `model_calls`, and whether the totals are partial.
fn gaps(stats: &Value) -> Value {
    let gap = |gap: &Value| json!([gap["lacks"], gap["count"], gap["model_calls"]]);
    let gaps: Value = list(&stats["not_recorded"]).iter().map(gap).collect();
    json!([gaps, stats["totals"]["partial"]])
}

#[test]
fn a_gap_counts_each_call_once_and_only_in_the_selection() {
    let original = [
        json!({"call": "1", "low_output": "1", "day": "2026-09-01"}),
        json!({"call": "2", "low_output": "2"}),
        json!({"low_output": "2", "lost_call": "summary"}),
        json!({"call": "3", "day": "2026-09-30"}),
    ];
    // The fork was taken before the third call had its final count.
    let own = [json!({"call": "3", "low_output": "3"}), json!({"call": "4"})];
    let home = script::home(json!({"a": original, "b": ([&original[..3], &own].concat())}));
    for (selection, expected) in [
        ("", json!([[["output", 2, 4], ["call", 1, 4]], true])),
        ("--session-id a", json!([[["output", 2, 3], ["call", 1, 3]], true])),
        ("--session-id b", json!([[], false])),
        ("--until 2026-09-02", json!([[["output", 1, 1]], true])),
        ("--since 2026-09-20", json!([[], false])),
    ] {
        let stats = script::run(&format!("stats --json --strict {selection}"), &home).json();
        assert_eq!(gaps(&stats), expected, "{selection}");
    }
    let sessions = script::run("sessions --json", &home).json();
    assert_eq!(column(list(&sessions["sessions"]), "session_id"), ["b", "a"]);
    assert_eq!([0, 1].map(|at| &sessions["sessions"][at]["partial"]), [false, true]);

    let table = script::run("stats", &home).exits(0);
    let said = "scripted: output is too low for 2 of 4 calls (not recorded: the final count)";
    assert!(table.stdout.contains(said) && table.stderr.is_empty(), "{table:?}");
    assert!(table.stdout.contains("the figures leave out 1 call"), "{table:?}");
}

#[test]
fn a_session_of_which_only_a_subagent_is_left_is_listed_as_partial() {
    let home = script::home(json!({
        "a": [{"call": "1", "output": 5}],
        "b": [{"agent": "helper", "call": "2", "output": 7}],
    }));
    let sessions = script::run("sessions --json --limit 1", &home).json();
    let [orphan] = list(&sessions["sessions"]) else { panic!("{sessions}") };
    let figures = ["session_id", "subagents", "model_calls", "partial"].map(|key| &orphan[key]);
    assert_eq!(json!(figures), json!(["b", 1, 1, true]));
    assert_eq!(script::run("show b --json", &home).json()["session"]["usage"]["output"], 7);
    assert_eq!(script::run("show a --json", &home).json()["session"]["partial"], false);
}

#[test]
fn a_named_file_does_not_hide_that_a_named_folder_has_only_a_subagent() {
    let (folder, other) = (fixture("gemini/cycle"), Transcript::new("s").turn());
    let home = other.home();
    let stats = || harnesslens("stats --json").arg(other.path(&home));
    assert_eq!(stats().json()["totals"]["partial"], false);
    assert_eq!(stats().arg(folder).json()["totals"]["partial"], true);
}

#[test]
fn counts_that_would_overflow_are_left_out_with_a_warning() {
    let large = (1_u64 << 60) - 1;
    let nine_large = (0..9).map(|call| json!({"call": call.to_string(), "output": large}));
    let one_absurd = json!([{"call": "1", "output": u64::MAX}, {"call": "2", "output": 5}]);
    for (steps, calls, output) in [(one_absurd, 2, 5), (nine_large.collect(), 9, 8 * large)] {
        let home = script::home(json!({"a": steps}));
        let stats = script::run("stats --json --strict", &home).exits(1).json();
        let totals = &stats["totals"];
        assert_eq!([&totals["model_calls"], &totals["usage"]["output"]], [calls, output]);
        assert_eq!(totals["partial"], true);
        assert_eq!(column(list(&stats["diagnostics"]), "code"), ["limit-exceeded"]);
    }
}
