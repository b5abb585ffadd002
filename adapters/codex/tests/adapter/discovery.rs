//! Which files are rollouts, and whose.

use std::fs;

use harnesslens_adapter_api::Adapter;
use harnesslens_codex::Codex;
use tempfile::TempDir;

use crate::{bodies, edited, home, read, rollouts, text};

fn session_of_piped(content: &str) -> Option<String> {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("stdin.jsonl");
    fs::write(&file, content).unwrap();
    Codex::identify(&file).pop().map(|source| source.session_id.unwrap())
}

#[test]
fn a_subagent_at_any_depth_belongs_to_the_root_session() {
    let reading = read(home("subagents-nested"));
    let sessions: Vec<_> = reading.sources().map(|source| &source.session_id).collect();
    assert_eq!(sessions, [sessions[0]; 3]);
    let metas = bodies!(&reading, SessionMeta);
    let has_parent_agent: Vec<_> =
        metas.iter().map(|meta| meta.parent_agent_id.is_some()).collect();
    assert_eq!(has_parent_agent, [false, false, true]);
}

#[test]
fn a_named_file_is_the_source_that_discovery_lists() {
    for scenario in ["subagents-nested", "forks-copied", "archived"] {
        for source in read(home(scenario)).sources() {
            assert_eq!(Codex::identify(&source.path), std::slice::from_ref(source));
        }
    }
}

#[test]
fn a_fork_of_a_fork_is_linked_to_the_thread_that_both_copied() {
    let reading = read(home("forks-copied"));
    let [root, _, _, grandchild] = reading.sources().collect::<Vec<_>>()[..] else { panic!() };
    assert!(grandchild.lineage.contains(&root.lineage[0]));
    assert_eq!(root.copied_from_home, None);
    assert_eq!(grandchild.copied_from_home, Some(home("forks-copied").into()));
}

#[test]
fn a_rollout_is_recognised_behind_damage_and_without_its_first_line() {
    let rollout = text(&rollouts("basic")[0]);
    let session = Some("aaaa0001-0000-7000-8000-000000000001".to_owned());
    assert_eq!(session_of_piped(&format!("garbage\n{{\"type\":\"new\"}}\n{rollout}")), session);
    assert_eq!(session_of_piped(rollout.split_once('\n').unwrap().1), session);
}

#[test]
fn a_fork_with_a_ruined_first_line_is_not_taken_for_its_parent() {
    let fork = &rollouts("forks-copied")[1];
    let folder = TempDir::new().unwrap();
    let ruined = folder.path().join(fork.file_name().unwrap());
    fs::write(&ruined, format!("garbage\n{}", text(fork).split_once('\n').unwrap().1)).unwrap();
    assert_eq!(Codex::identify(&ruined)[0].session_id, Codex::identify(fork)[0].session_id);
}

#[test]
fn other_json_lines_are_not_claimed() {
    assert_eq!(session_of_piped(r#"{"id":"1","thread_name":"Tax"}"#), None);
    assert_eq!(session_of_piped(r#"{"type":"session_meta","id":"1"}"#), None);
}

#[test]
fn a_first_line_of_megabytes_is_read() {
    let reading = edited("basic", "careful programmer", &"x".repeat(3 << 20));
    assert_eq!(bodies!(&reading, SessionMeta)[0].harness_version.as_deref(), Some("0.177.3"));
    assert_eq!(reading.problems(), []);
}
