//! Sources, forks and subagents.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Adapter, Source};
use harnesslens_claude_code::ClaudeCode;

use crate::{PROJECT, events, home, read, session};

fn main_file(scenario: &str, number: u32) -> PathBuf {
    home(scenario).join(PROJECT).join(session(number)).with_extension("jsonl")
}

fn identify_text(text: &str) -> Vec<Source> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("stdin.jsonl");
    fs::write(&file, text).unwrap();
    ClaudeCode::identify(&file)
}

#[test]
fn a_fork_comes_after_its_parent_and_shares_its_lineage() {
    let reading = read("fork");
    let sources: Vec<_> = reading.sources().collect();
    let [parent, fork] = sources[..] else { panic!("{sources:?}") };
    assert_eq!((&parent.session_id, &parent.copied_from_home), (&Some(session(9)), &None));
    assert_eq!(fork.copied_from_home.as_deref(), Some(&*home("fork")));
    assert!(fork.lineage.iter().any(|key| parent.lineage.contains(key)));
    let named = events!(reading, SessionMeta).find_map(|(_, meta)| meta.parent_session_id);
    assert_eq!(named.unwrap(), &*session(9));
}

#[test]
fn copies_have_the_keys_of_their_originals() {
    let reading = read("fork");
    assert_eq!(events!(reading, ModelResponse).count(), 2 + 3 + 3);
    let mut counted = reading.counted();
    counted.retain(|seen| matches!(seen.event.body, Body::ModelResponse(_)));
    assert_eq!(counted.len(), 4);
}

#[test]
fn a_fork_that_begins_midway_has_no_known_lineage() {
    let fork = &ClaudeCode::identify(&main_file("compaction", 11))[0];
    assert_eq!(fork.lineage, []);
    assert_eq!(fork.copied_from_home.as_deref(), Some(&*home("compaction")));
}

#[test]
fn a_fork_with_no_date_of_its_own_is_known_by_its_first_reply() {
    let fork = fs::read_to_string(main_file("fork", 8)).unwrap();
    let (_dated, copied) = fork.split_once('\n').unwrap();
    assert!(identify_text(copied)[0].copied_from_home.is_some());
}

#[test]
fn a_nested_subagent_knows_its_type_its_call_and_its_parent() {
    let reading = read("subagents");
    let metas: Vec<_> = events!(reading, SessionMeta)
        .filter(|(seen, _)| seen.scope.as_ref().unwrap().agent_id.as_deref() == Some("inner"))
        .map(|(_, meta)| meta)
        .collect();
    assert_eq!(metas[0].agent_type.as_deref(), Some("Plan"));
    assert_eq!(metas[0].parent_call_id.as_deref(), Some("toolu_inner"));
    assert_eq!(metas[1].parent_agent_id.as_deref(), Some("outer"));
    let child = events!(reading, ToolResult).find_map(|(_, result)| result.child_agent_id);
    assert_eq!(child.unwrap(), "outer");
}

#[test]
fn interleaved_subagents_without_ids_are_told_apart() {
    let reading = read("inline-1.0");
    let calls: BTreeSet<_> = events!(reading, ModelResponse)
        .map(|(seen, call)| (seen.scope.unwrap().agent_id, call.usage.output))
        .collect();
    let agents = [None, Some("inline-4".into()), Some("inline-5".into())];
    assert_eq!(calls, agents.map(|agent| (agent, Some(50))).into());
}

#[test]
fn a_folder_without_its_main_file_is_a_source_if_it_holds_subagents() {
    let reading = read("deleted-files");
    let sessions: Vec<_> = reading.sources().map(|source| source.session_id.clone()).collect();
    assert_eq!(sessions, [Some(session(14)), Some(session(15))]);
}

#[test]
fn a_named_file_of_the_flat_layout_brings_its_own_subagents() {
    let sources = ClaudeCode::identify(&main_file("flat-2.0", 16));
    let names: Vec<_> = sources[1..].iter().filter_map(|source| source.path.file_name()).collect();
    assert_eq!(names, ["agent-task.jsonl", "agent-warm.jsonl"].map(Path::new));
    assert_eq!(ClaudeCode::identify(&main_file("flat-2.0", 17)).len(), 1);
}

#[test]
fn a_renamed_fork_has_its_own_id_past_damage_and_new_rows() {
    let fork = fs::read_to_string(main_file("flat-2.0", 17)).unwrap();
    let sources = identify_text(&format!("garbage\n{{\"type\":\"new\"}}\n{fork}"));
    assert_eq!(sources[0].session_id, Some(session(17)));
}

#[test]
fn the_same_envelope_around_parts_is_not_claimed() {
    let row = r#"{"uuid":"u","sessionId":"s","type":"user","message":{"parts":[{"text":"hi"}]}}"#;
    assert_eq!(identify_text(row), []);
}

#[test]
fn a_change_of_directory_is_announced() {
    let reading = read("basic");
    let folders: Vec<_> =
        events!(reading, SessionMeta).flat_map(|(_, meta)| meta.workspaces).collect();
    assert_eq!(folders, ["/home/dev/shop", "/home/dev/shop/tests"]);
}
