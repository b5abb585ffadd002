//! Forks and subagents, which begin with a copy of their parent.

use std::collections::HashSet;

use harnesslens_adapter_api::conformance::Reading;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{bodies, home, human_prompts, line, read, read_rollouts, rollouts, text, total_usage};

fn prompts_and_calls(reading: &Reading) -> (usize, usize) {
    (human_prompts(reading), bodies!(reading, ModelResponse).len())
}

#[test]
fn a_fork_adds_only_what_follows_its_copy() {
    for scenario in ["forks", "forks-copied", "forks-without-ids"] {
        assert_eq!(prompts_and_calls(&read(home(scenario))), (1 + 3, 2 + 3), "{scenario}");
    }
}

#[test]
fn a_copy_counts_once_under_the_same_keys_after_its_original_is_deleted() {
    let keys = |reading: &Reading| -> HashSet<_> {
        let events = reading.counted().into_iter().map(|seen| seen.event);
        let copied = events.filter(|event| !matches!(event.body.tag(), "session_meta" | "system"));
        copied.map(|event| event.key).collect()
    };
    for scenario in ["forks-copied", "forks-without-ids"] {
        let orphans = read_rollouts(rollouts(scenario)[1..].iter().map(|file| text(file)));
        assert_eq!(keys(&orphans), keys(&read(home(scenario))), "{scenario}");
    }
}

#[test]
fn what_a_subagent_is_marked_to_inherit_does_not_count_even_without_the_parent() {
    for scenario in ["subagents", "subagents-unnumbered"] {
        let alone = read_rollouts([text(&rollouts(scenario)[2])]);
        let kinds: Vec<_> =
            alone.counted().iter().map(|seen| seen.event.body.tag().to_owned()).collect();
        let own = ["session_meta", "system", "user_message", "assistant_message", "model_response"];
        assert_eq!(kinds, own, "{scenario}");
        assert_eq!(alone.problems(), [], "{scenario}");
    }
}

#[test]
fn an_unmarked_inherited_prompt_is_not_a_human_prompt_of_the_subagent() {
    let alone = read_rollouts([text(&rollouts("subagents-nested")[1])]);
    assert_eq!(bodies!(&alone, UserMessage).len(), 2);
    assert_eq!(human_prompts(&alone), 0);
}

#[test]
fn the_same_conversation_in_unrelated_sessions_counts_twice() {
    let rollout = text(&rollouts("forks-without-ids")[0]).replace("call_forks-without-ids", "c");
    let both = read_rollouts([rollout.replace("aaaa", "dddd"), rollout]);
    assert_eq!(prompts_and_calls(&both), (2, 4));
    assert_eq!(bodies!(&both, ToolCall).len(), 2);
}

#[test]
fn a_rollout_that_is_there_in_several_forms_counts_once() {
    let reading = read(home("archived"));
    assert_eq!(reading.sources().count(), 5);
    assert_eq!(prompts_and_calls(&reading), (3, 3));
}

/// A thread in which every prompt is the same, and every call has the same size.
#[derive(Clone, Default)]
struct Thread {
    lines: Vec<String>,
    calls: u64,
}

impl Thread {
    fn begin(&mut self, id: usize, parent: Option<usize>, is_subagent: bool) {
        let name = |id: usize| format!("thread-{id}");
        let source = if is_subagent { json!({"subagent": "review"}) } else { json!("cli") };
        let meta = json!({"id": name(id), "forked_from_id": parent.map(name), "source": source});
        self.lines.insert(0, line("session_meta", meta));
        self.lines.retain(|line| !(is_subagent && line.contains("function_call")));
    }

    fn turn(&mut self, id: &str, repeats: usize) {
        let tokens = |calls: u64| json!({"input_tokens": 100 * calls, "cached_input_tokens": 0, "output_tokens": calls});
        self.calls += 1;
        let info = json!({"total_token_usage": tokens(self.calls), "last_token_usage": tokens(1)});
        let count = line("event_msg", json!({"type": "token_count", "info": info}));
        self.lines.extend([
            line("event_msg", json!({"type": "task_started", "turn_id": format!("{id:0>36}")})),
            line("event_msg", json!({"type": "user_message", "message": "Go on."})),
            line("response_item", json!({"type": "function_call", "name": "f", "call_id": "0"})),
            count.repeat(1 + repeats),
        ]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_family_of_threads_counts_each_turn_once(
        family in prop::collection::vec(
            (any::<Index>(), any::<bool>(), prop::collection::vec(0..3_usize, 0..4)),
            1..7,
        ),
    ) {
        let mut threads: Vec<Thread> = Vec::new();
        let (mut turns, mut prompts) = (0, 0);
        for (id, (parent, spawned, repeats)) in family.into_iter().enumerate() {
            let parent = (id > 0).then(|| parent.index(id));
            let is_subagent = spawned && parent.is_some();
            let mut thread = parent.map(|parent| threads[parent].clone()).unwrap_or_default();
            thread.begin(id, parent, is_subagent);
            for repeats in repeats {
                turns += 1;
                prompts += usize::from(!is_subagent);
                thread.turn(&turns.to_string(), repeats);
            }
            threads.push(thread);
        }
        let reading = read_rollouts(threads.iter().map(|thread| thread.lines.concat()));
        prop_assert_eq!(prompts_and_calls(&reading), (prompts, turns));
        prop_assert_eq!(bodies!(&reading, ToolCall).len(), turns);
        prop_assert_eq!(total_usage(&reading).input.unwrap_or(0), 100 * turns as u64);
    }
}
