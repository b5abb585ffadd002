//! An output folder, read as an engine would read it: every `*.parquet` file, with no merging.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Run, copy_of, files_in, harnesslens, scratch, write};

pub const LANES: [&str; 4] = ["input", "output", "cache_read", "cache_creation"];

/// The figures that must not depend on how a folder came to be filled.
pub type Totals = BTreeMap<&'static str, u64>;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(scratch())
    }

    pub fn copy_of(folder: &Path) -> Self {
        Self(copy_of(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn export(&self, home: &(impl AsRef<Path> + ?Sized)) -> Run {
        harnesslens("export --json --output").arg(self.path()).home(home)
    }

    /// Exports, and returns the numbers of rows that were added, updated and kept.
    #[track_caller]
    pub fn add(&self, home: impl AsRef<Path>) -> [u64; 3] {
        let result = self.export(&home).json();
        ["added", "updated", "kept"].map(|key| result["totals"][key].as_u64().unwrap())
    }

    pub fn parquet_files(&self) -> Vec<PathBuf> {
        let mut files = files_in(self.path());
        files.retain(|file| file.extension().is_some_and(|extension| extension == "parquet"));
        files
    }

    /// Every file but the lock, with its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = files_in(self.path()).into_iter();
        let files = files.filter(|file| !file.ends_with(".harnesslens.lock"));
        files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
    }

    /// The rows, without their nulls and with the columns of their path. No id may be in two.
    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        let mut rows = Vec::new();
        for file in self.parquet_files() {
            let parts = file.iter().filter_map(|part| part.to_str()?.split_once('='));
            let partition: Vec<_> = parts.map(|(key, value)| (key, json!(value))).collect();
            let reader = SerializedFileReader::new(File::open(&file).unwrap()).unwrap();
            for row in reader.get_row_iter(None).unwrap().map(Result::unwrap) {
                let cells = row.get_column_iter();
                let cells = cells.filter_map(|(name, field)| Some((&**name, value(field)?)));
                rows.push(cells.chain(partition.clone()).collect::<Value>());
            }
        }
        assert_eq!(ids(&rows).len(), rows.len(), "an id is in the folder twice");
        rows
    }

    #[track_caller]
    pub fn totals(&self) -> Totals {
        let rows = self.rows();
        let count = |key: &str, value: &str| rows.iter().filter(|row| row[key] == value).count();
        let failed = |row: &&Value| row["kind"] == "tool_result" && row["status"] == "failed";
        let counts = [
            ("human_prompts", count("origin", "human")),
            ("model_calls", count("kind", "model_response")),
            ("tool_calls", count("kind", "tool_call")),
            ("failed_tool_calls", rows.iter().filter(failed).count()),
            ("compactions", count("kind", "compaction")),
        ];
        let sum = |lane| rows.iter().filter_map(|row| row[format!("{lane}_tokens")].as_u64()).sum();
        let counts = counts.into_iter().map(|(name, count)| (name, count as u64));
        counts.chain(LANES.map(|lane| (lane, sum(lane)))).collect()
    }
}

fn value(field: &Field) -> Option<Value> {
    Some(match field {
        Field::Null => return None,
        Field::Bool(flag) => json!(flag),
        Field::Long(number) | Field::TimestampMillis(number) => json!(number),
        Field::Double(number) => json!(number),
        Field::Str(text) => json!(text),
        other => json!(other.to_string()),
    })
}

pub fn ids(rows: &[Value]) -> BTreeSet<String> {
    rows.iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
}

/// What `stats` says of a home.
pub fn stats(home: impl AsRef<Path>) -> Totals {
    let totals = &harnesslens("stats --json").home(&home).json()["totals"];
    let counts = ["human_prompts", "model_calls", "tool_calls", "failed_tool_calls", "compactions"];
    let counts = counts.map(|name| (name, &totals[name])).into_iter();
    let figures = counts.chain(LANES.map(|lane| (lane, &totals["usage"][lane])));
    figures.map(|(name, figure)| (name, figure.as_u64().unwrap_or(0))).collect()
}

/// A home with one Claude Code session, whose replies are each a number, a month and an output.
pub fn home_with(session: &str, replies: impl IntoIterator<Item = (u32, u8, u64)>) -> TempDir {
    let line = |(number, month, output): (u32, u8, u64)| {
        let usage = json!({"input_tokens": 1, "output_tokens": output,
            "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0});
        let mut line = json!({"type": "assistant", "sessionId": session, "cwd": "/home/dev/shop",
            "uuid": format!("line-{number}"), "parentUuid": null, "version": "2.1.0",
            "message": {"id": format!("msg_{number}"), "role": "assistant", "model": "m",
                "stop_reason": "end_turn",
                "content": [{"type": "text", "text": "SECRET_ANSWER"}], "usage": usage}});
        if month > 0 {
            line["timestamp"] = format!("2026-{month:02}-10T09:00:00Z").into();
        }
        format!("{line}\n")
    };
    let home = scratch();
    let path = home.path().join(format!(".claude/projects/-home-dev-shop/{session}.jsonl"));
    write(&path, replies.into_iter().map(line).collect::<String>());
    home
}
