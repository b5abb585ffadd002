//! The OpenClaw adapter, on its fixtures and on databases made from them.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Wants};
use harnesslens_adapter_sqlite::{Row, snapshot};
use harnesslens_openclaw::OpenClaw;
use harnesslens_pi::Pi;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

const DATABASE: &str = "agents/main/agent/openclaw-agent.sqlite";
const TABLES: [&str; 3] = ["session_nodes", "session_windows", "transcript_events"];

fn fixture(scenario: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/openclaw").join(scenario)
}

fn scenarios() -> impl Iterator<Item = String> {
    fs::read_dir(fixture(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

fn home(scenario: &str) -> PathBuf {
    fixture(scenario).join("home/.openclaw")
}

/// A home with the database of `scenario`, after `changes`.
fn build(scenario: &str, changes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(DATABASE);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let sql = fs::read_to_string(fixture(scenario).join("openclaw.sql")).unwrap();
    let db = Connection::open(path).unwrap();
    db.execute_batch(&format!("PRAGMA synchronous = OFF; {sql} {changes}")).unwrap();
    folder
}

fn read(home: &Path) -> Reading {
    Reading::of::<OpenClaw>(home, Wants::everything())
}

fn read_changed(scenario: &str, changes: &str) -> Reading {
    read(build(scenario, changes).path())
}

/// The bodies of one kind among the events that count.
macro_rules! counted {
    ($reading:expr, $kind:ident) => {
        $reading.counted().into_iter().filter_map(|seen| match seen.event.body {
            Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}

/// Human prompts, model calls, tool calls and tokens.
fn totals(reading: &Reading) -> [u64; 4] {
    [
        reading.counted().iter().filter(|seen| seen.event.body.is_human_prompt()).count() as u64,
        counted!(reading, ModelResponse).count() as u64,
        counted!(reading, ToolCall).count() as u64,
        counted!(reading, ModelResponse).filter_map(|call| call.usage.total()).sum(),
    ]
}

/// Each subagent that counts, with the call that started it.
fn subagents(reading: &Reading) -> Vec<String> {
    let links = reading.counted().into_iter().filter_map(|seen| {
        let Body::SessionMeta(meta) = seen.event.body else { return None };
        Some(format!("{} by {}", seen.scope?.agent_id?, meta.parent_call_id?))
    });
    links.collect()
}

#[test]
fn every_fixture_conforms_and_adds_up_to_its_truth() {
    for scenario in scenarios() {
        conformance::check::<OpenClaw>(home(&scenario));
        conformance::check_damaged::<OpenClaw>(home(&scenario));
        let truth = fs::read(fixture(&scenario).join("truth.json")).unwrap();
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let tokens: u64 =
            truth["usage"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        let expected =
            json!([truth["human_prompts"], truth["model_calls"], truth["tool_calls"], tokens]);
        assert_eq!(json!(totals(&read(&home(&scenario)))), expected, "{scenario}");
    }
}

/// To remake one, delete it and pass `openclaw.sql` to `sqlite3`.
#[test]
fn every_fixture_database_is_what_its_sql_makes() {
    let dump = |home: &Path| {
        let rows = snapshot(&home.join(DATABASE), &TABLES, |db| {
            let mut rows = Vec::new();
            for table in TABLES {
                let mut query = db.prepare(&format!("SELECT * FROM {table}"))?;
                rows.extend(query.query_map([], |row| Ok(Row::whole(row, &[]).json))?.flatten());
            }
            Ok(rows)
        });
        rows.unwrap()
    };
    for scenario in scenarios() {
        assert_eq!(dump(build(&scenario, "").path()), dump(&home(&scenario)), "{scenario}");
    }
}

fn problems(reading: &Reading) -> Vec<Code> {
    let mut codes: Vec<_> = reading.problems().iter().map(|problem| problem.code).collect();
    codes.dedup();
    codes
}

fn replace(old: &str, new: &str) -> String {
    format!("UPDATE transcript_events SET event_json = replace(event_json, '{old}', '{new}');")
}

#[test]
fn failures_have_their_codes_with_or_without_the_error_flag() {
    for changes in ["", &replace(r#""isError":true"#, r#""isError":false"#)] {
        let reading = read_changed("failures", changes);
        let results: Vec<_> = counted!(reading, ToolResult)
            .map(|it| (it.status, it.exit_code, it.status_code))
            .collect();
        let failed = |exit_code, status_code| (Status::Failed, exit_code, status_code);
        assert_eq!(
            results,
            [
                failed(Some(3), None),
                failed(None, None),
                failed(None, None),
                failed(None, Some(404))
            ]
        );
    }
}

#[test]
fn a_command_in_the_background_has_no_status_yet() {
    let reading = read_changed("basic", &replace(r#""completed","exitCode":0"#, r#""running""#));
    assert_eq!(counted!(reading, ToolResult).next_back().unwrap().status, Status::Unobserved);
}

#[test]
fn reasoning_and_mcp_servers_are_named() {
    let reading = read(&home("gateway"));
    assert_eq!(counted!(reading, ModelResponse).next().unwrap().usage.reasoning, Some(10));
    assert_eq!(counted!(reading, ToolCall).next().unwrap().mcp_server.as_deref(), Some("stock"));
}

#[test]
fn a_subagent_is_linked_to_its_call_and_the_loss_of_either_side_is_reported() {
    let whole = read(&home("subagents"));
    assert_eq!((subagents(&whole), problems(&whole)), (vec!["child by call_spawn".into()], vec![]));
    for (gone, prompts) in [("parent", 0), ("child", 1)] {
        let reading = read_changed(
            "subagents",
            &format!("DELETE FROM transcript_events WHERE session_id = '{gone}'"),
        );
        assert_eq!(
            (totals(&reading), problems(&reading)),
            ([prompts, 2, 1, 2260], vec![Code::NotRecorded])
        );
    }
}

#[test]
fn a_subagent_that_only_its_task_reveals_has_no_human_prompt() {
    let unlinked = "UPDATE session_windows SET spawned_by = NULL;".to_owned();
    let dated = replace("[Subagent", "[Thu 2026-09-10 09:00 UTC] [Subagent");
    let reading = read_changed("subagents", &(unlinked + &dated));
    assert_eq!((totals(&reading)[0], problems(&reading)), (1, vec![Code::NotRecorded]));
}

#[test]
fn a_fork_shares_a_lineage_with_its_original_and_counts_its_copies_once_that_is_gone() {
    let reading = read(&home("fork"));
    let [original, fork] = reading.sources().collect::<Vec<_>>()[..] else { panic!("two sources") };
    assert_eq!(fork.session_id.as_deref(), Some("fork"));
    assert!(fork.lineage.iter().any(|key| original.lineage.contains(key)));
    let alone = read_changed("fork", "DELETE FROM transcript_events WHERE session_id = 'original'");
    assert_eq!(totals(&alone), [2, 3, 1, 3390]);
}

#[test]
fn what_is_lost_or_left_unread_is_reported() {
    let huge = zstd::bulk::compress(&vec![b' '; 5 << 20], 1).unwrap();
    let huge: String = huge.iter().map(|byte| format!("{byte:02x}")).collect();
    let compressed =
        |hex| format!("UPDATE transcript_events SET event_zstd = x'{hex}' WHERE seq = 8");
    let archived = |table| format!("INSERT INTO session_transcript_{table} VALUES ('a', 'a.zst')");
    for (changes, code, calls) in [
        (compressed("00"), Code::MissingField, 2),
        (compressed(&huge), Code::MissingField, 2),
        ("ALTER TABLE transcript_events RENAME event_zstd TO packed".into(), Code::MissingField, 2),
        ("DROP TABLE session_windows".into(), Code::MissingField, 3),
        (archived("archives"), Code::NotRecorded, 3),
        (archived("cold_archives"), Code::NotRecorded, 3),
        (replace("cacheRead", "cacheHit"), Code::RenamedField, 3),
        (replace("model_change", "model_swap"), Code::UnknownType, 3),
    ] {
        let reading = read_changed("basic", &changes);
        assert_eq!((problems(&reading), totals(&reading)[1]), (vec![code], calls), "{changes}");
    }
}

#[test]
fn a_file_is_claimed_by_its_marks_or_its_place_and_otherwise_left_to_pi() {
    let folder = tempfile::tempdir().unwrap();
    let claims = |file: &Path| (OpenClaw::identify(file).len(), Pi::identify(file).len());
    let moved = folder.path().join("moved");
    fs::copy(home("basic").join(DATABASE), &moved).unwrap();
    assert_eq!(claims(&moved), (1, 0));

    let file = home("files").join("agents/main/sessions/left.jsonl");
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&moved, &text).unwrap();
    assert_eq!(claims(&moved), (1, 0));
    fs::write(&moved, text.replace("__openclaw", "notes")).unwrap();
    assert_eq!(claims(&moved), (0, 1));

    let sessions = folder.path().join("agents/main/sessions");
    fs::create_dir_all(&sessions).unwrap();
    fs::rename(&moved, sessions.join("left.jsonl")).unwrap();
    assert_eq!(claims(&sessions.join("left.jsonl")), (1, 0));
}

/// A prompt, a reply and a result. Every turn has the same call id, and no reply has an id.
fn turn(time: usize) -> [Value; 3] {
    let call = json!({"type": "toolCall", "id": "call_0", "name": "read", "arguments": {}});
    let usage = json!({"input": 100, "output": 10, "cacheRead": 0, "cacheWrite": 0});
    [
        json!({"role": "user", "timestamp": time, "content": "again"}),
        json!({"role": "assistant", "timestamp": time, "content": [call], "usage": usage}),
        json!({"role": "toolResult", "timestamp": time, "toolCallId": "call_0", "content": []}),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each step adds a turn, and then appends some of the latest messages again.
    #[test]
    fn every_turn_counts_once_whatever_is_rewritten(rewrites in prop::collection::vec(0..9_usize, 1..6)) {
        let mut branch = Vec::new();
        let mut written = Vec::new();
        for (step, rewritten) in rewrites.iter().enumerate() {
            let turn = turn(1_789_030_800_000 + step);
            branch.extend(turn.clone());
            written.extend(turn);
            written.extend_from_slice(&branch[branch.len().saturating_sub(*rewritten)..]);
        }
        let mut file = String::new();
        for (id, message) in written.iter().enumerate() {
            let entry = json!({"type": "message", "id": id.to_string(), "message": message});
            file += &format!("{entry}\n");
        }
        let files = [("agents/main/sessions/a.jsonl", file)];
        let reading = Reading::of_files::<OpenClaw>(files, Wants::everything());
        let turns = rewrites.len() as u64;
        prop_assert_eq!(totals(&reading), [turns, turns, turns, 110 * turns]);
        let asked: Vec<_> = counted!(reading, ToolCall).map(|call| call.call_id).collect();
        let answered: Vec<_> = counted!(reading, ToolResult).map(|result| result.call_id).collect();
        prop_assert_eq!(asked, answered);
    }
}
