//! Subagents that have files of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, walk};
use harnesslens_pi::Pi;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::{bodies, calls, fixtures, problems, read, read_home, usage};

const PROJECT: &str = "sessions/--home-dev-shop--";
const STEM: &str = "2026-09-10T09-00-00-000Z_parent";
const PARENT: &str = "2026-09-10T09-00-00-000Z_parent.jsonl";
const LEFT: &str = "2026-09-10T09-00-00-000Z_parent/aaaa/run-0/session.jsonl";

/// The text of each file, by its path below the project's folder.
type Files = BTreeMap<String, String>;

fn files() -> Files {
    let project = fixtures().join("subagent-files/home/.pi/agent").join(PROJECT);
    let entries = walk(&project, 9).entries.into_iter().filter(|entry| !entry.is_folder);
    let name =
        |path: &Path| path.strip_prefix(&project).unwrap().to_str().unwrap().replace('\\', "/");
    entries.map(|entry| (name(&entry.path), fs::read_to_string(entry.path).unwrap())).collect()
}

fn write(folder: &Path, files: &Files) {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn read_project(files: &Files) -> Reading {
    let files = files.iter().map(|(name, text)| (Path::new(PROJECT).join(name), text));
    Reading::of_files::<harnesslens_pi::Pi>(files, crate::wants())
}

/// Changes each of the parent's `details`.
fn edit_details(files: &mut Files, edit: impl Fn(&mut Value)) {
    let mut text = String::new();
    for line in files[PARENT].lines() {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        if let Some(details) = entry.pointer_mut("/message/details") {
            edit(details);
        }
        text += &format!("{entry}\n");
    }
    files.insert(PARENT.into(), text);
}

/// The parent as a user's fork copies it.
fn fork_of(parent: &str) -> (String, String) {
    let header = format!(
        r#"{{"type":"session","id":"fork","timestamp":"2026-09-11T09:00:00.000Z","parentSession":"/x/{PARENT}"}}"#
    );
    let entries = parent.split_once('\n').unwrap().1;
    ("2026-09-11T09-00-00-000Z_fork.jsonl".into(), format!("{header}\n{entries}"))
}

/// Model calls, input tokens and human prompts.
fn figures(reading: &Reading) -> (usize, u64, usize) {
    let prompts = reading.counted().iter().filter(|seen| seen.event.body.is_human_prompt()).count();
    (calls(reading), usage(reading).input.unwrap_or(0), prompts)
}

/// Each subagent as `session, agent, parent agent, starting call`.
fn links(reading: &Reading) -> Vec<String> {
    let mut links = BTreeSet::new();
    for seen in reading.events() {
        let scope = seen.scope.unwrap();
        if let (Body::SessionMeta(meta), Some(agent)) = (seen.event.body, scope.agent_id) {
            let parent = meta.parent_agent_id.as_deref().unwrap_or("-");
            let call = meta.parent_call_id.as_deref().unwrap_or("-");
            links.insert(format!("{} {} {parent} {call}", &*scope.session_id, &*agent));
        }
    }
    links.into_iter().collect()
}

#[test]
fn each_subagent_is_in_the_session_of_its_parent_and_linked_to_its_call() {
    let reading = read("subagent-files");
    let expected = [
        "parent behind - call_async",
        "parent deep right call_deep",
        "parent heir - call_fork",
        "parent left - call_pair",
        "parent right - call_pair",
    ];
    assert_eq!(links(&reading), expected);
    let children: Vec<_> = bodies!(reading, ToolResult).flat_map(|it| it.child_agent_id).collect();
    assert_eq!(children, ["deep", "left", "heir", "behind"]);
}

#[test]
fn subagents_whose_parent_is_gone_keep_its_session_and_their_nesting() {
    let expected = ["parent deep right call_deep", "parent left - -", "parent right - -"];
    assert_eq!(links(&read("subagents-without-parent")), expected);
}

#[test]
fn the_copy_that_opens_a_fork_stands_in_for_a_parent_that_is_gone() {
    let mut files = files();
    files.remove(PARENT);
    let reading = read_project(&files);
    assert_eq!(figures(&reading), (8, 800, 1));
    assert_eq!(problems(&reading), [(Code::NotRecorded, String::new())]);
}

#[test]
fn the_sum_stands_in_for_a_file_that_is_gone_or_cut_short() {
    let mut files = files();
    let left = files.remove(LEFT).unwrap();
    let reading = read_project(&files);
    assert_eq!(figures(&reading), (10, 1100, 1));
    assert_eq!(problems(&reading), [(Code::NotRecorded, String::new())]);

    files.insert(LEFT.into(), left.split_inclusive('\n').take(2).collect());
    let reading = read_project(&files);
    assert_eq!(figures(&reading), (10, 1100, 1));
    assert_eq!(problems(&reading), [(Code::NotRecorded, String::new())]);
}

#[test]
fn a_file_is_found_by_a_windows_path_by_its_run_or_by_its_time() {
    let edits: [fn(&mut Value); 3] = [
        |details| {
            let windows = details.to_string().replace("/home/dev", "C:").replace('/', r"\\");
            *details = serde_json::from_str(&windows).unwrap();
        },
        |details| forget(details, "sessionFile"),
        |details| {
            forget(details, "sessionFile");
            if details["runId"] == "aaaa" {
                details["runId"] = Value::Null;
            }
        },
    ];
    fn forget(details: &mut Value, key: &str) {
        for result in details["results"].as_array_mut().unwrap() {
            if result["agent"] == "scout" {
                result[key] = Value::Null;
            }
        }
    }
    for edit in edits {
        let mut files = files();
        edit_details(&mut files, edit);
        let reading = read_project(&files);
        assert_eq!(figures(&reading), (11, 1100, 1));
        assert_eq!(links(&reading), links(&read("subagent-files")));
    }
}

#[test]
fn messages_in_the_result_give_way_to_the_file_and_are_retracted() {
    let mut files = files();
    let entries =
        files[LEFT].lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let messages: Value = entries.map(|entry| entry["message"].clone()).collect();
    edit_details(&mut files, |details| {
        if details["runId"] == "aaaa" {
            details["results"][0]["messages"] = messages.clone();
        }
    });
    let reading = read_project(&files);
    assert_eq!(figures(&reading), (11, 1100, 1));
    assert_eq!(reading.retractions().iter().filter(|it| it.kind == "model_response").count(), 1);
}

#[test]
fn a_file_that_is_kept_apart_is_still_a_subagent() {
    let mut files = files();
    let left = files.remove(LEFT).unwrap();
    files.insert("../apart/aaaa/run-0/session.jsonl".into(), left);
    let old = format!("--home-dev-shop--/{STEM}/aaaa/run-0");
    files.insert(PARENT.into(), files[PARENT].replace(&old, "apart/aaaa/run-0"));
    let reading = read_project(&files);
    assert_eq!(figures(&reading), (11, 1100, 1));
    assert!(links(&reading).contains(&"parent left - call_pair".into()));
}

#[test]
fn a_forked_subagent_outside_its_parents_folder_is_no_session_but_a_persons_fork_is() {
    for place in ["", "forks/", "forks/cccc/"] {
        let mut files = files();
        let old = format!("{STEM}/forks/cccc/");
        let name = files.keys().find(|name| name.starts_with(&old)).unwrap().clone();
        let heir = files.remove(&name).unwrap();
        files.insert(name.replace(&old, place), heir);
        files.insert(PARENT.into(), files[PARENT].replace(&old, place));
        files.extend([fork_of(&files[PARENT])]);
        let reading = read_project(&files);
        assert_eq!(figures(&reading), (11, 1100, 1));
        let sessions: BTreeSet<_> =
            reading.sources().flat_map(|it| it.session_id.clone()).collect();
        assert_eq!(Vec::from_iter(sessions), ["fork", "parent"]);
        assert!(links(&reading).contains(&"parent heir - call_fork".into()));
    }
}

#[test]
fn a_path_that_leads_out_of_the_home_or_back_to_the_parent_is_not_followed() {
    for target in [format!("{STEM}/../{PARENT}"), PARENT.into()] {
        let mut files = files();
        files.remove(LEFT);
        files.insert(PARENT.into(), files[PARENT].replace(LEFT, &target));
        assert_eq!(figures(&read_project(&files)), (10, 1100, 1));
    }
}

#[test]
fn a_chosen_folder_has_its_subagents_and_a_named_file_knows_its_session() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &files());
    assert_eq!(figures(&read_home(folder.path())), (11, 1100, 1));
    assert_eq!(Pi::identify(&folder.path().join(LEFT))[0].session_id.as_deref(), Some("parent"));
}

