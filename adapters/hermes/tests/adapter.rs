//! The Hermes Agent adapter, on its fixtures and on databases made from them.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::{Adapter, Timestamp, Usage, Wants};
use harnesslens_hermes::Hermes;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use tempfile::TempDir;

const SCENARIOS: [&str; 6] =
    ["basic", "compaction", "continuation", "failures", "fork", "subagents"];
const DATABASE: &str = "state.db";
const DELETE_FIRST: &str = "DELETE FROM sessions WHERE id LIKE '%aaaaaa';
    DELETE FROM messages WHERE session_id LIKE '%aaaaaa';
    DELETE FROM session_model_usage WHERE session_id LIKE '%aaaaaa';
    UPDATE sessions SET parent_session_id = NULL;";

fn fixture(scenario: &str) -> PathBuf {
    Path::new("../../fixtures/hermes").join(scenario)
}

fn home(scenario: &str) -> PathBuf {
    fixture(scenario).join("home/.hermes")
}

/// A home with the database of `scenario`, after the SQL in `changes`.
fn build(scenario: &str, changes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(DATABASE);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let sql = fs::read_to_string(fixture(scenario).join("hermes.sql")).unwrap();
    let sql = format!("PRAGMA synchronous = OFF; {sql} {changes}");
    Connection::open(path).unwrap().execute_batch(&sql).unwrap();
    folder
}

fn read(scenario: &str, changes: &str) -> Reading {
    let mut wants = Wants::default();
    wants.retractions = true;
    Reading::of::<Hermes>(build(scenario, changes).path(), wants)
}

/// Human prompts, model calls, tool calls and output tokens.
fn figures(reading: &Reading) -> [u64; 4] {
    let (mut prompts, mut calls, mut tools, mut usage) = (0, 0, 0, Usage::new());
    for seen in reading.counted() {
        match &seen.event.body {
            Body::ModelResponse(response) => {
                calls += 1;
                usage = usage.plus(response.usage);
            }
            Body::UsageReport(report) => usage = usage.plus(report.usage),
            Body::ToolCall(_) => tools += 1,
            body => prompts += u64::from(body.is_human_prompt()),
        }
    }
    [prompts, calls, tools, usage.output.unwrap_or(0)]
}

/// What each problem is about.
fn problems(reading: &Reading) -> Vec<String> {
    let problems = reading.problems().into_iter();
    problems.filter_map(|problem| problem.subject.or(problem.cause)).map(String::from).collect()
}

#[test]
fn every_fixture_conforms() {
    for scenario in SCENARIOS {
        conformance::check::<Hermes>(home(scenario));
        conformance::check_damaged::<Hermes>(home(scenario));
    }
}

/// To remake one: delete it, then run `sqlite3 home/.hermes/state.db <hermes.sql`.
#[test]
fn every_fixture_database_reads_as_its_sql_does() {
    let records = |home: &Path| {
        let mut wants = Wants::default();
        wants.content = true;
        wants.details = true;
        let reading = Reading::of::<Hermes>(home, wants);
        let events = reading.events().into_iter().map(|seen| serde_json::to_value(seen.event));
        events.collect::<Result<Vec<_>, _>>().unwrap()
    };
    for scenario in SCENARIOS {
        assert_eq!(records(build(scenario, "").path()), records(&home(scenario)), "{scenario}");
    }
}

#[test]
fn a_database_is_identified_by_its_tables_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy");
    fs::copy(home("fork").join(DATABASE), &copy).unwrap();
    assert_eq!(Hermes::identify(&copy).len(), 2);
    let foreign = folder.path().join("foreign.db");
    let sql = "CREATE TABLE sessions (id); CREATE TABLE messages (session_id, role, content)";
    Connection::open(&foreign).unwrap().execute_batch(sql).unwrap();
    assert_eq!(Hermes::identify(&foreign), []);
}

#[test]
fn the_four_failures_are_reported_with_their_exit_codes() {
    let mut codes = Vec::new();
    for seen in read("failures", "").counted() {
        if let Body::ToolResult(result) = seen.event.body {
            assert_eq!(result.status, Status::Failed);
            codes.push(result.exit_code);
        }
    }
    assert_eq!(codes, [Some(3), None, None, None]);
}

#[test]
fn a_subagent_names_the_agent_and_the_call_that_started_it() {
    let reading = read("subagents", "");
    let mut links = Vec::new();
    for seen in reading.counted() {
        if let Body::SessionMeta(meta) = seen.event.body {
            links.push((meta.parent_agent_id, meta.parent_call_id));
        }
    }
    let nested = (Some("20260901_093004_bbbbbb".into()), Some("call_2".into()));
    assert_eq!(links, [(None, None), (None, Some("call_1".into())), nested]);
}

#[test]
fn copies_count_once_and_a_repeated_prompt_twice() {
    assert_eq!(figures(&read("compaction", "")), [3, 5, 1, 50]);
    assert_eq!(figures(&read("continuation", "")), [1, 3, 1, 30]);
    assert_eq!(figures(&read("fork", "")), [2, 3, 1, 30]);
}

#[test]
fn a_prompt_that_only_a_compaction_wrote_counts() {
    let change = "UPDATE messages SET content = 'new' WHERE id = 8";
    assert_eq!(figures(&read("compaction", change))[0], 4);
}

#[test]
fn a_branch_gives_the_messages_of_its_deleted_original_their_old_keys() {
    let (whole, orphan) = (read("fork", ""), read("fork", DELETE_FIRST));
    assert_eq!(figures(&orphan), [2, 1, 1, 10]);
    assert_eq!(problems(&orphan), ["the calls of a deleted session, which a branch copied"; 2]);
    let keys: Vec<_> = whole.counted().iter().map(|seen| seen.event.key).collect();
    assert!(orphan.counted().iter().all(|seen| keys.contains(&seen.event.key)));
}

