//! Model calls and their tokens.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Body, Purpose};
use harnesslens_adapter_api::wire::Code;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{bodies, edited, gaps, home, line, read, read_rollouts, rollouts, text, total_usage};

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

#[test]
fn lanes_do_not_overlap_and_an_absent_one_is_unobserved() {
    let lanes = |scenario| {
        let usage = bodies!(&read(home(scenario)), ModelResponse)[0].usage;
        [usage.input, usage.cache_read, usage.cache_creation, usage.output]
    };
    assert_eq!(lanes("basic"), [Some(1000 - 600 - 100), Some(600), Some(100), Some(50)]);
    assert_eq!(lanes("direct-tools"), [Some(1000 - 600), Some(600), None, Some(50)]);
}

#[test]
fn repeated_stale_and_restarted_totals_count_each_call_once() {
    let reading = read(home("counters"));
    let calls = bodies!(&reading, ModelResponse);
    let prompts: Vec<_> = calls.iter().map(|call| call.usage.prompt().unwrap()).collect();
    assert_eq!(prompts, [1000, 1000, 1000, 2000, 1000, 1000]);
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_record_and_its_count_are_one_call_in_either_order() {
    let rollout = text(&rollouts("basic")[0]);
    let mut lines: Vec<_> = rollout.split_inclusive('\n').collect();
    let last_record = lines.iter().rposition(|line| line.contains("token_usage_record")).unwrap();
    assert!(lines[last_record + 1].contains("token_count"));
    lines.swap(last_record, last_record + 1);
    assert_eq!(total_usage(&read_rollouts([lines.concat()])).prompt(), Some(3 * 1000));
}

#[test]
fn the_calls_that_compact_are_counted_and_marked() {
    let reading = read(home("compaction"));
    let calls = bodies!(&reading, ModelResponse);
    let compacts: Vec<_> = calls.iter().map(|it| it.purpose == Some(Purpose::Compaction)).collect();
    assert_eq!(compacts, [false, true, false, true, false, false, true, false]);
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_compaction_or_a_killed_call_without_usage_is_reported() {
    assert_eq!(codes(&read(home("unrecorded"))), [Code::NotRecorded; 2]);
}

#[test]
fn a_count_that_is_lost_between_two_others_is_reported() {
    let rollout = text(&rollouts("direct-tools")[0]);
    let kept = rollout.split_inclusive('\n').filter(|line| !line.contains(":2000,"));
    let reading = read_rollouts([kept.collect()]);
    assert_eq!(bodies!(&reading, ModelResponse).len(), 6 - 1);
    assert_eq!(codes(&reading), [Code::NotRecorded]);
}

#[test]
fn the_running_total_stands_in_for_a_torn_usage_record() {
    assert_eq!(total_usage(&read(home("damaged"))).prompt(), Some(2 * 1000));
}

#[test]
fn a_renamed_usage_key_is_reported_and_doubles_no_call() {
    for (scenario, calls) in [("basic", 3), ("direct-tools", 6)] {
        let reading = edited(scenario, r#""output_tokens""#, r#""completion_tokens""#);
        assert!(codes(&reading).contains(&Code::RenamedField), "{scenario}");
        assert_eq!(total_usage(&reading).output, None, "{scenario}");
        assert_eq!(bodies!(&reading, ModelResponse).len(), calls, "{scenario}");
    }
    let renamed_whole = edited("direct-tools", r#""info""#, r#""counters""#);
    assert!(codes(&renamed_whole).contains(&Code::MissingField));
}

#[test]
fn a_call_has_the_time_of_its_reply_and_the_settings_of_its_turn() {
    let reading = read(home("unrecorded"));
    let events = reading.events();
    let first = |kind| &events.iter().find(|seen| seen.event.body.tag() == kind).unwrap().event;
    assert_eq!(first("model_response").time, first("tool_call").time);
    let Body::ModelResponse(call) = &first("model_response").body else { panic!() };
    assert_eq!((call.model.as_deref(), call.context_window), (Some("gpt-5.5"), Some(200_000)));
}

#[test]
fn a_gap_counts_once_however_many_copies_show_it() {
    let rollout = text(&rollouts("unrecorded")[0]);
    assert_eq!(gaps(&read_rollouts([rollout.clone(), rollout])), 2);
}

#[test]
fn a_count_that_precedes_its_reply_has_its_own_time() {
    let reading = read(home("early-counts"));
    let mut calls = reading.events();
    calls.retain(|seen| matches!(seen.event.body, Body::ModelResponse(_)));
    let seconds = calls.iter().map(|seen| seen.event.time.unwrap().millis() / 1000 % 60);
    assert_eq!(seconds.take(3).collect::<Vec<_>>(), [5, 10, 14]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each turn is a number of requests, and whether its last is without a count.
    #[test]
    fn every_request_is_a_call_or_a_gap_wherever_its_count_stands(
        turns in prop::collection::vec((1..4_usize, any::<bool>()), 1..5),
        place_of_count in 0..3_usize,
        has_contexts in any::<bool>(),
    ) {
        let tokens = |calls| json!({"input_tokens": calls, "cached_input_tokens": 0, "output_tokens": calls});
        let mut rollout = line("session_meta", json!({"id": "thread"}));
        let (mut calls, mut lost) = (0_usize, 0);
        for (requests, loses_last) in turns {
            rollout += &line("event_msg", json!({"type": "user_message", "message": "Go on."}));
            for request in 1..=requests {
                let id = format!("call-{calls}");
                let mut lines = vec![
                    line("response_item", json!({"type": "reasoning"})),
                    line("response_item", json!({"type": "function_call", "call_id": id})),
                    line("response_item", json!({"type": "function_call_output", "call_id": id})),
                ];
                if loses_last && request == requests {
                    lost += 1;
                } else {
                    calls += 1;
                    let info = json!({"total_token_usage": tokens(calls), "last_token_usage": tokens(1)});
                    let count = line("event_msg", json!({"type": "token_count", "info": info}));
                    lines.insert([0, 2, 3][place_of_count], count);
                }
                if has_contexts {
                    rollout += &line("turn_context", json!({"cwd": "/home/dev/shop"}));
                }
                rollout += &lines.concat();
            }
        }
        let reading = read_rollouts([rollout]);
        prop_assert_eq!((bodies!(&reading, ModelResponse).len(), gaps(&reading)), (calls, lost));
    }
}

#[test]
fn a_call_has_the_provider_and_tier_of_the_settings_before_it() {
    let settings = |settings| {
        line("event_msg", json!({"type": "thread_settings_applied", "thread_settings": settings}))
    };
    let rollout =
        text(&rollouts("basic")[0]).replace(r#""source""#, r#""model_provider":"openai","source""#);
    let mut lines: Vec<_> = rollout.split_inclusive('\n').map(str::to_owned).collect();
    lines.insert(23, settings(json!({"model_provider_id": "azure"})));
    lines.insert(18, settings(json!({"service_tier": "priority"})));
    let reading = read_rollouts([lines.concat()]);
    let calls = bodies!(&reading, ModelResponse);
    let terms: Vec<_> = calls.iter().map(|it| json!([it.provider, it.service_tier])).collect();
    assert_eq!(json!(terms), json!([["openai", null], ["openai", "priority"], ["azure", null]]));
}
