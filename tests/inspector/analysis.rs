//! What the page finds in a session.

use serde_json::{Value, json};

use super::{Page, Transcript, home_of, items};
use crate::program::{fixture, harnesslens};

fn session(build: impl FnOnce(Transcript) -> Transcript) -> Value {
    Page::of_home(home_of([build(Transcript::new("s").prompt("Go."))])).session().clone()
}

fn landmarks(build: impl FnOnce(Transcript) -> Transcript) -> Value {
    items(&session(build)["agents"][0]["landmarks"]).iter().map(|at| at[1].clone()).collect()
}

#[test]
fn a_fall_is_a_compaction_only_where_one_is_marked() {
    let found = landmarks(|it| {
        it.answer("m", [900, 0, 0]).compaction().answer("m", [300, 0, 0]).answer("m", [200, 0, 0])
    });
    let expected = json!([
        {"kind": "compaction", "trigger": "auto", "before": 900, "after": 300,
            "by_harness": false},
        {"kind": "shrink", "before": 300, "after": 200},
    ]);
    assert_eq!(found, expected);
}

#[test]
fn a_compaction_has_two_sizes_of_one_measure() {
    let sizes = |metadata: Value| {
        let marker =
            json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata});
        let found =
            landmarks(|it| it.answer("m", [900, 0, 0]).record(marker).answer("m", [950, 0, 0]));
        json!([found[0]["before"], found[0]["after"], found[0]["by_harness"]])
    };
    assert_eq!(sizes(json!({"preTokens": 910, "postTokens": 80})), json!([910, 80, true]));
    assert_eq!(sizes(json!({"preTokens": 910})), json!([900, 950, false]));
}

#[test]
fn show_names_the_measure_of_a_compaction_and_lists_a_reply_without_usage() {
    let transcript = Transcript::new("s").prompt("Go.").answer("m", [900, 0, 0]).compaction();
    let home = home_of([transcript.answer("m", [300, 0, 0])]);
    let shown = harnesslens("show s").home(&home).exits(0).stdout;
    assert_eq!(shown.matches("900 to 300, from call to call").count(), 2, "{shown}");

    let shown = harnesslens("show last --json").home(fixture("augment/missing-usage")).json();
    let steps = items(&shown["timelines"][0]["steps"]);
    assert_eq!(steps.iter().filter(|step| step["kind"] == "unrecorded_call").count(), 2);
    assert_eq!(shown["session"]["model_calls"], 1);
}

#[test]
fn a_fall_under_two_percent_is_no_shrink_and_a_small_rise_is_not_large() {
    let build = |it: Transcript| {
        let contexts = [10_000, 9801, 11_800, 13_800, 13_524];
        contexts.into_iter().fold(it, |it, context| it.answer("m", [context, 0, 0]))
    };
    assert_eq!(landmarks(build), json!([{"kind": "shrink", "before": 13_800, "after": 13_524}]));
    let jumps = &session(build)["jumps"];
    assert_eq!(json!([jumps[0]["large"], jumps[1]["large"]]), json!([true, false]));
}

#[test]
fn a_call_that_lacks_a_lane_or_has_only_zeros_has_no_context() {
    let lacking = |it: Transcript| {
        let message = json!({"id": it.next_id(), "role": "assistant", "model": "m", "content": [],
            "stop_reason": "end_turn", "usage": {"input_tokens": 43, "output_tokens": 10}});
        it.record(json!({"type": "assistant", "message": message}))
    };
    let first = lacking(Transcript::new("s").prompt("Go.")).answer("m", [5, 0, 900]);
    let last = lacking(first).answer("m", [5, 900, 100]).answer("m", [5, 1000, 20]);
    let home = home_of([last.answer("m", [0, 0, 0])]);
    let contexts = |calls: &[Value]| -> Value {
        let calls = calls.iter().filter(|call| call["kind"] == "model_response");
        calls.map(|call| json!([call["context_tokens"], call["context_delta"]])).collect()
    };
    let expected =
        json!([[null, null], [905, null], [null, null], [1005, null], [1025, 20], [null, null]]);
    let shown = harnesslens("show s --json").home(&home).json();
    assert_eq!(contexts(items(&shown["timelines"][0]["steps"])), expected);
    assert_eq!(Page::of_home(&home).session()["agents"][0]["landmarks"], json!([]));
    let printed = harnesslens("events").home(&home).exits(0).stdout;
    let events: Vec<Value> = printed.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    // An event is printed before later calls are read, so the first keeps the lanes that it has.
    assert_eq!(items(&contexts(&events))[1..], items(&expected)[1..]);
}

