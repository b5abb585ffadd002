//! The Goose adapter, on its fixtures and on databases made from them.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::{Adapter, Usage, Wants};
use harnesslens_goose::Goose;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use tempfile::TempDir;

const SCENARIOS: [&str; 5] = ["basic", "compaction", "failures", "fork", "subagents"];
const DATABASE: &str = "sessions/sessions.db";
const DELETE_FIRST: &str = "DELETE FROM sessions WHERE id = '20260901_1';
    DELETE FROM messages WHERE session_id = '20260901_1';
    DELETE FROM usage_ledger WHERE session_id = '20260901_1';";
const LOST_REPLY: &str =
    "the replies of some calls, which count twice if a fork or an export has them";

fn fixture(scenario: &str) -> PathBuf {
    Path::new("../../fixtures/goose").join(scenario)
}

fn home(scenario: &str) -> PathBuf {
    fixture(scenario).join("home/.local/share/goose")
}

/// A home with the database of `scenario`, after the SQL in `changes`.
fn build(scenario: &str, changes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(DATABASE);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let sql = fs::read_to_string(fixture(scenario).join("goose.sql")).unwrap();
    let sql = format!("PRAGMA synchronous = OFF; {sql} {changes}");
    Connection::open(path).unwrap().execute_batch(&sql).unwrap();
    folder
}

fn read(scenario: &str, changes: &str) -> Reading {
    let mut wants = Wants::default();
    wants.retractions = true;
    Reading::of::<Goose>(build(scenario, changes).path(), wants)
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
        conformance::check::<Goose>(home(scenario));
        conformance::check_damaged::<Goose>(home(scenario));
    }
}

