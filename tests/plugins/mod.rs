//! Drop-ins: where they are found, what their faults cost, and how they are managed.

mod builds;
mod check;
mod compatibility;
mod containment;
mod install;
mod progress;
mod refusal;
mod search;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Run, harnesslens, library, scratch, write};

/// The user's folder of adapters, below the home.
const USER_FOLDER: &str = ".local/share/harnesslens/adapters";

/// Puts the faulty library in `folder`, under the name that chooses its behaviour.
fn faulty(folder: &Path, name: &str) -> PathBuf {
    let link = folder.join(format!("{name}.so"));
    fs::create_dir_all(folder).unwrap();
    symlink(library("harnesslens-test-faulty"), &link).unwrap();
    link
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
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