#[test]
fn a_branch_without_a_marker_is_known_by_how_its_original_ended() {
    assert_eq!(figures(&read("fork", "UPDATE sessions SET model_config = NULL")), [2, 3, 1, 30]);
}

#[test]
fn a_total_keeps_its_key_through_the_upgrade_that_copies_it() {
    let report = |changes| {
        let reading = read("failures", changes);
        assert_eq!((figures(&reading), problems(&reading)), ([1, 2, 4, 20], vec![]));
        reading.events().pop().unwrap().event.key
    };
    assert_eq!(report("DROP TABLE session_model_usage"), report(""));
}

#[test]
fn calls_without_replies_count_and_replies_without_tokens_are_gaps() {
    let more = read("failures", "UPDATE session_model_usage SET api_call_count = 5");
    assert_eq!((figures(&more)[1], problems(&more)), (5, vec![]));
    let fewer = read("failures", "UPDATE session_model_usage SET api_call_count = 1");
    assert_eq!(figures(&fewer)[1], 2);
    assert_eq!(problems(&fewer), ["the token counts of a model call"]);
    let absurd = read("failures", "UPDATE session_model_usage SET api_call_count = 1 << 60");
    assert_eq!((figures(&absurd)[1], problems(&absurd).len()), (10_002, 1));
}

#[test]
fn what_only_the_total_of_a_session_holds_counts() {
    assert_eq!(figures(&read("failures", "UPDATE sessions SET output_tokens = 70"))[3], 70);
}

#[test]
fn a_call_has_its_model_unless_models_took_turns() {
    let models = |first_seen: u64| {
        let change = format!(
            "UPDATE session_model_usage SET api_call_count = 1, model = 'one';
             INSERT INTO session_model_usage SELECT session_id, 'two', '', '', 1, 0, 0, 0, 0, 0,
               first_seen + {first_seen}, last_seen + 9 FROM session_model_usage"
        );
        let mut models = Vec::new();
        for seen in read("failures", &change).counted() {
            if let Body::ModelResponse(response) = seen.event.body {
                models.push(response.model.map(String::from));
            }
        }
        models
    };
    assert_eq!(models(6), [Some("one".into()), Some("two".into())]);
    assert_eq!(models(1), [None, None]);
}

#[test]
fn a_total_of_several_days_is_whole_and_states_its_span() {
    let reading = read("failures", "UPDATE session_model_usage SET last_seen = first_seen + 90000");
    let mut spans = Vec::new();
    for seen in reading.counted() {
        if let Body::UsageReport(report) = seen.event.body {
            spans.push([report.span_start, report.span_end]);
        }
    }
    assert_eq!(spans, [["2026-09-01T09:30:02Z", "2026-09-02T10:30:02Z"].map(Timestamp::parse)]);
    assert_eq!(problems(&reading), [""; 0]);
}

#[test]
fn every_profile_is_read() {
    let folder = build("basic", "");
    let profile = folder.path().join("profiles/work");
    fs::create_dir_all(&profile).unwrap();
    fs::copy(home("fork").join(DATABASE), profile.join(DATABASE)).unwrap();
    assert_eq!(Reading::of::<Hermes>(folder.path(), Wants::default()).sources().count(), 3);
}

#[test]
fn what_has_changed_in_the_format_is_named() {
    for (change, name) in [
        (
            "ALTER TABLE session_model_usage RENAME output_tokens TO out",
            "session_model_usage.output_tokens",
        ),
        ("ALTER TABLE messages RENAME tool_calls TO calls", "messages.tool_calls"),
        ("UPDATE messages SET role = 'narrator' WHERE id = 1", "narrator"),
        ("DELETE FROM sessions", "sessions"),
    ] {
        assert!(problems(&read("basic", change)).contains(&name.to_owned()), "{change}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The prompts are few, so that they often repeat. After each, a compaction may keep some.
    #[test]
    fn each_prompt_and_compaction_counts_once_whatever_is_kept(
        turns in prop::collection::vec((0..3_u8, prop::option::of((0..4_usize, any::<bool>()))), 1..10),
    ) {
        let insert = |role: &str, text: &str, time: f64| {
            format!(
                "INSERT INTO messages (session_id, role, content, timestamp)
                 SELECT id, '{role}', '{text}', {time} FROM sessions;"
            )
        };
        let mut sql = "DELETE FROM messages;".to_owned();
        let mut prompts = Vec::new();
        for (number, &(text, compaction)) in (0..).zip(&turns) {
            let time = 1_788_255_010.0 + 10.0 * f64::from(number);
            sql += &insert("user", &text.to_string(), time);
            prompts.push((text.to_string(), time));
            let Some((kept, keep_their_times)) = compaction else { continue };
            sql += &insert("assistant", "[CONTEXT COMPACTION]", time + 5.0);
            for (place, (text, old)) in (1..).zip(&prompts[prompts.len().saturating_sub(kept)..]) {
                let new = time + 5.0 + 1e-6 * f64::from(place);
                sql += &insert("user", text, if keep_their_times { *old } else { new });
            }
        }
        let reading = read("basic", &sql);
        let events = reading.counted();
        let compactions = events.iter().filter(|seen| matches!(seen.event.body, Body::Compaction(_)));
        prop_assert_eq!(compactions.count(), turns.iter().filter(|turn| turn.1.is_some()).count());
        prop_assert_eq!(figures(&reading)[0], turns.len() as u64);
    }
}
