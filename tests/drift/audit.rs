//! The check of the counts against the harness's own figures.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::mutant::Home;
use super::scan::{LOG, scan};
use super::{edited, findings, totals};
use crate::program::{fixture, harnesslens, scratch, write};

/// One run of Claude Code, with a reply for each of `outputs`, and a total of `stated` output.
fn run_with(outputs: &[u64], stated: u64) -> TempDir {
    let row = |kind: &str, number: u64, message: Value| {
        json!({
            "type": kind, "uuid": format!("u{number}"), "parentUuid": null, "sessionId": "one",
            "version": "2.1.358", "isSidechain": false, "cwd": "/home/dev/shop", "gitBranch": "main",
            "timestamp": format!("2026-09-14T09:00:0{number}Z"), "message": message,
        })
    };
    let mut rows = vec![row("user", 0, json!({"role": "user", "content": "hello"}))];
    for (number, output) in (1..).zip(outputs) {
        let usage = json!({
            "input_tokens": number, "output_tokens": output,
            "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0,
        });
        let message = json!({
            "id": format!("msg_a{number}"), "role": "assistant", "model": "claude-opus-5",
            "content": [], "stop_reason": "end_turn", "usage": usage,
        });
        rows.push(row("assistant", number, message));
    }
    let inputs: usize = (1..=outputs.len()).sum();
    rows.push(json!({
        "type": "cost-state", "sessionId": "one", "totalCostUSD": 0.1, "startTime": 1_000,
        "modelUsage": {"claude-opus-5": {"inputTokens": inputs, "outputTokens": stated}},
    }));
    let home = scratch();
    write(&home.path().join(LOG), rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    home
}

#[test]
fn counting_more_than_a_sum_is_breaking_and_partial_with_its_size_and_place() {
    let home = run_with(&[100, 200], 250);
    let found = scan(&home, "--fail-on breaking", 1);
    let wanted = "breaking: a session counts more than its `cost-state`: off by 50 tokens";
    assert_eq!(findings(&found), [wanted]);
    assert_eq!([&found["findings"][0]["tokens"], &found["findings"][0]["line"]], [50, 4]);
    let audit = &found["harnesses"][0]["audit"];
    assert_eq!(audit["calls"], json!({"total": 2, "audited": 2, "agreeing": 0}));
    assert_eq!(audit["sessions"], json!({"total": 1, "audited": 1, "agreeing": 0}));
    assert_eq!(totals(&home)["partial"], true);
}

#[test]
fn counting_less_than_a_sum_is_an_amount_and_no_finding() {
    let home = run_with(&[100, 200], 340);
    let found = scan(&home, "--fail-on notice", 0);
    assert_eq!(found["harnesses"][0]["audit"]["unrecorded_tokens"], 40);
    assert_eq!(found["harnesses"][0]["audit"]["calls"]["agreeing"], 2);
    assert_eq!(totals(&home)["partial"], false);
}

#[test]
fn a_call_that_differs_from_its_own_total_counts_against_that_call_alone() {
    let home = edited("pi/basic", &[("\"totalTokens\":1180", "\"totalTokens\":1200")]);
    let found = scan(&home, "", 1);
    let wanted =
        "breaking: a call counts less than the harness's own total for it: off by 20 tokens";
    assert_eq!(findings(&found), [wanted]);
    let calls = &found["harnesses"][0]["audit"]["calls"];
    assert_eq!(calls["agreeing"].as_u64().unwrap() + 1, calls["audited"]);
}

#[test]
fn a_window_that_leaves_out_the_differing_call_is_not_partial() {
    let home = edited("pi/basic", &[("\"totalTokens\":1180", "\"totalTokens\":1200")]);
    let stats = harnesslens("stats --json --since 2026-09-10T09:00:15Z").home(&home).json();
    assert_eq!(stats["totals"]["partial"], false);
}

#[test]
fn work_that_is_marked_as_inherited_and_has_no_original_is_breaking() {
    let home = scratch();
    Home::read(&fixture("codex/subagents")).rewrite(home.path(), |mut record| {
        if let Some(start) = record.pointer_mut("/payload/subagent_history_start_ordinal") {
            *start = json!(9999);
        }
        vec![record]
    });
    let found = scan(&home, "--fail-on breaking", 1);
    assert_eq!(found["findings"][0]["found"], "original-is-nowhere");
    let tokens = |totals: Value| {
        let lanes = ["input", "output", "cache_read", "cache_creation"];
        lanes.iter().filter_map(|lane| totals["usage"][lane].as_u64()).sum::<u64>()
    };
    let lost = tokens(totals(fixture("codex/subagents"))) - tokens(totals(&home));
    assert_eq!(found["findings"][0]["tokens"], lost);
    assert_eq!(totals(&home)["partial"], true);
}

#[test]
fn tokens_in_an_unknown_record_make_the_totals_partial() {
    let home = edited("pi/basic", &[("\"role\":\"assistant\"", "\"role\":\"model\"")]);
    assert_eq!(totals(&home)["partial"], true);
    let home = edited("pi/basic", &[("\"role\":\"user\"", "\"role\":\"human\"")]);
    assert_eq!(totals(&home)["partial"], false);
}
