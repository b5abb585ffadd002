//! Tells a subagent that began as a fork from a fork that a person made.
//!
//! Both open with a copy of their parent's entries. Early releases of pi-subagents leave such a
//! subagent beside its parent, where only the parent's result shows what it is.

use std::path::Path;

use harnesslens_adapter_api::{Peek, Str, json};
use serde::Deserialize;

use crate::layout;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    #[serde(borrow)]
    session_file: Option<Str<'a>>,
}

/// Whether `file`, a fork of the file called `parent`, is a subagent's.
///
/// Without its parent it stays a session, because its copy is all that is left of that parent.
pub fn is_subagent(file: &Path, parent: &str) -> bool {
    // There can be a folder for each run below `forks`.
    match file.ancestors().skip(1).take(2).find(|folder| folder.ends_with("forks")) {
        Some(forks) => forks.with_file_name(parent).is_file(),
        None => {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let parent = file.with_file_name(parent);
            Peek::open(&parent)
                .find_line(usize::MAX, |line| names(line, &name).then_some(()))
                .is_some()
        }
    }
}

/// Whether `line` is the result of a subagent whose file is called `name`.
fn names(line: &str, name: &str) -> bool {
    if !line.contains(name) {
        return false;
    }
    let runs = json::find(line, &["message", "details", "results"]);
    let runs: Vec<Run<'_>> = runs.and_then(|runs| runs.parse().ok()).unwrap_or_default();
    runs.iter().any(|run| run.session_file.as_deref().map(layout::file_name) == Some(name))
}