#[test]
fn a_session_that_the_window_cuts_says_so_in_show_too() {
    let home = home_of([Transcript::new("s").prompt("Go.").wait(3600).answer("m", [9, 0, 0])]);
    for (since, is_cut) in [(1_790_000_000, false), (1_790_000_060, true)] {
        let page = Page::of(harnesslens(&format!("inspector --since {since}")).home(&home));
        assert_eq!(page.session()["cut_by_window"], is_cut);
        for format in ["table", "markdown"] {
            let line = format!("show s --since {since} --format {format}");
            let shown = harnesslens(&line).home(&home).exits(0).stdout;
            assert_eq!(shown.contains("only the part that is inside"), is_cut, "{shown}");
        }
    }
}

#[test]
fn a_cache_is_lost_when_under_half_of_it_is_read() {
    let found = landmarks(|it| {
        it.answer("m", [5, 0, 8000])
            .answer("m", [5, 4000, 5000])
            .wait(600)
            .answer("m", [5, 1000, 8500])
            .answer("n", [5, 0, 9600])
    });
    let expected = json!([
        {"kind": "cache_loss", "tokens": 4000 + 5000 - 1000, "idle_ms": 601_000,
            "model_changed": false, "after_compaction": false, "extra_usd": null},
        {"kind": "model_change", "from": "m", "to": "n"},
        {"kind": "cache_loss", "tokens": 1000 + 8500, "idle_ms": 1000,
            "model_changed": true, "after_compaction": false, "extra_usd": null},
    ]);
    assert_eq!(found, expected);
}

#[test]
fn a_lost_cache_costs_what_writing_it_again_costs_beyond_reading_it() {
    let model = "claude-haiku-4-5";
    let found = landmarks(|it| it.answer(model, [0, 0, 8000]).answer(model, [0, 0, 9000]));
    // A million tokens cost $1.25 to write, and $0.10 to read.
    assert_eq!(found[0]["extra_usd"], 0.0092);
}

#[test]
fn a_cache_that_was_tiny_or_never_used_is_not_lost() {
    let found = landmarks(|it| {
        it.answer("m", [5000, 0, 0]).answer("m", [5000, 0, 1000]).answer("m", [7000, 0, 0])
    });
    assert_eq!(found, json!([]));
}

#[test]
fn a_jump_names_the_results_before_it_and_lasts_until_a_compaction() {
    let session = session(|it| {
        it.tool(100, "Read", "/w/big.log", Ok("12345678"))
            .answer("m", [5100, 0, 0])
            .answer("m", [5200, 0, 0])
            .answer("m", [5300, 0, 0])
            .compaction()
            .answer("m", [5400, 0, 0])
    });
    let jump = &session["jumps"][0];
    assert_eq!((&jump["context_delta"], &jump["later_calls"]), (&json!(5000), &json!(2)));
    let result =
        json!({"kind": "tool_result", "tool_name": "Read", "file_path": "/w/big.log", "size": 8});
    assert!(jump["preceded_by"].as_array().unwrap().contains(&result), "{jump}");
}

#[test]
fn files_count_the_calls_that_did_not_fail() {
    let session = session(|it| {
        it.tool(1, "Read", "/w/a", Ok("123"))
            .tool(2, "Read", "/w/a", Ok("1234"))
            .tool(3, "Read", "/w/b", Ok("1"))
            .tool(4, "Read", "/w/b", Err("no"))
            .tool(5, "Edit", "/w/a", Ok("ok"))
            .tool(6, "Edit", "/w/c", Err("no"))
    });
    let file = |calls, bytes| json!([{"file_path": "/w/a", "tool_calls": calls, "tool_result_bytes": bytes}]);
    assert_eq!(session["repeated_reads"], file(2, 7));
    assert_eq!(session["edited_files"], file(1, 2));
}

#[test]
fn a_turn_ends_at_its_last_response_and_not_at_the_next_prompt() {
    let session = session(|it| {
        let first = it.tool(100, "Read", "/w/a", Err("no")).answer("m", [200, 0, 0]);
        first.wait(3600).prompt("More.").answer("m", [300, 0, 0])
    });
    // Start, prompted, calls, tools, failed, compactions, tokens and milliseconds.
    let expected = json!([[0, 1, 2, 1, 1, 0, 320, 3000], [5, 1, 1, 0, 0, 0, 310, 1000]]);
    assert_eq!(session["agents"][0]["turns"], expected);
}

#[test]
fn a_subagent_hangs_from_a_tool_call_of_the_agent_that_started_it() {
    let page = Page::of_home(fixture("gemini/subagent"));
    let agents = items(&page.session()["agents"]);
    assert_eq!((agents.len(), &agents[0]["origin"]), (3, &Value::Null));
    for (parent, child) in agents[1..].iter().enumerate() {
        let step = child["origin"]["step"].as_u64().unwrap() as usize;
        assert_eq!(child["origin"]["agent"], parent);
        assert_eq!(agents[parent]["steps"][step][0], "t");
    }
}
