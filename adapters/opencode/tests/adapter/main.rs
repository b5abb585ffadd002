//! The OpenCode adapter, on its fixtures and on databases made from them.

mod changed;
mod copies;
mod cost;
mod events;
mod live;
mod releases;
mod sample;
mod upgrade;
mod v2;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use harnesslens_adapter_api::{Adapter, Source, conformance};
use harnesslens_opencode::OpenCode;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::sample::{Totals, build, fixture, home, read, scenarios};

/// Opens a copy, because an ordinary connection leaves files beside the database.
fn with_copy<T>(database: &Path, look: impl FnOnce(&Connection) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(database, folder.path().join("copy.db")).unwrap();
    look(&Connection::open(folder.path().join("copy.db")).unwrap())
}

fn count_records(source: &Source, file: &Path) -> Option<u64> {
    if file.extension()? == "json" {
        return Some(1);
    }
    let count = |db: &Connection| {
        // No fixture has subagents in the tables of both versions.
        let has = |table| db.table_exists(None, table).unwrap();
        let sessions = if has("session_v2") { "session_v2" } else { "session" };
        let mut rows = 0;
        for table in ["session", "message", "part", "session_v2", "session_message", "session_part"]
        {
            let id = if matches!(table, "session" | "session_v2") { "id" } else { "session_id" };
            let sql = format!(
                "WITH RECURSIVE tree(id) AS (
                   SELECT ? UNION SELECT s.id FROM {sessions} s, tree WHERE parent_id = tree.id)
                 SELECT count(*) FROM {table} WHERE {id} IN tree"
            );
            if has(table) {
                rows +=
                    db.query_row(&sql, [&source.session_id], |row| row.get::<_, u32>(0)).unwrap();
            }
        }
        rows
    };
    Some(with_copy(file, count).into())
}

#[test]
fn every_fixture_conforms() {
    for scenario in scenarios() {
        conformance::check_counting::<OpenCode>(home(&scenario), count_records);
        conformance::check_damaged::<OpenCode>(home(&scenario));
    }
}

#[test]
fn every_fixture_adds_up_to_its_truth() {
    for scenario in scenarios() {
        let truth = fs::read(fixture(&scenario).join("truth.json")).unwrap();
        let truth: Totals = serde_json::from_slice(&truth).unwrap();
        assert_eq!(Totals::from_reading(&read(&home(&scenario))), truth, "{scenario}");
    }
}

/// To remake one: delete it, then run `sqlite3 home/.local/share/opencode/opencode.db <opencode.sql`.
#[test]
fn every_fixture_database_is_what_its_sql_makes() {
    fn dump(db: &Connection) -> BTreeMap<String, Vec<Vec<Value>>> {
        let select = |sql: &str| -> Vec<Vec<Value>> {
            let columns =
                |row: &rusqlite::Row<'_>| Ok((0..).map_while(|n| row.get(n).ok()).collect());
            db.prepare(sql).unwrap().query_map([], columns).unwrap().map(Result::unwrap).collect()
        };
        let tables = select("SELECT name, sql FROM sqlite_schema WHERE type = 'table'");
        let tables = tables.into_iter().map(|table| match &table[..] {
            [Value::Text(name), Value::Text(sql)] => {
                (sql.clone(), select(&format!("SELECT * FROM {name}")))
            }
            other => panic!("{other:?}"),
        });
        tables.collect()
    }
    for scenario in scenarios() {
        let made = build(&scenario, "");
        let [made, committed] =
            [made.path(), &home(&scenario)].map(|home| with_copy(&home.join("opencode.db"), dump));
        assert_eq!(made, committed, "{scenario}");
    }
}

#[test]
fn a_database_is_identified_by_its_tables_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let renamed =
        folder.path().join(if cfg!(windows) { "50% of a #1.jsonl" } else { "50% of a? #1.jsonl" });
    fs::copy(home("fork").join("opencode.db"), &renamed).unwrap();
    let sessions: Vec<_> =
        OpenCode::identify(&renamed).into_iter().flat_map(|s| s.session_id).collect();
    assert_eq!(sessions, ["ses_fork", "ses_original"]);
    fs::copy(home("v2-running").join("opencode.db"), &renamed).unwrap();
    assert_eq!(OpenCode::identify(&renamed).len(), 2);

    let foreign = folder.path().join("opencode.db");
    Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE message (data)").unwrap();
    assert_eq!(OpenCode::identify(&foreign), []);
    assert_eq!(OpenCode::identify(&fixture("fork").join("truth.json")), []);
}

#[test]
fn any_json_file_of_a_session_brings_the_whole_session() {
    for (file, session) in [
        ("storage/session/shop/ses_kid.json", "ses_left"),
        ("storage/message/ses_left/msg_left_1.json", "ses_left"),
        (
            "project/home-dev-shop/storage/session/part/ses_oldest/msg_oldest_1/prt_oldest_1_01.json",
            "ses_oldest",
        ),
    ] {
        let sources = OpenCode::identify(&home("json-files").join(file));
        assert_eq!(sources.into_iter().flat_map(|s| s.session_id).collect::<Vec<_>>(), [session]);
    }
}

#[test]
fn every_release_channel_has_its_database_read() {
    let folder = build("basic", "");
    fs::copy(home("failures").join("opencode.db"), folder.path().join("opencode-beta.db")).unwrap();
    assert_eq!(Totals::from_reading(&read(folder.path())).model_calls, 3 + 2);
    assert_eq!(Totals::from_reading(&read(&folder.path().join("opencode-beta.db"))).model_calls, 2);
}
