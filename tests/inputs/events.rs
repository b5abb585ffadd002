//! The lines of `events` as input.

use serde_json::{Value, json};

use super::{by_group, diagnostics, figures};
use crate::program::{Run, Scenario, harnesslens, sampled_scenarios, scratch, write};

const GROUPED: &str = "--by harness,session,day,project,branch";

fn row(harness: &str, kind: &str, facts: Value) -> String {
    let mut row = json!({"harness": harness, "session_id": "s", "kind": kind});
    row.as_object_mut().unwrap().extend(facts.as_object().unwrap().clone());
    row.to_string()
}

fn call(harness: &str, output: u64) -> String {
    row(harness, "model_response", json!({"usage": {"output": output}}))
}

fn piped(arguments: &str, lines: &[String], run: fn(Run) -> Value) -> Value {
    let folder = scratch();
    let file = folder.path().join("rows");
    write(&file, lines.join("\n"));
    run(harnesslens(arguments).arg("-").stdin(file))
}

#[test]
fn events_that_are_read_back_give_the_same_figures_and_meet_their_transcripts() {
    let folder = scratch();
    let file = folder.path().join("events");
    for Scenario { name, home, .. } in sampled_scenarios() {
        let wanted = figures(GROUPED, &[], &home);
        write(&file, harnesslens("events").home(&home).exits(0).stdout);
        assert_eq!(figures(GROUPED, &[&file], folder.path()), wanted, "{name}");
        assert_eq!(
            figures(GROUPED, &[&file, &home], folder.path()),
            wanted,
            "{name}, with its home"
        );
    }
}

#[test]
fn each_row_belongs_to_the_harness_that_it_names() {
    let lines = [call("mine", 1), call("codex", 20), call("mine", 1), call("yours", 300)];
    let stats = piped("stats --json --by harness", &lines, Run::json);
    assert_eq!(by_group(&stats, "harness"), json!(["yours", "codex", "mine"]));
    assert_eq!(
        (&stats["totals"]["usage"]["output"], &stats["accounting"]["records"]),
        (&json!(322), &json!(4))
    );

    let mine = piped("stats --json --harness mine", &lines, Run::json);
    assert_eq!(mine["totals"]["usage"]["output"], 2);
    let refusal = piped("stats --harness theirs", &lines, |run| run.exits(2).stderr.into());
    assert!(refusal.as_str().unwrap().contains("unknown harness `theirs`"), "{refusal}");
}

#[test]
fn a_bad_row_is_named_by_its_line_and_costs_only_itself() {
    let bad = [
        ("SECRET_PROMPT".to_owned(), "not a JSON object"),
        (call("../up", 1), "`harness` must be"),
        (row("mine", "SECRET_PROMPT", json!({})), "`kind` must be"),
        (row("mine", "tool_call", json!({"call_id": "c"})), "`tool_name` is missing"),
        (
            row("mine", "tool_result", json!({"call_id": "c", "status": "error"})),
            "`status` must be",
        ),
        (row("mine", "model_response", json!({"usage": {"output": -1}})), "`usage.output` must be"),
        (row("mine", "model_response", json!({"usage": {"cached": 1}})), "`usage` must be"),
        (
            row("mine", "user_message", json!({"timestamp": "2026-09-01 10:00"})),
            "`timestamp` must be",
        ),
    ];
    let mut lines = vec![call("mine", 5), call("yours", 5)];
    lines.extend(bad.iter().map(|(line, _)| line.clone()));
    let stats = piped("stats --json", &lines, Run::json);

    assert_eq!(
        (&stats["totals"]["usage"]["output"], &stats["totals"]["partial"]),
        (&json!(10), &json!(true))
    );
    let found = diagnostics(&stats, "damaged-record");
    assert_eq!(found.len(), bad.len());
    for (line, (diagnostic, (_, cause))) in (3..).zip(found.iter().zip(&bad)) {
        assert_eq!(diagnostic["line"], line);
        assert!(diagnostic["message"].as_str().unwrap().contains(cause), "{diagnostic}");
    }
    assert!(!stats.to_string().contains("SECRET_"));
}

#[test]
fn a_call_without_tokens_makes_the_totals_partial() {
    let lines = [call("mine", 5), row("mine", "model_response", json!({}))];
    assert_eq!(piped("stats --json", &lines, Run::json)["not_recorded"][0]["lacks"], "usage");
}

#[test]
fn text_is_withheld_or_redacted_and_names_are_checked() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let prose = "SECRET_PROMPT please fix the total,\nand then run the tests";
    let lines = [
        row("mine", "user_message", json!({"text": format!("use {token}"), "branch": prose})),
        row("mine", "tool_call", json!({"call_id": "c", "tool_name": prose, "command": prose})),
    ];
    let plain = piped("events", &lines, |run| run.rows().into()).to_string();
    assert!(!plain.contains("SECRET_") && !plain.contains("use "), "{plain}");
    let asked = piped("events --include-user-text", &lines, |run| run.rows().into());
    assert_eq!(asked[0]["text"], "use [REDACTED]");
}
