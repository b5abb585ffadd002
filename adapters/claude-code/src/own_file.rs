//! Finds the file of a subagent that `progress` rows repeat, and sees how far it goes.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use harnesslens_adapter_api::{Peek, Timestamp, Usage, json, walk};

use crate::layout;
use crate::record::{self, Row};
use crate::row_kind::RowKind;

/// How many lines at either end of a file are looked into.
const LINES: usize = 8;
/// From `projects` to `<project>/<session>/subagents/agent-<id>.jsonl`.
const DEPTH: usize = 4;

/// How far a file's time may lag behind the clock.
const TIME_SLACK: Duration = Duration::from_secs(1);

/// The subagents' files in one `projects` folder.
struct Index {
    listed: SystemTime,
    by_id: HashMap<String, Vec<PathBuf>>,
}

impl Index {
    fn list(projects: &Path) -> Self {
        let mut index = Self { listed: SystemTime::now(), by_id: HashMap::new() };
        for entry in walk(projects, DEPTH).entries {
            if let Some(id) = layout::agent_named(&entry.path) {
                index.by_id.entry(id).or_default().push(entry.path);
            }
        }
        index
    }

    /// Whether `file` has been written since the listing, and so may name newer subagents.
    fn predates(&self, file: &Path) -> bool {
        let written = file.metadata().and_then(|metadata| metadata.modified());
        written.is_ok_and(|it| it >= self.listed - TIME_SLACK && it <= SystemTime::now())
    }
}

/// The end of a subagent's own file.
#[derive(Default)]
pub(crate) struct FileEnd {
    /// The time of its last dated line.
    pub time: Option<Timestamp>,
    pub last_reply: Option<Usage>,
    /// Whether the model had nothing more to do.
    pub is_finished: bool,
}

impl FileEnd {
    pub(crate) fn read(path: &Path) -> Self {
        let mut lines = VecDeque::<String>::new();
        Peek::open(path).find_line(usize::MAX, |line| -> Option<()> {
            // Reusing the oldest line's buffer saves an allocation for each line.
            let oldest = if lines.len() == LINES { lines.pop_front() } else { None };
            let mut buffer = oldest.unwrap_or_default();
            line.clone_into(&mut buffer);
            lines.push_back(buffer);
            None
        });
        // A file that ends in many lines of other kinds, such as those of hooks, was not cut short.
        let mut ending = Self { is_finished: lines.len() == LINES, ..Self::default() };
        for row in lines.iter().filter_map(|line| json::skim::<Row<'_>>(line).ok()) {
            ending.time = ending.time.max(row.timestamp);
            match (RowKind::from_type(row.kind.as_deref()), &row.message) {
                (RowKind::User, _) => ending.is_finished = false,
                (RowKind::Assistant, Some(message)) => {
                    ending.last_reply = message.usage.as_ref().map(|tokens| tokens.lanes());
                    ending.is_finished = message.stop_reason.as_deref() != Some("tool_use")
                        && record::tool_calls(message).next().is_none();
                }
                _ => {}
            }
        }
        ending
    }
}

/// The file of the subagent `id` under another session than that of `main_file`, where it stays
/// when a session is forked or copied. Short ids recur, so it must open with the row `uuid`.
pub(crate) fn elsewhere(main_file: &Path, id: &str, uuid: &str) -> Option<PathBuf> {
    // Listing a home anew for each of its sessions would take quadratic time.
    static INDEXES: Mutex<BTreeMap<PathBuf, Index>> = Mutex::new(BTreeMap::new());

    let projects = layout::projects_around(main_file)?;
    let mut indexes = INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
    let index = indexes.entry(projects.clone()).or_insert_with(|| Index::list(&projects));
    if !index.by_id.contains_key(id) && index.predates(main_file) {
        *index = Index::list(&projects);
    }
    let candidates = index.by_id.get(id)?.clone();
    drop(indexes);

    candidates.into_iter().find(|path| opens_with_row(path, uuid))
}

fn opens_with_row(path: &Path, uuid: &str) -> bool {
    let found = Peek::open(path).find_line(LINES, |line| {
        let recorded = json::find_str(line, &["uuid"])?;
        if recorded == uuid { Some(()) } else { None }
    });
    found.is_some()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_program_that_reads_again_finds_a_subagent_that_is_new() {
        let home = tempfile::tempdir().unwrap();
        let project = home.path().join("projects/shop");
        let subagents = project.join("original/subagents");
        fs::create_dir_all(&subagents).unwrap();
        let fork = project.join("fork.jsonl");
        fs::write(&fork, "{}\n").unwrap();
        assert_eq!(elsewhere(&fork, "a1", "first"), None);

        fs::write(subagents.join("agent-a1.jsonl"), r#"{"uuid":"first"}"#).unwrap();
        fs::write(&fork, "{}\n{}\n").unwrap();
        assert!(elsewhere(&fork, "a1", "first").unwrap().ends_with("agent-a1.jsonl"));
    }
}
