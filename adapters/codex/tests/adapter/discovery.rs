//! Which files are rollouts, and whose.

use std::fs;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::{Adapter, Error, Listing, Manifest, Sink, Source, Wants};
use harnesslens_codex::Codex;
use serde_json::json;
use tempfile::TempDir;

use crate::{bodies, edited, home, line, read, read_rollouts, rollouts, text};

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

/// The sessions of subagents `0`, `1` and so on, which have these parents.
fn sessions_of_subagents(parents: impl IntoIterator<Item = usize>) -> Vec<String> {
    let rollouts = parents.into_iter().enumerate().map(|(id, parent)| {
        let meta = json!({"id": id.to_string(), "parent_thread_id": parent.to_string()});
        line("session_meta", meta)
    });
    read_rollouts(rollouts).sources().map(|source| source.session_id.clone().unwrap()).collect()
}

#[test]
fn subagents_whose_parents_form_a_cycle_share_one_session() {
    assert_eq!(sessions_of_subagents([0]), ["0"]);
    assert_eq!(sessions_of_subagents([3, 2, 3, 1, 0]), ["1"; 5]);
}

#[test]
fn a_chain_of_any_length_belongs_to_the_session_that_is_gone() {
    assert_eq!(sessions_of_subagents(1..=100), ["100"; 100]);
}

#[test]
fn a_reverted_thread_is_known_by_its_name_when_its_first_line_is_ruined() {
    let [first, second] = &rollouts("reverted")[..] else { panic!() };
    let folder = TempDir::new().unwrap();
    let ruined = folder.path().join(second.file_name().unwrap());
    fs::write(&ruined, format!("garbage\n{}", text(second).split_once('\n').unwrap().1)).unwrap();
    assert_eq!(Codex::identify(&ruined)[0].session_id, Codex::identify(first)[0].session_id);
}

#[test]
fn a_bare_rollout_is_recognised_and_a_mere_id_and_time_are_not() {
    let session = session_of_piped(&text(&rollouts("bare")[0]));
    assert_eq!(session.as_deref(), Some("aaaa0022-0000-7000-8000-000000000001"));
    assert_eq!(session_of_piped(r#"{"id":"1","timestamp":"2025-08-22T09:00:00Z"}"#), None);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_is_read() {
    use std::os::unix::ffi::OsStrExt;

    let home = TempDir::new().unwrap();
    fs::create_dir(home.path().join("sessions")).unwrap();
    fs::write(home.path().join("sessions/00.jsonl"), text(&rollouts("basic")[0])).unwrap();
    let sessions = home.path().join("sessions");
    let name = std::ffi::OsStr::from_bytes(b"rollout-\xff.jsonl");
    fs::rename(sessions.join("00.jsonl"), sessions.join(name)).unwrap();
    assert_eq!(bodies!(&read(&home), ModelResponse).len(), 3);
}

/// Lists like Codex, then archives the live rollouts and restores the archived ones.
struct Mover;

impl Adapter for Mover {
    fn manifest() -> Manifest {
        Codex::manifest()
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        Codex::discover(listing)?;
        let [live, archive] = FOLDERS.map(|folder| listing.home().join(folder));
        let aside = listing.home().join("aside");
        for (from, to) in [(&live, &aside), (&archive, &live), (&aside, &archive)] {
            fs::rename(from, to).unwrap();
        }
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        Codex::read(source, out)
    }
}

const FOLDERS: [&str; 2] = ["sessions/2026/09/26", "archived_sessions"];

#[test]
fn a_rollout_that_moves_after_it_is_listed_is_read_in_its_new_place() {
    let home = TempDir::new().unwrap();
    for (file, folder) in rollouts("spawn-results").iter().zip(FOLDERS.iter().cycle()) {
        let folder = home.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::copy(file, folder.join(file.file_name().unwrap())).unwrap();
    }
    let reading = Reading::of::<Mover>(&home, Wants::everything());
    assert_eq!(bodies!(&reading, ModelResponse).len(), 5);
    assert_eq!(reading.problems(), []);
}
