//! Homes for the scripted adapter, whose transcripts drive the host directly.

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::program::{Run, harnesslens, library, scratch, write};

/// Writes the `steps` of one session, which is named by the start of the file's name.
pub fn write_steps(file: &Path, steps: &Value) {
    let lines = steps.as_array().unwrap().iter().map(|step| format!("{step}\n"));
    write(file, lines.collect::<String>());
}

/// A home with a file for each key of `sessions`, whose value is its steps.
pub fn home(sessions: Value) -> TempDir {
    let home = scratch();
    for (name, steps) in sessions.as_object().unwrap() {
        write_steps(&home.path().join(format!(".scripted/sessions/{name}.jsonl")), steps);
    }
    home
}

/// A run on `home` with the scripted adapter alone.
pub fn run(arguments: &str, home: impl AsRef<Path>) -> Run {
    let adapter = library("harnesslens-test-scripted");
    harnesslens(arguments).home(home).arg("--no-bundled").drop_in(&[adapter])
}
