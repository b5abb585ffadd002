//! Every token is counted once.

use harnesslens_adapter_api::Lack;
use harnesslens_adapter_api::event::Purpose;
use harnesslens_adapter_api::wire::Code;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{codes, each, lacks, read, read_transcript, retracted, row, text, total, transcript};

#[test]
fn a_call_has_lanes_that_do_not_overlap_and_its_shutdown_adds_nothing() {
    let reading = read("basic");
    assert_eq!(total(&reading), [40, 400, 4000, 800]);
    assert_eq!(each!(reading, ModelResponse(it), _ => it.context_window), [Some(100_000); 4]);
    assert_eq!(each!(reading, UsageReport(it), _ => it), []);
    assert!(each!(reading, System(it), _ => it.subtype).contains(&"session.shutdown".into()));
}

#[test]
fn a_shutdown_reports_each_model_apart() {
    let reading = read("upgraded");
    let models = each!(reading, UsageReport(it), _ => row([it.model.as_deref()]));
    assert_eq!(models, ["claude-sonnet-4.5", "gpt-5.4"]);
    assert_eq!(total(&reading), [30, 300, 3000, 600]);
}

#[test]
fn output_under_another_name_of_the_model_is_not_counted_again() {
    let renamed = transcript("activity").replace(r#""newModel":"gpt-5.4""#, r#""newModel":"auto""#);
    assert_eq!(total(&read_transcript(&renamed)), [20, 200, 2000, 400]);
}

#[test]
fn a_run_without_a_shutdown_has_a_gap_for_each_call_that_nothing_measures() {
    assert_eq!(lacks(&read("killed")), [Lack::Input]);
    assert_eq!(codes(&read("killed-metered")), []);

    let reading = read_transcript(&first_lines("store", 18));
    let calls = each!(reading, ModelResponse(it), seen => (seen.event.key, it.purpose));
    let replies = calls.iter().filter(|(_, purpose)| purpose.is_none()).map(|(key, _)| Some(*key));
    assert!(reading.problems().iter().map(|problem| problem.call).take(3).eq(replies));
}

fn first_lines(scenario: &str, count: usize) -> String {
    transcript(scenario).split_inclusive('\n').take(count).collect()
}

#[test]
fn a_turn_that_breaks_off_before_its_reply_lacks_a_call() {
    assert_eq!(lacks(&read_transcript(&first_lines("killed-metered", 3))), [Lack::Call]);
}

#[test]
fn a_shutdown_that_starts_again_at_a_compaction_leaves_gaps() {
    let reset = transcript("default-model").replace(r#""count":2"#, r#""count":1"#);
    assert_eq!(lacks(&read_transcript(&reset)), [Lack::Input]);
}

#[test]
fn a_default_model_is_taken_from_a_tool_a_change_of_model_or_the_shutdown() {
    let models = |transcript: &str| {
        let reading = read_transcript(transcript);
        let mut calls = each!(reading, ModelResponse(it), _ => it);
        calls.retain(|call| call.purpose.is_none());
        calls.iter().map(|call| row([call.model.as_deref()])).collect::<Vec<_>>()
    };
    let (sonnet, haiku) = ("claude-sonnet-4.5", "claude-haiku-4.5");
    let whole = transcript("default-model");
    assert_eq!(models(&whole), [sonnet, sonnet, haiku]);

    let without_tool = whole.replace(r#""model":"claude-sonnet-4.5","#, "");
    assert_eq!(models(&without_tool), ["-", "-", haiku]);
    let previous = r#""previousModel":"claude-sonnet-4.5","newModel""#;
    assert_eq!(models(&without_tool.replace(r#""newModel""#, previous)), [sonnet, sonnet, haiku]);
    let unchanged = without_tool.replace("session.model_change", "session.title_changed");
    assert_eq!(models(&unchanged.replace(haiku, sonnet)), [sonnet; 3]);

    let auto = whole.replace(r#""version":1"#, r#""version":1,"selectedModel":"auto""#);
    assert_eq!(models(&auto), [sonnet, "-", haiku]);
}

#[test]
fn calls_outside_the_conversation_have_a_purpose_and_count_once() {
    let reading = read("routed");
    let purposes = each!(reading, ModelResponse(it), _ => it.purpose);
    let compaction = Some(Purpose::Compaction);
    assert_eq!(purposes, [None, Some(Purpose::Other), compaction, compaction]);
    assert_eq!(
        each!(reading, AssistantMessage(it), _ => row([it.response_id.as_deref()])),
        ["api-1"]
    );
    assert_eq!(total(&reading), [40, 400, 4000, 800]);
    assert_eq!(retracted(&reading), ["unknown", "model_response", "model_response"]);

    let whole = transcript("routed");
    let mut lines: Vec<_> = whole.lines().collect();
    lines.swap(8, 9);
    assert_eq!(total(&read_transcript(&lines.join("\n"))), [40, 400, 4000, 800]);
}

#[test]
fn the_trace_of_a_summary_call_is_known_and_adds_no_usage() {
    let trace = r#"{"type":"model.model_call_success","data":{"responseUsage":{"prompt_tokens":1210}},"id":"trace-1"}
        {"type":"model.messages_snapshot","data":{"messages":[{"content":"SECRET_PROMPT"}]},"id":"trace-2"}
    "#;
    let reading = read_transcript(&(transcript("routed") + trace));
    assert_eq!(total(&reading), [40, 400, 4000, 800]);
    assert_eq!(codes(&reading), []);
}

#[test]
fn billing_details_that_do_not_add_up_are_not_used() {
    let odd = transcript("routed").replace(r#""tokenCount":200"#, r#""tokenCount":150"#);
    assert_eq!(total(&read_transcript(&odd)), [240, 400, 4000, 600]);
}

#[test]
fn the_shutdown_of_a_fork_does_not_cover_the_open_run_that_it_copied() {
    let notice = r#""session.info","data":{"infoType":"fork","message":"Forked from a as b.","#;
    let forked = transcript("killed").replace(r#""session.resume","data":{"#, notice);
    assert_eq!(total(&read_transcript(&forked)), [20, 300, 2000, 400]);
}

#[test]
fn a_shutdown_that_fits_neither_kind_is_partial() {
    let file = crate::home("resumed").join("session-state/per-run/events.jsonl");
    let odd = std::fs::read_to_string(file).unwrap().replace(r#""count":2"#, r#""count":9"#);
    assert_eq!(codes(&read_transcript(&odd)), [Code::NotRecorded]);
}

#[test]
fn a_compaction_is_a_call_of_its_own_whose_summary_is_in_no_event() {
    let reading = read("compaction");
    let purposes = each!(reading, ModelResponse(it), _ => it.purpose);
    assert_eq!(purposes, [None, None, Some(Purpose::Compaction)]);
    assert_eq!(total(&reading), [30, 300, 3000, 600]);
    for seen in reading.events() {
        assert!(!(text(seen.event.text) + &text(seen.event.details)).contains("SECRET_SUMMARY"));
    }
}

#[test]
fn a_compaction_without_usage_is_partial() {
    let changed = transcript("compaction").replace("compactionTokensUsed", "other");
    assert_eq!(codes(&read_transcript(&changed)), [Code::NotRecorded]);
}

#[test]
fn a_renamed_usage_key_is_reported() {
    for scenario in ["basic", "activity"] {
        for key in ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] {
            let reading = read_transcript(&transcript(scenario).replace(key, "renamed"));
            assert!(codes(&reading).contains(&Code::RenamedField), "{key} in {scenario}");
        }
    }
}

/// What a release records. A session can move down this list as it is resumed, but not up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Release {
    PerRunWithOutput,
    CumulativeWithOutput,
    Cumulative,
    Metered,
}

/// The lanes of each call, and whether the run was killed.
type Run = (Vec<[u64; 4]>, bool);

fn history() -> impl Strategy<Value = Vec<(Release, Run)>> {
    let release = prop::sample::select(vec![
        Release::PerRunWithOutput,
        Release::CumulativeWithOutput,
        Release::Cumulative,
        Release::Metered,
    ]);
    let calls = prop::collection::vec(prop::array::uniform4(1..1000_u64), 0..4);
    prop::collection::vec((release, (calls, prop::bool::weighted(0.3))), 1..6).prop_map(
        |mut runs| {
            runs.sort_by_key(|(release, _)| *release);
            runs
        },
    )
}

fn sum(calls: &[[u64; 4]]) -> [u64; 4] {
    [0, 1, 2, 3].map(|lane| calls.iter().map(|call| call[lane]).sum())
}

fn tokens([input, output, read, write]: [u64; 4]) -> Value {
    json!({"model": "m", "inputTokens": input + read + write, "outputTokens": output,
           "cacheReadTokens": read, "cacheWriteTokens": write})
}

/// The lines that the runs would write, and the tokens that those lines record.
fn simulate(runs: &[(Release, Run)]) -> (Vec<String>, [u64; 4]) {
    let (mut lines, mut recorded, mut saved) = (Vec::new(), Vec::new(), Vec::new());
    let mut write = |name: &str, data: Value| {
        let id = lines.len().to_string();
        lines.push(json!({"type": name, "data": data, "id": id}).to_string());
    };
    for (index, (release, (calls, is_killed))) in runs.iter().enumerate() {
        write(if index == 0 { "session.start" } else { "session.resume" }, json!({}));
        let is_metered = *release == Release::Metered;
        for &call in calls {
            if is_metered {
                write("session.usage_record", json!({"usage": tokens(call)}));
            }
            let output = (*release < Release::Cumulative).then_some(call[1]);
            write("assistant.message", json!({"model": "m", "outputTokens": output}));
            let is_lost = *is_killed && !is_metered;
            recorded.push(if is_lost { [0, output.unwrap_or(0), 0, 0] } else { call });
        }
        if *release == Release::PerRunWithOutput && !is_killed && !calls.is_empty() {
            saved.clear();
        }
        if is_metered || !is_killed {
            saved.extend(calls);
        }
        let is_idle = *release == Release::PerRunWithOutput && calls.is_empty();
        if !is_killed {
            let metrics = json!({"requests": {"count": saved.len()}, "usage": tokens(sum(&saved))});
            let models = if is_idle { json!({}) } else { json!({"m": metrics}) };
            write("session.shutdown", json!({"modelMetrics": models}));
        }
    }
    (lines, sum(&recorded))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(88),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_mix_of_releases_and_kills_counts_what_was_recorded_once(runs in history()) {
        let (lines, recorded) = simulate(&runs);
        prop_assert_eq!(total(&read_transcript(&lines.join("\n"))), recorded);
    }

    #[test]
    fn a_file_that_has_grown_keeps_its_earlier_usage(runs in history(), cut: prop::sample::Index) {
        let usage = |lines: &[String]| {
            let reading = read_transcript(&lines.join("\n"));
            let calls = each!(reading, ModelResponse(it), seen => (seen.event.key, it.usage));
            (calls, each!(reading, UsageReport(it), seen => (seen.event.key, it.usage)))
        };
        let (lines, _) = simulate(&runs);
        let (earlier, later) = (usage(&lines[..cut.index(lines.len())]), usage(&lines));
        prop_assert!(later.0.starts_with(&earlier.0) && later.1.starts_with(&earlier.1));
    }
}
