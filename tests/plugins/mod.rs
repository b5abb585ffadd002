//! Drop-ins: where they are found, what their faults cost, and how they are managed.

mod builds;
mod check;
mod compatibility;
mod containment;
mod install;
#[cfg(unix)]
mod progress;
mod refusal;
mod search;

use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Run, harnesslens, library, place_library, scratch, write};

/// The user's folder of adapters, below the home.
const USER_FOLDER: &str = if cfg!(windows) {
    r"AppData\Local\harnesslens\adapters"
} else {
    ".local/share/harnesslens/adapters"
};

/// Puts the faulty library in `folder`, under the name that chooses its behaviour.
fn faulty(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(file_name(name));
    place_library(&library("harnesslens-test-faulty"), &path);
    path
}

/// `name` with this system's extension for a library.
fn file_name(name: &str) -> String {
    format!("{name}{DLL_SUFFIX}")
}

/// A home in which the faulty library is installed, with three sessions: `a` has 1 call, `bad` has
/// `calls`, and `c` has 10.
fn faulty_home(name: &str, calls: u32) -> TempDir {
    let home = scratch();
    faulty(&home.path().join(USER_FOLDER), name);
    for (session, calls) in [("a", 1), ("bad", calls), ("c", 10)] {
        write(&home.path().join(".faulty").join(session), format!("{}\n", json!({"calls": calls})));
    }
    home
}

fn at(home: &TempDir, arguments: &str) -> Run {
    harnesslens(arguments).home(home)
}

/// The entry of `id` in the JSON of `adapters`, or `null`.
fn listed<'j>(listing: &'j Value, id: &str) -> &'j Value {
    let adapters = listing["adapters"].as_array().unwrap();
    adapters.iter().find(|adapter| adapter["id"] == id).unwrap_or(&Value::Null)
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
