//! The rows of `session-store.db`, beside the records that overlap them.

use std::collections::HashSet;
use std::fs;

use harnesslens_adapter_api::Lack;
use harnesslens_adapter_api::conformance::Reading;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::{
    codes, each, fixtures, lacks, read, read_home, retracted, row, total, transcript, write,
};

const EVENTS: &str = "session-state/store/events.jsonl";
const WHOLE: [u64; 4] = [60, 600, 6000, 1200];

/// A home with `transcript`, and the fixture's store after `sql` has changed it.
fn home(transcript: &str, sql: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), EVENTS, transcript);
    let script = fs::read_to_string(fixtures().join("store/session-store.sql")).unwrap();
    let db = Connection::open(home.path().join("session-store.db")).unwrap();
    db.execute_batch(&format!("PRAGMA synchronous = OFF; {script} {sql}")).unwrap();
    home
}

fn read_changed(sql: &str) -> Reading {
    read_home(home(&transcript("store"), sql).path())
}

fn first_lines(count: usize) -> String {
    transcript("store").split_inclusive('\n').take(count).collect()
}

fn calls(reading: &Reading) -> usize {
    HashSet::<_>::from_iter(each!(reading, ModelResponse(_), seen => seen.event.key)).len()
}

#[test]
fn each_reply_takes_its_row_and_the_shutdown_adds_nothing() {
    let reading = read("store");
    let calls = each!(reading, ModelResponse(it), seen => {
        (row([seen.scope.unwrap().agent_id.as_deref()]), it.usage.input)
    });
    let expected = [("-", 10), ("-", 10), ("scout", 10), ("-", 20), ("-", 10)];
    assert_eq!(calls, expected.map(|(agent, input)| (agent.to_owned(), Some(input))));
    assert_eq!(each!(reading, UsageReport(it), _ => it.usage.total()), [Some(0); 2]);
    assert_eq!(codes(&reading), []);
    assert_eq!(retracted(&reading).iter().filter(|kind| *kind == "usage_report").count(), 2);
}

#[test]
fn rows_are_matched_whatever_a_release_leaves_out_of_them() {
    for change in [
        "initiator = NULL",
        "agent_id = NULL",
        "parent_tool_call_id = NULL",
        "created_at = datetime(created_at)",
        "created_at = strftime('%Y-%m-%dT%H:%M:%fZ', created_at, '+1 second')",
        "created_at = NULL",
    ] {
        let reading = read_changed(&format!("UPDATE assistant_usage_events SET {change}"));
        assert_eq!((total(&reading), calls(&reading)), (WHOLE, 5), "{change}");
        assert_eq!(codes(&reading), [], "{change}");
    }
}

#[test]
fn rows_add_nothing_beside_usage_records() {
    let sql = "UPDATE assistant_usage_events SET session_id = 'basic'";
    let reading = read_home(home(&transcript("basic"), sql).path());
    assert_eq!((total(&reading), calls(&reading)), ([40, 400, 4000, 800], 4));
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_row_whose_reply_is_lost_is_a_call_of_its_own() {
    for lost in ["api-1", "api-3", "api-4"] {
        let whole = transcript("store");
        let rest: String = whole.split_inclusive('\n').filter(|it| !it.contains(lost)).collect();
        let reading = read_home(home(&rest, "").path());
        assert_eq!((total(&reading), calls(&reading)), (WHOLE, 5), "{lost}");
        assert_eq!(codes(&reading), [], "{lost}");
    }
}

#[test]
fn rows_after_the_end_of_a_transcript_are_gaps() {
    let reading = read_home(home(&first_lines(8), "").path());
    assert_eq!((total(&reading), calls(&reading)), ([10, 100, 1000, 200], 1));
    assert_eq!(lacks(&reading), [Lack::Call; 4]);
}

#[test]
fn a_compaction_that_records_no_usage_takes_its_row() {
    let silent = transcript("store").replace("compactionTokensUsed", "other");
    let reading = read_home(home(&silent, "").path());
    assert_eq!((total(&reading), codes(&reading)), (WHOLE, vec![]));
}

#[test]
fn a_fork_has_no_rows_and_its_copy_of_the_shutdown_adds_nothing() {
    let home = home(&transcript("store"), "");
    let fork = transcript("store")
        .replace(r#""sessionId":"store""#, r#""sessionId":"fork""#)
        .replace(r#""startTime":"2026-09-01"#, r#""startTime":"2026-09-02"#);
    write(home.path(), "session-state/fork/events.jsonl", &fork);
    assert_eq!(total(&read_home(home.path())), WHOLE);
}

#[test]
fn a_store_without_the_table_is_ordinary() {
    let reading = read_changed("DROP TABLE assistant_usage_events");
    assert_eq!((total(&reading), lacks(&reading)), ([50, 500, 5000, 1000], vec![Lack::Usage]));
}

#[test]
fn a_store_that_cannot_be_read_leaves_the_transcript_to_count() {
    let reading = read_changed("ALTER TABLE assistant_usage_events RENAME input_tokens TO prompt");
    assert_eq!((total(&reading), lacks(&reading)), ([50, 500, 5000, 1000], vec![Lack::Usage]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The first row alone is in no other record.
    #[test]
    fn every_token_counts_once_whatever_rows_are_lost_and_wherever_a_backup_ends(
        lost in prop::sample::subsequence(vec!["1", "2", "3", "4", "5"], 0..=5),
        backup in 0..21_usize,
    ) {
        let sql = format!("DELETE FROM assistant_usage_events WHERE id IN ({})", lost.join(", "));
        let home = home(&transcript("store"), &sql);
        write(home.path(), "session-state/store.bak/events.jsonl", &first_lines(backup));
        let reading = read_home(home.path());
        let expected = if lost.contains(&"1") { [50, 500, 5000, 1000] } else { WHOLE };
        prop_assert_eq!((total(&reading), calls(&reading)), (expected, 5));
    }
}