/// To remake one: delete it, then run `sqlite3 home/.local/share/goose/sessions/sessions.db <goose.sql`.
#[test]
fn every_fixture_database_reads_as_its_sql_does() {
    let records = |home: &Path| {
        let mut wants = Wants::default();
        wants.content = true;
        wants.details = true;
        let reading = Reading::of::<Goose>(home, wants);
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
    assert_eq!(Goose::identify(&copy).len(), 2);
    let foreign = folder.path().join("foreign.db");
    let sql = "CREATE TABLE sessions (id); CREATE TABLE messages (session_id, role, content)";
    Connection::open(&foreign).unwrap().execute_batch(sql).unwrap();
    assert_eq!(Goose::identify(&foreign), []);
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
    assert_eq!(codes, [Some(3), Some(1), None, None]);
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
    let nested = (Some("20260901_2".into()), Some("call_2".into()));
    assert_eq!(links, [(None, None), (None, Some("call_1".into())), nested]);
}

#[test]
fn a_split_reply_is_one_call_with_one_thought() {
    let reading = read("basic", "");
    let (mut thoughts, mut calls) = (0, Vec::new());
    for seen in reading.counted() {
        match seen.event.body {
            Body::Thinking(_) => thoughts += 1,
            Body::ToolCall(call) => calls.push((call.response_id.unwrap(), call.mcp_server)),
            _ => {}
        }
    }
    assert_eq!((figures(&reading), thoughts), ([1, 3, 3, 60], 1));
    let first = ("reply_1".into(), None);
    assert_eq!(calls, [first.clone(), first, ("reply_2".into(), Some("tracker".into()))]);
}

#[test]
fn a_fork_keeps_the_calls_of_its_deleted_original() {
    let reading = read("fork", DELETE_FIRST);
    assert_eq!((figures(&reading), problems(&reading)), ([2, 3, 1, 60], vec![]));
}

#[test]
fn calls_whose_messages_are_cleared_still_count() {
    let reading = read("basic", "DELETE FROM messages");
    assert_eq!(figures(&reading), [0, 3, 0, 60]);
    assert_eq!(problems(&reading), [LOST_REPLY; 3]);
}

#[test]
fn a_row_that_was_read_before_its_reply_is_retracted() {
    let early = read("basic", "DELETE FROM messages WHERE message_id = 'reply_3'");
    let alone = early.events().pop().unwrap().event;
    assert!(matches!(alone.body, Body::ModelResponse(_)));
    assert!(read("basic", "").retractions().iter().any(|it| it.key == alone.key));
}

#[test]
fn a_summary_whose_call_is_gone_is_a_gap() {
    let forget = "DELETE FROM usage_ledger WHERE is_compaction;
        UPDATE sessions SET accumulated_input_tokens = 2500, accumulated_output_tokens = 40,
          accumulated_cache_read_tokens = 2000, accumulated_cache_write_tokens = 100";
    assert_eq!(problems(&read("compaction", forget)), ["the call that wrote a summary"]);
}

#[test]
fn tokens_from_before_the_ledger_count_once_and_their_calls_are_missed() {
    let strip = "UPDATE messages SET metadata_json = json_remove(metadata_json, '$.usage');";
    let carry = "UPDATE usage_ledger SET cost_source = 'carried_forward' WHERE id < 3";
    for (change, calls) in [("DROP TABLE usage_ledger", 0), (carry, 1)] {
        let reading = read("basic", &format!("{strip} {change}"));
        assert_eq!(figures(&reading), [1, calls, 3, 60]);
        let mut wanted = vec![LOST_REPLY; calls as usize];
        wanted.push("the number of model calls behind a session's total");
        assert_eq!(problems(&reading), wanted);
    }
}

#[test]
fn sessions_of_two_machines_that_share_an_id_stay_apart() {
    let id = |changes| read("basic", changes).sources().next().unwrap().session_id.clone().unwrap();
    assert_eq!(id(""), "20260901_1-093000");
    assert_eq!(id("UPDATE sessions SET created_at = '2026-09-01 08:00:05'"), "20260901_1-080005");
}

#[test]
fn a_command_and_a_scheduled_prompt_are_not_human() {
    let command = r#"UPDATE messages SET content_json = '[{"type":"text","text":"/compact"}]'
        WHERE message_id = 'msg_2'"#;
    for change in [command, "UPDATE sessions SET session_type = 'scheduled'"] {
        assert_eq!(figures(&read("compaction", change))[0], 1, "{change}");
    }
}

#[test]
fn what_has_changed_in_the_format_is_named() {
    for (change, name) in [
        ("ALTER TABLE usage_ledger RENAME output_tokens TO out", "usage_ledger.output_tokens"),
        ("ALTER TABLE usage_ledger RENAME session_id TO chat", "usage_ledger.session_id"),
        (r#"UPDATE messages SET content_json = '[{"type":"hologram"}]'"#, "hologram"),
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

    /// The sizes are few, so that different calls often have the same counts.
    #[test]
    fn each_call_counts_once_whichever_replies_are_left_or_copied(
        calls in prop::collection::vec((1..4_u64, any::<bool>(), any::<bool>()), 1..10),
    ) {
        let mut sql = "DELETE FROM messages; DELETE FROM usage_ledger;
            UPDATE sessions SET accumulated_input_tokens = 0, accumulated_output_tokens = 0;".to_owned();
        for (number, &(output, has_reply, is_copied)) in calls.iter().enumerate() {
            let time = 1_788_255_010 + number;
            sql += &format!(
                "INSERT INTO usage_ledger (session_id, created_timestamp, input_tokens, output_tokens)
                 VALUES ('20260901_1', {time}, 100, {output});"
            );
            let copies = if has_reply { 1 + usize::from(is_copied) } else { 0 };
            for session in 1..=copies {
                sql += &format!(
                    r#"INSERT INTO messages VALUES (NULL, 'reply', '20260901_{session}', 'assistant',
                       '[]', {time}, '{{"usage":{{"inputTokens":100,"outputTokens":{output}}}}}');"#
                );
            }
        }
        let output = calls.iter().map(|&(output, ..)| output).sum();
        prop_assert_eq!(figures(&read("fork", &sql)), [0, calls.len() as u64, 0, output]);
    }
}
