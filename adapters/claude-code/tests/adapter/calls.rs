//! Relays, the further inferences of a reply, and placeholders.

use std::collections::BTreeSet;

use harnesslens_adapter_api::event::Purpose;
use harnesslens_adapter_api::{Key, Lack};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rows::{lines, reply, result, user, with};
use crate::{events, read, read_files, read_rows, session};

const UNIQUE_ID: &str = "msg_01AbCdEfGh23456789IjKlMn";

fn keys(rows: &[Value]) -> Vec<Key> {
    events!(read_rows(rows), ModelResponse).map(|(seen, _)| seen.event.key).collect()
}

#[test]
fn only_an_id_that_looks_unique_is_a_key() {
    for id in [UNIQUE_ID, "msg_bdrk_01Ab", "chatcmpl-9fXk2", "msg_1790000000000"] {
        assert_eq!(keys(&[reply("row", id, 1)]), [Key::new(id)]);
    }
    for id in ["relay", "msg_relay", "msg_1", "chatcmpl-12", "msg_000000000000", ""] {
        assert_eq!(keys(&[reply("row", id, 1)]), [Key::new("row")], "{id}");
    }
}

#[test]
fn a_reused_id_is_the_key_of_none_of_its_calls() {
    let rows = [reply("a", UNIQUE_ID, 1), user("b", "Again."), reply("c", UNIQUE_ID, 2)];
    assert_eq!(keys(&rows), ["a", "c"].map(Key::new));
}

/// The keys of the calls in a home that has a session for each list of rows.
fn keys_in_home(sessions: &[&[Value]]) -> BTreeSet<Key> {
    let mut files = Vec::new();
    for (number, rows) in (1..).zip(sessions) {
        files.push((format!("{}.jsonl", session(number)), lines(rows)));
    }
    let reading = read_files(&files);
    events!(reading, ModelResponse).map(|(seen, _)| seen.event.key).collect()
}

#[test]
fn sessions_of_one_call_may_share_an_id_that_looks_unique() {
    for input in [1, 2] {
        let keys = keys_in_home(&[&[reply("a", UNIQUE_ID, 1)], &[reply("b", UNIQUE_ID, input)]]);
        assert_eq!(keys, ["a", "b"].map(Key::new).into());
    }
}

#[test]
fn a_relays_only_call_keeps_its_key_in_a_fork_that_goes_on() {
    let fork = [reply("a", UNIQUE_ID, 1), user("b", "Again."), reply("c", UNIQUE_ID, 2)];
    assert_eq!(keys_in_home(&[&fork[..1], &fork]), ["a", "c"].map(Key::new).into());
}

#[test]
fn a_copy_does_not_make_its_id_a_reused_one() {
    let whole =
        ["a", "b"].map(|uuid| with(reply(uuid, UNIQUE_ID, 1), json!({"parentUuid": "prompt"})));
    assert_eq!(keys_in_home(&[&whole, &whole, &whole[1..]]), [Key::new(UNIQUE_ID)].into());
}

fn tool_request(uuid: &str, id: &str) -> Value {
    with(reply(uuid, id, 7), json!({"message.stop_reason": "tool_use"}))
}

#[test]
fn a_relays_calls_with_equal_counts_are_told_apart_by_how_they_end() {
    for id in [UNIQUE_ID, "relay"] {
        assert_eq!(keys(&[reply("a", id, 7), user("b", "Again."), reply("c", id, 7)]).len(), 2);
        assert_eq!(
            keys(&[tool_request("a", id), result("b", "toolu_1"), reply("c", id, 7)]).len(),
            2
        );
        assert_eq!(
            keys(&[tool_request("a", id), result("b", "toolu_1"), tool_request("c", id)]).len(),
            1
        );
    }
}

#[test]
fn a_gateway_that_counts_at_the_end_has_made_one_call() {
    for id in [UNIQUE_ID, "relay"] {
        let early = with(reply("a", id, 0), json!({"message.stop_reason": null}));
        assert_eq!(keys(&[early, result("b", "toolu_1"), reply("c", id, 900)]).len(), 1);
    }
}

#[test]
fn a_relays_calls_of_one_size_are_told_apart_by_their_first_block() {
    let first = with(reply("a", "relay", 7), json!({"apiBlockIndex": 0}));
    let second = with(reply("c", "relay", 7), json!({"apiBlockIndex": 0}));
    assert_eq!(keys(&[first, result("b", "toolu_1"), second]).len(), 2);
}

#[test]
fn a_relays_reply_does_not_count_again_for_the_subagent_that_it_forked() {
    let call = json!([{"type": "tool_use", "id": "toolu_1", "name": "Agent"}]);
    let original = with(reply("a", "relay", 1), json!({"message.content": call}));
    let copy = with(original.clone(), json!({"uuid": "b", "isSidechain": true, "agentId": "fork"}));
    assert_eq!(keys(&[original, copy]), [Key::new("a")]);
}

