//! Databases that version 2 has taken over from version 1.

use std::collections::BTreeSet;

use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Body;

use crate::sample::{Totals, build, home, problems, read, retractions};

const BEFORE: &str = "DROP TABLE session_v2; DROP TABLE session_part; DELETE FROM session_message";
const OLD_TABLES_GONE: &str = "DROP TABLE session; DROP TABLE message; DROP TABLE part";

/// The calls and the input, which is 100 for each, after `changes` that give no warning.
#[track_caller]
fn check(changes: &str, calls: u64) {
    let reading = read(build("upgraded", changes).path());
    let totals = Totals::from_reading(&reading);
    assert_eq!((totals.model_calls, totals.usage.input), (calls, Some(100 * calls)));
    assert_eq!((totals.compactions, totals.tool_calls, problems(&reading)), (1, 1, vec![]));
}

fn ids(reading: &Reading, chosen: impl Fn(&Body<'_>) -> bool) -> BTreeSet<(String, Key)> {
    let events = reading.events().into_iter().map(|seen| seen.event);
    let events = events.filter(|event| !event.replayed && chosen(&event.body));
    events.map(|event| (event.body.tag().to_owned(), event.key)).collect()
}

#[test]
fn every_event_keeps_its_id() {
    let before = ids(&read(build("upgraded", BEFORE).path()), |_| true);
    assert!(before.is_subset(&ids(&read(&home("upgraded")), |_| true)));
}

#[test]
fn a_session_that_is_half_copied_counts_whole() {
    check("DELETE FROM session_message WHERE id IN ('msg_old_3', 'msg_old_5')", 7);
}

#[test]
fn what_version_1_adds_afterwards_counts_too() {
    let later = "INSERT INTO message SELECT 'msg_late', session_id, time_created + 75000,
                   json_set(data, '$.time.created', time_created + 75000)
                 FROM message WHERE id = 'msg_old_5'";
    check(later, 8);
}

#[test]
fn a_forks_copies_count_once_after_its_source_is_deleted() {
    check(
        "DELETE FROM session_v2 WHERE id = 'ses_old';
         DELETE FROM session_message WHERE session_id = 'ses_old';
         UPDATE session_v2 SET fork_session_id = 'ses_between'",
        7,
    );
}

#[test]
fn without_the_old_tables_the_copies_count_and_the_totals_hold_the_summary() {
    check(OLD_TABLES_GONE, 6);
    let counted = |body: &Body<'_>| {
        body.is_human_prompt() || matches!(body, Body::ToolCall(_) | Body::Compaction(_))
    };
    let copies = ids(&read(build("upgraded", OLD_TABLES_GONE).path()), counted);
    assert!(copies.is_subset(&ids(&read(&home("upgraded")), counted)));
}

#[test]
fn the_lanes_of_an_old_release_apply_to_its_copies_and_not_to_what_version_2_adds() {
    let old = format!("{OLD_TABLES_GONE}; UPDATE session_v2 SET version = '1.1.53'");
    assert_eq!(
        Totals::from_reading(&read(build("upgraded", &old).path())).usage.output,
        Some(2 * 20 + 4 * 30)
    );
}

#[test]
fn rows_that_were_exported_as_unknown_are_retracted() {
    let retracted = retractions(&home("upgraded"), "unknown");
    assert_eq!(retracted.len(), 9);
    assert_eq!(retracted[0], Key::new("session_message").and("ses_old").and("msg_old_1"));
    assert_eq!(retractions(&home("old-releases"), "unknown").len(), 2);
    assert_eq!(retractions(&home("v2-messages"), "unknown"), []);
}
