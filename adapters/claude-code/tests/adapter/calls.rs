//! Relays, the further inferences of a reply, and placeholders.

use std::collections::BTreeSet;
use std::fs;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Purpose;
use harnesslens_adapter_api::{Key, Lack, Wants};
use harnesslens_claude_code::ClaudeCode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rows::{reply, result, user, with};
use crate::{PROJECT, events, read, read_rows, session};

const VENDORS: &str = "msg_01AbCdEfGh23456789IjKlMn";

fn keys(rows: &[Value]) -> Vec<Key> {
    events!(read_rows(rows), ModelResponse).map(|(seen, _)| seen.event.key).collect()
}

#[test]
fn only_an_id_that_looks_unique_is_a_key() {
    for id in [VENDORS, "msg_bdrk_01Ab", "chatcmpl-9fXk2", "msg_1790000000000"] {
        assert_eq!(keys(&[reply("row", id, 1)]), [Key::new(id)]);
    }
    for id in ["relay", "msg_relay", "msg_1", "chatcmpl-12", "msg_000000000000", ""] {
        assert_eq!(keys(&[reply("row", id, 1)]), [Key::new("row")], "{id}");
    }
}

#[test]
fn a_reused_id_is_the_key_of_none_of_its_calls() {
    let rows = [reply("a", VENDORS, 1), user("b", "Again."), reply("c", VENDORS, 2)];
    assert_eq!(keys(&rows), ["a", "c"].map(Key::new));
}

/// The keys of the calls in a home that has a session for each list of rows.
fn keys_in_home(sessions: &[&[Value]]) -> BTreeSet<Key> {
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join(PROJECT);
    fs::create_dir_all(&project).unwrap();
    for (number, rows) in (1..).zip(sessions) {
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        fs::write(project.join(format!("{}.jsonl", session(number))), lines).unwrap();
    }
    let reading = Reading::of::<ClaudeCode>(home.path(), Wants::everything());
    events!(reading, ModelResponse).map(|(seen, _)| seen.event.key).collect()
}

#[test]
fn sessions_of_one_call_may_share_an_id_that_looks_unique() {
    for input in [1, 2] {
        let keys = keys_in_home(&[&[reply("a", VENDORS, 1)], &[reply("b", VENDORS, input)]]);
        assert_eq!(keys, ["a", "b"].map(Key::new).into());
    }
}

#[test]
fn a_relays_only_call_keeps_its_key_in_a_fork_that_goes_on() {
    let fork = [reply("a", VENDORS, 1), user("b", "Again."), reply("c", VENDORS, 2)];
    assert_eq!(keys_in_home(&[&fork[..1], &fork]), ["a", "c"].map(Key::new).into());
}

#[test]
fn a_copy_does_not_make_its_id_a_reused_one() {
    let row = |uuid| with(reply(uuid, VENDORS, 1), json!({"parentUuid": "prompt"}));
    let whole = [row("a"), row("b")];
    assert_eq!(keys_in_home(&[&whole, &whole, &whole[1..]]), [Key::new(VENDORS)].into());
}

#[test]
fn a_relays_calls_with_equal_counts_are_told_apart_by_how_they_end() {
    for id in [VENDORS, "relay"] {
        let done = |uuid| reply(uuid, id, 7);
        let asks = |uuid| with(done(uuid), json!({"message.stop_reason": "tool_use"}));
        assert_eq!(keys(&[done("a"), user("b", "Again."), done("c")]).len(), 2);
        assert_eq!(keys(&[asks("a"), result("b", "toolu_1"), done("c")]).len(), 2);
        assert_eq!(keys(&[asks("a"), result("b", "toolu_1"), asks("c")]).len(), 1);
    }
}

#[test]
fn a_gateway_that_counts_at_the_end_has_made_one_call() {
    for id in [VENDORS, "relay"] {
        let early = with(reply("a", id, 0), json!({"message.stop_reason": null}));
        assert_eq!(keys(&[early, result("b", "toolu_1"), reply("c", id, 900)]).len(), 1);
    }
}

#[test]
fn a_relays_calls_of_one_size_are_told_apart_by_their_first_block() {
    let first_block = |uuid| with(reply(uuid, "relay", 7), json!({"apiBlockIndex": 0}));
    assert_eq!(keys(&[first_block("a"), result("b", "toolu_1"), first_block("c")]).len(), 2);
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
    let opus = |purpose| ("claude-opus-5".into(), 1000, purpose);
    let declined = ("claude-fable-5".into(), 3000, Some(Purpose::Other));
    let compaction = opus(Some(Purpose::Compaction));
    assert_eq!(
        calls,
        [opus(None), declined, opus(None), compaction, opus(None), opus(None), opus(None)]
    );
}

#[test]
fn a_refusal_before_any_output_counts_only_if_it_is_billed() {
    let calls = |category: &str| {
        let block =
            json!({"type": "fallback", "from": {"model": "a"}, "trigger": {"category": category}});
        let iterations = json!([
            {"type": "message", "model": "a", "input_tokens": 9, "output_tokens": 0},
            {"type": "fallback_message", "model": "b", "input_tokens": 1, "output_tokens": 50},
        ]);
        let values = json!({"message.content": [block], "message.usage.iterations": iterations});
        keys(&[with(reply("row", VENDORS, 1), values)]).len()
    };
    assert_eq!((calls("cyber"), calls("bio")), (1, 2));
}

#[test]
fn a_lone_iteration_is_the_reply_itself() {
    for kind in ["message", "fallback_message"] {
        let iterations =
            json!([{"type": kind, "model": "a", "input_tokens": 1, "output_tokens": 50}]);
        let row = with(reply("row", VENDORS, 1), json!({"message.usage.iterations": iterations}));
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

    let home = tempfile::tempdir().unwrap();
    let subagents = home.path().join(PROJECT).join("session/subagents");
    fs::create_dir_all(&subagents).unwrap();
    let original = with(reply("a", VENDORS, 1), json!({"message.content": "x".repeat(100)}));
    let early = json!({"message.stop_reason": null, "message.usage.output_tokens": 1});
    fs::write(subagents.join("agent-fork.jsonl"), with(original.clone(), early).to_string())
        .unwrap();
    let gaps = || Reading::of::<ClaudeCode>(home.path(), Wants::everything()).problems().len();
    assert_eq!(gaps(), 1);
    fs::write(home.path().join(PROJECT).join("session.jsonl"), original.to_string()).unwrap();
    assert_eq!(gaps(), 0);
}

#[test]
fn a_count_without_a_stop_reason_is_judged_by_what_was_written() {
    let gaps = |bytes: usize, output: u64| {
        let values = json!({
            "message.content": "x".repeat(bytes),
            "message.stop_reason": null,
            "message.usage.output_tokens": output,
        });
        read_rows(&[with(reply("row", VENDORS, 1), values)]).problems().len()
    };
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
        id in prop::sample::select(vec!["relay", VENDORS]),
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
