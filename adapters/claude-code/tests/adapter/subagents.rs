//! Subagents that `progress` rows repeat, and the ids of forks.

use std::fs;
use std::path::PathBuf;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::wire::Code;
use serde_json::{Value, json};

use crate::rows::{reply, result, with};
use crate::{PROJECT, events, home, read, read_files, read_rows, session};

fn progress_session() -> PathBuf {
    home("progress").join(PROJECT).join(session(21))
}

fn progress_rows() -> Vec<Value> {
    let text = fs::read_to_string(progress_session().with_extension("jsonl")).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn reported_agents(reading: &Reading) -> Vec<String> {
    let reports = events!(reading, UsageReport).filter(|(_, it)| it.usage.total().is_some());
    reports.filter_map(|(seen, _)| seen.scope?.agent_id).map(String::from).collect()
}

#[test]
fn a_result_gives_the_last_call_only_if_no_file_does() {
    assert_eq!(reported_agents(&read("progress")), ["gone", "cut"]);
}

/// The subagents that a copied session reports usage for, if the original has a file for the
/// subagent `whole` that opens with the row `first_row`.
fn reported_by_copy(first_row: &str) -> Vec<String> {
    let own = fs::read_to_string(progress_session().join("subagents/agent-whole.jsonl")).unwrap();
    let copy = fs::read_to_string(progress_session().with_extension("jsonl")).unwrap();
    let reading = read_files(&[
        ("original/subagents/agent-whole.jsonl", own.replace("whole-1", first_row)),
        ("copy.jsonl", copy),
    ]);
    // Even an empty report would make it a subagent of the copy.
    let agents = events!(reading, UsageReport).filter_map(|(seen, _)| seen.scope?.agent_id);
    agents.map(String::from).collect::<Vec<_>>()
}

#[test]
fn a_copy_finds_the_files_that_stayed_with_the_original() {
    assert_eq!(reported_by_copy("whole-1"), ["gone", "cut"]);
    assert_eq!(reported_by_copy("a-namesake"), ["gone", "whole", "cut"]);
}

#[test]
fn progress_rows_without_a_result_are_linked_and_incomplete() {
    let reading = read_rows(&progress_rows()[..5]);
    let call = events!(reading, SessionMeta).find_map(|(_, meta)| meta.parent_call_id);
    assert_eq!(call.unwrap(), "toolu_gone");
    let codes: Vec<_> = reading.problems().iter().map(|problem| problem.code).collect();
    assert_eq!(codes, [Code::NotRecorded]);
}

#[test]
fn a_result_that_counts_more_tools_than_the_rows_hold_shows_a_loss() {
    let mut rows = progress_rows();
    assert_eq!(read_rows(&rows).problems(), []);
    rows[5]["toolUseResult"]["totalToolUseCount"] = 2.into();
    assert_eq!(read_rows(&rows).problems().len(), 1);
}

#[test]
fn a_last_call_that_has_a_row_is_not_added_again() {
    let mut rows = progress_rows();
    rows[5]["toolUseResult"]["usage"] = rows[3]["data"]["message"]["message"]["usage"].clone();
    assert_eq!(reported_agents(&read_rows(&rows[..6])), [""; 0]);
}

#[test]
fn a_result_before_its_call_still_names_the_subagent() {
    let call = json!([{"type": "tool_use", "id": "toolu_1", "name": "Agent"}]);
    let reading = read_rows(&[
        with(result("a", "toolu_1"), json!({"toolUseResult.agentId": "child"})),
        with(reply("b", "msg_a1", 1), json!({"message.content": call})),
    ]);
    assert_eq!(events!(reading, ToolResult).next().unwrap().1.child_agent_id.unwrap(), "child");
}

#[test]
fn forks_that_repeat_each_others_calls_are_siblings() {
    let calls =
        ["toolu_a", "toolu_b"].map(|id| json!({"type": "tool_use", "id": id, "name": "Agent"}));
    let spawn = with(reply("spawn", "msg_a1", 1), json!({"message.content": calls}));
    let mut rows = vec![spawn.clone()];
    for fork in ["a", "b"] {
        let answer = result(fork, &format!("toolu_{fork}"));
        rows.push(with(answer, json!({"toolUseResult.agentId": fork})));
        rows.push(with(spawn.clone(), json!({"isSidechain": true, "agentId": fork})));
    }
    let reading = read_rows(&rows);
    let links: Vec<_> = events!(reading, SessionMeta)
        .filter_map(|(_, meta)| Some((meta.parent_call_id?, meta.parent_agent_id)))
        .collect();
    assert_eq!(links, [("toolu_a".into(), None), ("toolu_b".into(), None)]);
}

#[test]
fn the_words_in_a_forks_id_are_in_no_event() {
    let reading = read("forked-subagent");
    for seen in reading.events() {
        let shown = format!("{:?} {:?}", seen.scope, seen.event.body);
        assert!(!shown.contains("add-tax"), "{shown}");
    }
    let child = events!(reading, ToolResult).find_map(|(_, result)| result.child_agent_id);
    assert_eq!(child.unwrap(), "a0123456789abcdef");
}

#[test]
fn a_compaction_whose_call_is_a_subagent_lacks_nothing() {
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "b"});
    let agent = json!({"isSidechain": true, "agentId": "acompact-0123456789abcdef"});
    let rows = [reply("a", "msg_a1", 1), boundary, with(reply("c", "msg_a2", 1), agent)];
    assert_eq!(read_rows(&rows).problems(), []);
    assert_eq!(read_rows(&rows[..2]).problems().len(), 1);
}
