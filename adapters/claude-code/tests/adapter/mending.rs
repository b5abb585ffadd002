//! What stored exports are told to correct.

use std::collections::BTreeSet;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::{Key, Wants};
use harnesslens_claude_code::ClaudeCode;

use crate::home;

fn read_for_export(scenario: &str) -> Reading {
    let mut wants = Wants::everything();
    wants.retractions = true;
    Reading::of::<ClaudeCode>(home(scenario), wants)
}

fn retracted(scenario: &str, kind: &str) -> BTreeSet<Key> {
    let reading = read_for_export(scenario);
    reading.retractions().iter().filter(|it| it.kind == kind).map(|it| it.key).collect()
}

#[test]
fn rows_that_were_right_are_left_alone() {
    for scenario in ["advisor", "basic", "fork", "placeholder", "queue", "streamed", "subagents"] {
        assert_eq!(read_for_export(scenario).retractions(), [], "{scenario}");
    }
}

#[test]
fn calls_that_were_merged_doubled_or_too_large_are_retracted() {
    assert_eq!(retracted("relay", "model_response"), [Key::new("relay")].into());
    let wrong = ["msg_extra1", "msg_cut_msg_extra3", "msg_free1"];
    assert_eq!(retracted("extra-calls", "model_response"), wrong.map(Key::new).into());
    let history = retracted("forked-subagent", "model_response");
    assert_eq!(history, [Key::new("msg_history1")].into());
}

#[test]
fn lines_and_blocks_that_were_unknown_are_retracted() {
    assert_eq!(retracted("forked-subagent", "unknown").len(), 2);
    let blocks = ["extra-3", "extra-6"].map(|row| Key::new(row).nth(0));
    assert_eq!(retracted("extra-calls", "unknown"), blocks.into());
}

#[test]
fn a_last_call_that_a_file_holds_can_never_come_back_as_a_report() {
    let report = Key::new("whole").and("toolu_whole").and("last_call");
    assert_eq!(retracted("progress", "usage_report"), [report].into());
}

#[test]
fn a_fork_names_the_id_that_its_stored_rows_have() {
    let reading = read_for_export("forked-subagent");
    let former: Vec<_> = reading.former_scopes().into_iter().filter_map(|it| it.agent_id).collect();
    assert_eq!(former, ["asecret_prompt-add-tax-0123456789abcdef"]);
}
