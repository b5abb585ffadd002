//! Model calls and their tokens.

use std::collections::BTreeMap;

use harnesslens_adapter_api::event::Purpose;
use harnesslens_adapter_api::wire::Code;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{events, read, read_rows};

fn reply(id: &str, usage: Value) -> Value {
    let message = json!({"id": id, "content": [], "stop_reason": "end_turn", "usage": usage});
    json!({"type": "assistant", "message": message})
}

#[test]
fn a_response_has_its_final_usage_and_the_time_of_its_first_row() {
    let reading = read("streamed");
    let (seen, call) = events!(reading, ModelResponse).next().unwrap();
    assert_eq!((call.usage.output, call.stop_reason.as_deref()), (Some(50), Some("tool_use")));
    assert_eq!(seen.event.time.unwrap().to_string(), "2026-09-14T09:00:02.000Z");
}

#[test]
fn a_row_after_the_next_response_reports_only_the_difference() {
    let reading = read("streamed");
    let late: Vec<_> = events!(reading, UsageReport).map(|(_, late)| late.usage.total()).collect();
    assert_eq!(late, [Some(50 - 5)]);
}

#[test]
fn the_facts_that_set_a_price_are_kept() {
    let reading = read("basic");
    let (_, call) = events!(reading, ModelResponse).next().unwrap();
    assert_eq!((call.usage.cache_creation_1h, call.usage.reasoning), (Some(150), Some(20)));
    assert_eq!(call.speed.as_deref(), Some("fast"));
    assert_eq!(call.service_tier.as_deref(), Some("standard"));
}

#[test]
fn an_advisor_counts_once_under_its_own_model() {
    let reading = read("advisor");
    let calls: Vec<_> = events!(reading, ModelResponse)
        .map(|(_, call)| (call.model.unwrap(), call.usage.input, call.purpose))
        .collect();
    let advisor = ("claude-advisor-1".into(), Some(3000), Some(Purpose::Other));
    assert_eq!(calls, [("claude-opus-5".into(), Some(10), None), advisor]);
}

#[test]
fn a_made_up_reply_is_a_notice() {
    let reading = read("synthetic");
    let notices: Vec<_> = events!(reading, System).map(|(_, notice)| notice.subtype).collect();
    assert_eq!(notices, ["api_error", "model_fallback", "api_error", "synthetic_reply"]);
    assert_eq!(events!(reading, ModelResponse).count(), 1);
}

#[test]
fn a_logged_compaction_call_is_the_main_agents_and_a_fork_does_not_miss_it() {
    let reading = read("compaction");
    let (seen, call) = events!(reading, ModelResponse)
        .find(|(_, call)| call.purpose == Some(Purpose::Compaction))
        .unwrap();
    assert_eq!(seen.scope.unwrap().agent_id, None);
    assert_eq!((call.model.as_deref(), call.duration_ms), (Some("claude-opus-5"), Some(2000)));
    assert_eq!(reading.problems(), []);
}

#[test]
fn usage_that_is_known_to_be_lacking_is_reported() {
    for scenario in ["compaction-unlogged", "deleted-files"] {
        let codes: Vec<_> = read(scenario).problems().iter().map(|problem| problem.code).collect();
        assert_eq!(codes, [Code::NotRecorded], "{scenario}");
    }
}

fn problems_of_lost_subagent(requested_by: &str) -> usize {
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Agent"});
    let mut spawn = reply("msg_1", json!({"input_tokens": 1, "output_tokens": 1}));
    spawn["message"]["content"] = json!([call]);
    spawn["requestSessionId"] = json!(requested_by);
    let content = [json!({"type": "tool_result", "tool_use_id": "toolu_1"})];
    let result =
        json!({"type": "user", "message": {"content": content}, "toolUseResult": {"agentId": "a"}});
    read_rows(&[spawn, result]).problems().len()
}

#[test]
fn a_fork_does_not_miss_the_subagents_that_stayed_with_its_parent() {
    assert_eq!(problems_of_lost_subagent("parent"), 0);
    assert_eq!(problems_of_lost_subagent("session"), 1);
}

#[test]
fn a_usage_key_that_drifts_is_never_a_silent_zero() {
    let drifts = [
        (json!({"prompt_tokens": 1, "output_tokens": 2}), Code::RenamedField),
        (json!({"input_tokens": "1", "output_tokens": 2}), Code::RetypedField),
        (Value::Null, Code::MissingField),
    ];
    for (usage, code) in drifts {
        let reading = read_rows(&[reply("msg_1", usage)]);
        assert_eq!(reading.problems()[0].code, code);
        assert_eq!(events!(reading, ModelResponse).next().unwrap().1.usage.input, None);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rows_in_any_order_count_once_with_their_largest_output(
        rows in prop::collection::vec((0..6_u8, 0..1000_u64), 1..40),
    ) {
        let mut largest = BTreeMap::new();
        let mut replies = Vec::new();
        for (id, output) in rows {
            let most = largest.entry(id).or_insert(output);
            *most = output.max(*most);
            let usage = json!({"input_tokens": 7, "output_tokens": output});
            replies.push(reply(&format!("msg_{id}"), usage));
        }
        let reading = read_rows(&replies);

        let calls: Vec<_> = events!(reading, ModelResponse).map(|(_, call)| call.usage).collect();
        let late = events!(reading, UsageReport).map(|(_, report)| report.usage);
        let total: u64 = late.chain(calls.clone()).filter_map(|usage| usage.total()).sum();
        prop_assert_eq!(calls.len(), largest.len());
        prop_assert_eq!(total, largest.values().map(|output| output + 7).sum::<u64>());
    }
}