#[test]
fn each_inference_of_a_reply_counts_once_under_its_own_model() {
    let reading = read("extra-calls");
    let calls: Vec<_> = events!(reading, ModelResponse)
        .map(|(_, call)| (call.model.unwrap(), call.usage.cache_read.unwrap(), call.purpose))
        .collect();
    let opus = ("claude-opus-5", 1000, None);
    let declined = ("claude-fable-5", 3000, Some(Purpose::Other));
    let compaction = ("claude-opus-5", 1000, Some(Purpose::Compaction));
    let wanted = [opus, declined, opus, compaction, opus, opus, opus];
    assert_eq!(calls, wanted.map(|(model, tokens, purpose)| (model.into(), tokens, purpose)));
}

fn calls_with_refusal(category: &str) -> usize {
    let block =
        json!({"type": "fallback", "from": {"model": "a"}, "trigger": {"category": category}});
    let iterations = json!([
        {"type": "message", "model": "a", "input_tokens": 9, "output_tokens": 0},
        {"type": "fallback_message", "model": "b", "input_tokens": 1, "output_tokens": 50},
    ]);
    let values = json!({"message.content": [block], "message.usage.iterations": iterations});
    keys(&[with(reply("row", UNIQUE_ID, 1), values)]).len()
}

#[test]
fn a_refusal_before_any_output_counts_only_if_it_is_billed() {
    assert_eq!(calls_with_refusal("cyber"), 1);
    assert_eq!(calls_with_refusal("bio"), 2);
}

#[test]
fn a_lone_iteration_is_the_reply_itself() {
    for kind in ["message", "fallback_message"] {
        let iterations =
            json!([{"type": kind, "model": "a", "input_tokens": 1, "output_tokens": 50}]);
        let row = with(reply("row", UNIQUE_ID, 1), json!({"message.usage.iterations": iterations}));
        assert_eq!(keys(&[row]).len(), 1, "{kind}");
    }
}

#[test]
fn a_placeholder_is_one_gap_for_its_call() {
    let reading = read("placeholder");
    let gaps: Vec<_> = reading.problems().iter().map(|gap| (gap.call, gap.lack)).collect();
    assert_eq!(gaps, [(Some(Key::new("msg_short1")), Some(Lack::Output))]);
}

#[test]
fn a_count_is_no_placeholder_if_a_straggler_or_the_original_has_the_final_one() {
    assert_eq!(read("streamed").problems(), []);

    let original = with(reply("a", UNIQUE_ID, 1), json!({"message.content": "x".repeat(100)}));
    let early = json!({"message.stop_reason": null, "message.usage.output_tokens": 1});
    let files = [
        ("session/subagents/agent-fork.jsonl", with(original.clone(), early).to_string()),
        ("session.jsonl", original.to_string()),
    ];
    assert_eq!(read_files(&files[..1]).problems().len(), 1);
    assert_eq!(read_files(&files).problems().len(), 0);
}

/// How many gaps a reply of this size and output count has, if it has no stop reason.
fn gaps(bytes: usize, output: u64) -> usize {
    let values = json!({
        "message.content": "x".repeat(bytes),
        "message.stop_reason": null,
        "message.usage.output_tokens": output,
    });
    read_rows(&[with(reply("row", UNIQUE_ID, 1), values)]).problems().len()
}

#[test]
fn a_count_without_a_stop_reason_is_judged_by_what_was_written() {
    assert_eq!([gaps(20, 1), gaps(200, 25), gaps(5000, 90)], [1; 3]);
    assert_eq!([gaps(2, 1), gaps(100, 25), gaps(5000, 600)], [0; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each call is a list of rows, which say whether a result follows them.
    #[test]
    fn a_relays_calls_count_once_however_they_are_split_and_repeated(
        calls in prop::collection::vec(prop::collection::vec(any::<bool>(), 1..4), 2..12),
        id in prop::sample::select(vec!["relay", UNIQUE_ID]),
    ) {
        let mut rows = Vec::new();
        for (input, blocks) in (1..).zip(&calls) {
            for (block, is_answered) in blocks.iter().enumerate() {
                rows.push(reply(&format!("{input}-{block}"), id, input));
                if *is_answered || block + 1 == blocks.len() {
                    rows.push(result(&format!("{input}-{block}-result"), "toolu_1"));
                }
            }
        }
        let once = keys(&rows);
        prop_assert_eq!(once.len(), calls.len());
        let twice = keys(&[rows.clone(), rows].concat());
        prop_assert_eq!(BTreeSet::from_iter(twice), BTreeSet::from_iter(once));
    }
}
