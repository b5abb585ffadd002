//! Finding sessions, and what is known of each.

use std::fs;

use harnesslens_adapter_api::Adapter;
use harnesslens_adapter_api::wire::Code;
use harnesslens_copilot::Copilot;

use crate::{codes, each, lacks, read, read_home, read_transcript, row, transcript, write};

fn identify(contents: &str) -> Vec<Option<String>> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("stdin.jsonl");
    fs::write(&file, contents).unwrap();
    Copilot::identify(&file).into_iter().map(|source| source.session_id).collect()
}

#[test]
fn a_renamed_file_is_known_by_its_records_even_after_damage() {
    let contents = format!("garbage\n{{\"type\":\"session.new\"}}\n{}", transcript("basic"));
    assert_eq!(identify(&contents), [Some("basic".to_owned())]);
}

#[test]
fn the_records_of_other_harnesses_are_not_claimed() {
    assert_eq!(identify(r#"{"type":"abort","data":{}}"#), []);
    assert_eq!(identify(r#"{"type":"session","id":"one","cwd":"/home/dev/shop"}"#), []);
}

#[test]
fn a_session_that_lost_its_first_record_is_named_after_its_folder() {
    let reading = read_transcript(transcript("basic").split_once('\n').unwrap().1);
    let ids = each!(reading, SessionMeta(_), seen => seen.scope.unwrap().session_id);
    assert_eq!(ids, ["folder-name"]);
}

#[test]
fn files_that_are_piped_in_together_stay_separate_sessions() {
    let reading = read_transcript(&(transcript("basic") + &transcript("upgraded")));
    let ids = each!(reading, UserMessage(_), seen => seen.scope.unwrap().session_id);
    assert_eq!(ids, ["basic", "upgraded", "upgraded"]);
}

#[test]
fn the_workspace_is_announced_when_it_changes_or_from_the_side_file() {
    let places = |scenario| {
        each!(read(scenario), SessionMeta(it), _ => {
            row([it.workspaces.first().map(|cwd| &**cwd), it.branch.as_deref()])
        })
    };
    assert_eq!(places("upgraded"), ["/home/dev/shop main", "/home/dev/shop/api tax"]);
    assert_eq!(places("killed"), ["/home/dev/shop main"]);
    assert_eq!(places("early")[0], "/home/dev/shop 2026");
}

#[test]
fn a_fork_names_its_parent_and_repeats_its_keys() {
    let reading = read("fork");
    let [parent, fork] = reading.sources().collect::<Vec<_>>()[..] else { panic!("two sources") };
    assert!(parent.copied_from_home.is_none() && fork.copied_from_home.is_some());
    assert!(parent.lineage.iter().any(|key| fork.lineage.contains(key)));

    let parents = each!(reading, SessionMeta(it), _ => it.parent_session_id.map(String::from));
    assert_eq!(parents.into_iter().flatten().next(), parent.session_id);
    let reports = each!(reading, UsageReport(it), seen => (seen.event.key, it.usage.output));
    assert_eq!(reports[0], reports[1]);
    assert_eq!(reports.iter().map(|it| it.1).collect::<Vec<_>>(), [200, 200, 100].map(Some));
}

#[test]
fn a_fork_reports_the_gaps_of_the_run_that_it_copied_only_if_its_parent_is_gone() {
    const PARENT: &str = "aaaaaaaa-0000-4000-8000-000000000001";
    let notice = format!(
        r#""session.info","data":{{"infoType":"fork","message":"Forked from {PARENT} as killed.","#
    );
    let home = tempfile::tempdir().unwrap();
    let fork = transcript("killed").replace(r#""session.resume","data":{"#, &notice);
    write(home.path(), "session-state/killed/events.jsonl", &fork);
    assert_eq!(lacks(&read_home(home.path())).len(), 1);
    write(home.path(), &format!("session-state/{PARENT}/events.jsonl"), &transcript("basic"));
    assert_eq!(lacks(&read_home(home.path())), []);
}

#[test]
fn the_word_unknown_is_no_release() {
    let reading = read_transcript(&transcript("routed").replace("1.0.102", "unknown"));
    assert_eq!(each!(reading, SessionMeta(it), _ => it.harness_version), [None]);
}

#[test]
fn bookkeeping_is_known_and_a_new_type_is_not() {
    assert_eq!(codes(&read("activity")), []);
    let reading = read_transcript(&transcript("basic").replace("user.message", "user.said"));
    assert_eq!(codes(&reading), [Code::UnknownType]);
}
