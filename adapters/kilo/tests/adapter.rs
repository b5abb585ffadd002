//! The Kilo Code adapter, on its fixtures and on databases made from them.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Adapter, Amount, Wants};
use harnesslens_adapter_sqlite::{Row, snapshot};
use harnesslens_kilo::Kilo;
use harnesslens_opencode::OpenCode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

const DATABASE: &str = "kilo.db";
const TABLES: [&str; 4] = ["project", "session", "message", "part"];

fn fixture(scenario: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/kilo").join(scenario)
}

fn scenarios() -> impl Iterator<Item = String> {
    fs::read_dir(fixture(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

fn home(scenario: &str) -> PathBuf {
    fixture(scenario).join("home/.local/share/kilo")
}

/// A home with the database of `scenario`, after `changes`.
fn build(scenario: &str, changes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(DATABASE);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let sql = fs::read_to_string(fixture(scenario).join("kilo.sql")).unwrap();
    let db = Connection::open(path).unwrap();
    db.execute_batch(&format!("PRAGMA synchronous = OFF; {sql} {changes}")).unwrap();
    folder
}

fn read(home: &Path) -> Reading {
    Reading::of::<Kilo>(home, Wants::everything())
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
        conformance::check::<Kilo>(home(&scenario));
        conformance::check_damaged::<Kilo>(home(&scenario));
        let truth = fs::read(fixture(&scenario).join("truth.json")).unwrap();
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let tokens: u64 =
            truth["usage"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        let expected =
            json!([truth["human_prompts"], truth["model_calls"], truth["tool_calls"], tokens]);
        assert_eq!(json!(totals(&read(&home(&scenario)))), expected, "{scenario}");
    }
}

/// To remake one, delete it and pass `kilo.sql` to `sqlite3`.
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

#[test]
fn just_one_adapter_claims_a_database_whatever_its_name() {
    let claims = |changes| {
        let home = build("basic", changes);
        let renamed = home.path().join("opencode.db");
        fs::rename(home.path().join(DATABASE), &renamed).unwrap();
        (Kilo::identify(&renamed).len(), OpenCode::identify(&renamed).len())
    };
    assert_eq!(claims("DROP TABLE kilo_board"), (1, 0));
    assert_eq!(claims("UPDATE session SET version = 'local'"), (1, 0));
    assert_eq!(claims("DROP TABLE kilo_board; UPDATE session SET version = '1.19.5'"), (0, 1));
}

#[test]
fn a_channel_database_is_read_under_the_name_that_opencode_gave_it() {
    let home = build("basic", "");
    fs::rename(home.path().join(DATABASE), home.path().join("opencode-rc.db")).unwrap();
    assert_eq!(totals(&read(home.path())), [1, 3, 2, 3390]);
}

#[test]
fn a_call_costs_what_its_step_did_without_its_subagent() {
    let reading = read(&home("subagents"));
    let costs: Vec<_> = counted!(reading, ModelResponse).map(|call| call.recorded_usd).collect();
    assert_eq!(costs, [Amount::positive(0.01); 4]);
}

#[test]
fn a_routed_call_has_the_model_that_served_it() {
    let reading = read(&home("basic"));
    let models: Vec<_> = counted!(reading, ModelResponse).flat_map(|call| call.model).collect();
    assert_eq!(models, ["coder-1", "coder-1", "coder-2"]);
}

#[test]
fn a_copied_subagent_counts_only_once_its_original_is_gone() {
    assert_eq!(subagents(&read(&home("fork"))), ["ses_child by call_task"]);
    let reading = read_changed("fork", &(delete("original") + &delete("child")));
    assert_eq!(subagents(&reading), ["ses_copy by call_task"]);
    assert_eq!(totals(&reading), [2, 5, 2, 5650]);
}

#[test]
fn the_first_releases_are_not_taken_for_those_of_opencode() {
    let changes = r#"UPDATE session SET version = '1.0.9';
        UPDATE message SET data = replace(data, '"total":1130,"input":100', '"input":2000')"#;
    let reading = read_changed("basic", changes);
    let usage = counted!(reading, ModelResponse).next().unwrap().usage;
    assert_eq!((usage.input, usage.output), (Some(2000), Some(20)));
}

fn delete(session: &str) -> String {
    format!(
        "DELETE FROM session WHERE id = 'ses_{session}';
         DELETE FROM message WHERE session_id = 'ses_{session}';
         DELETE FROM part WHERE session_id = 'ses_{session}';"
    )
}

/// SQL that copies the session `from` under new ids, as one that was made `delay` milliseconds later.
fn copy(from: &str, to: &str, parent: &str, delay: usize) -> String {
    format!(
        "INSERT INTO session SELECT 'ses_{to}', project_id, {parent}, directory, title, version, agent,
           time_created + {delay} FROM session WHERE id = 'ses_{from}';
         INSERT INTO message SELECT id || '{to}', 'ses_{to}', time_created, data
           FROM message WHERE session_id = 'ses_{from}';
         INSERT INTO part SELECT id || '{to}', message_id || '{to}', 'ses_{to}', data
           FROM part WHERE session_id = 'ses_{from}';"
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Twins are subagents that agree in their title, their times and their call ids.
    #[test]
    fn twins_count_apart_and_their_copies_once(twins in 1..4_u64, kept in any::<[bool; 3]>()) {
        let mut sql = String::new();
        for fork in (0..3).filter(|&fork| kept[fork]) {
            let delay = 100_000 * fork;
            sql += &copy("parent", &format!("f{fork}"), "NULL", delay);
            for twin in 0..twins {
                sql += &copy("child", &format!("f{fork}t{twin}"), &format!("'ses_f{fork}'"), delay);
            }
        }
        let reading = read_changed("subagents", &(sql + &delete("parent") + &delete("child")));
        let calls = 2 + 2 * twins;
        let expected = if kept.contains(&true) { [1, calls, 1 + twins, 1130 * calls] } else { [0; 4] };
        prop_assert_eq!(totals(&reading), expected);
    }
}
