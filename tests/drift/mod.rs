//! Tests of drift.

mod accept;
mod audit;
mod baseline;
mod limits;
mod meaning;
mod mutant;
mod mutation;
mod renames;
mod repair;
mod scan;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use self::mutant::JSON_COLUMNS;
use crate::program::{copy_of, files_in, fixture, harnesslens, is_database};

/// A copy of a scenario's home, with each text replaced wherever it stands.
#[track_caller]
pub fn edited(scenario: &str, edits: &[(&str, &str)]) -> TempDir {
    let home = copy_of(&fixture(scenario));
    for (old, new) in edits {
        let changed = files_in(home.path()).iter().filter(|file| replace(file, old, new)).count();
        assert!(changed > 0, "{scenario} has no {old}");
    }
    home
}

fn replace(file: &Path, old: &str, new: &str) -> bool {
    if is_database(file) {
        let db = rusqlite::Connection::open(file).unwrap();
        let releases = [("session", "version"), ("schema_meta", "app_version")];
        let mut changed = 0;
        for (table, it) in JSON_COLUMNS.into_iter().chain(releases) {
            if db.column_exists(None, table, it).unwrap() {
                let sql = format!(
                    "UPDATE {table} SET {it} = replace({it}, ?1, ?2) WHERE instr({it}, ?1)"
                );
                changed += db.execute(&sql, [old, new]).unwrap();
            }
        }
        return changed > 0;
    }
    let Ok(text) = fs::read_to_string(file) else { return false };
    fs::write(file, text.replace(old, new)).unwrap();
    text.contains(old)
}

/// Where the user of `home` keeps the file `name`.
fn settings(home: impl AsRef<Path>, name: &str) -> PathBuf {
    let folder = if cfg!(windows) { r"AppData\Roaming" } else { ".config" };
    home.as_ref().join(folder).join("harnesslens").join(name)
}

/// The totals that `stats` gives for `home`.
#[track_caller]
fn totals(home: impl AsRef<Path>) -> Value {
    harnesslens("stats --json").home(home).json()["totals"].take()
}

/// Each finding of a scan, as `severity: message`.
fn findings(scan: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{}: {}", it["severity"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    scan["findings"].as_array().unwrap().iter().map(line).collect()
}