#[test]
fn exports_are_told_of_the_sessions_and_sums_that_they_held() {
    let reading = read("subagent-files");
    let scopes = reading.former_scopes().into_iter().filter(|scope| scope.agent_id.is_none());
    let sessions: Vec<_> = scopes.map(|scope| scope.session_id).collect();
    assert_eq!(sessions, ["left", "right", "deep", "heir", "behind"]);
    assert_eq!(reading.retractions().iter().filter(|it| it.kind == "usage_report").count(), 5);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Only `right` knows of `deep`, so the two are kept.
    #[test]
    fn every_token_counts_once_whatever_is_forked_backed_up_and_deleted(
        deleted in prop::sample::subsequence(vec![LEFT, "/forks/", "/dddd/", "artifacts"], 0..=4),
        (has_fork, has_backup, has_parent) in any::<(bool, bool, bool)>(),
    ) {
        let mut files = files();
        files.retain(|name, _| !deleted.iter().any(|part| name.contains(part)));
        let parent = files[PARENT].clone();
        if has_fork {
            files.extend([fork_of(&parent)]);
        }
        if has_backup {
            files.insert(format!("../backup/{PARENT}"), parent);
        }
        if !has_parent && (has_fork || has_backup) {
            files.remove(PARENT);
        }
        let (_, input, prompts) = figures(&read_project(&files));
        prop_assert_eq!((input, prompts), (1100, 1));
    }
}
