//! A row is its event, as `events` prints it.

use std::collections::BTreeMap;
use std::fs::File;

use harnesslens_adapter_api::Timestamp;
use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Map, Value};

use super::folder::Folder;
use crate::program::{fixture, harnesslens, scenarios};

/// An event under the names and types of the columns.
fn flattened(event: &Value) -> Value {
    let mut row = Map::new();
    for (key, value) in event.as_object().unwrap() {
        let members = value.as_object().into_iter().flatten();
        match &**key {
            "schema" | "replayed" | "partial" => {}
            "usage" => row.extend(members.map(|(lane, n)| (format!("{lane}_tokens"), n.clone()))),
            "source" => row.extend(members.map(|(key, at)| (format!("source_{key}"), at.clone()))),
            "timestamp" => {
                let time = value.as_str();
                row.insert("month".into(), time.map_or("undated", |time| &time[..7]).into());
                let millis = time.and_then(Timestamp::parse).map(Timestamp::millis);
                row.insert(key.clone(), millis.into());
            }
            "span_start" | "span_end" => {
                let millis = value.as_str().and_then(Timestamp::parse).map(Timestamp::millis);
                row.insert(key.clone(), millis.into());
            }
            "details" | "workspaces" | "other_paths" => {
                row.insert(key.clone(), value.to_string().into());
            }
            _ => drop(row.insert(key.clone(), value.clone())),
        }
    }
    row.retain(|_, value| !value.is_null());
    row.into()
}

#[test]
fn every_key_of_every_event_is_in_its_row() {
    let flags = ["--include-content", "--include-details", "--max-text", "12"];
    let by_id = |row: Value| (row["id"].to_string(), row);
    for scenario in scenarios() {
        let folder = Folder::new();
        folder.export(&scenario.home).args(flags).exits(0);
        let events = harnesslens("events").args(flags).home(&scenario.home).rows();
        let events: BTreeMap<_, _> = events.iter().map(flattened).map(by_id).collect();
        let mut rows: BTreeMap<_, _> = folder.rows().into_iter().map(by_id).collect();
        // An export has this on every row of a session, and `events` on the last.
        for row in rows.values_mut() {
            assert!(row.as_object_mut().unwrap().shift_remove("partial").is_some());
        }
        assert_eq!(rows, events, "{}", scenario.name);
    }
}

#[test]
fn there_is_no_content_unless_it_is_asked_for() {
    let (folder, home) = (Folder::new(), fixture("claude-code/basic"));
    let has_content = || Value::from(folder.rows()).to_string().contains("SECRET");
    folder.add(&home);
    assert!(!has_content());
    folder.export(&home).arg("--include-user-text").exits(0);
    assert!(has_content());
}

#[test]
fn a_file_is_zstd_and_names_its_version() {
    let folder = Folder::new();
    folder.add(fixture("codex/basic"));
    let file = File::open(folder.path().join("harness=codex/month=2026-09/events.parquet"));
    let reader = SerializedFileReader::new(file.unwrap()).unwrap();
    let version = &reader.metadata().file_metadata().key_value_metadata().unwrap()[0];
    assert_eq!(
        (&*version.key, version.value.as_deref()),
        ("harnesslens.format_version", Some("1"))
    );
    for column in reader.metadata().row_group(0).columns() {
        assert!(matches!(column.compression(), Compression::ZSTD(_)));
    }
}
