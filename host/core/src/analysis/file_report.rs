//! Accounts for every file under the roots, whether or not an adapter looked at it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::walk;
use harnesslens_adapter_api::wire::Fate;
use schemars::JsonSchema;
use serde::Serialize;

use crate::discover::{Obstacle, Root};
use crate::index::HarnessIndex;
use crate::report::Records;
use crate::scan::{Outcome, Reader};

/// Deeper than any harness nests its files.
const DEPTH: usize = 32;

/// One searched folder. `read`, `skipped` and `errors` count its `files`.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RootCensus")]
pub struct RootReport<'a> {
    pub harness: &'a str,
    pub path: String,
    /// `true` also for one that cannot be reached, which is an error.
    pub exists: bool,
    pub read: u64,
    pub skipped: u64,
    pub errors: u64,
    pub skipped_by_reason: BTreeMap<&'a str, u64>,
    pub files: Vec<FileReport<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "FileCensus")]
pub struct FileReport<'a> {
    path: String,
    status: FileStatus,
    /// Why it was skipped.
    reason: Option<&'a str>,
    #[serde(flatten)]
    records: Records,
}

/// Of two sources' accounts of one file, the greater stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Status")]
enum FileStatus {
    Skipped,
    Read,
    Error,
}

/// What became of one file.
#[derive(Clone, Copy)]
struct FileOutcome<'a> {
    status: FileStatus,
    /// Why it was skipped.
    reason: Option<&'a str>,
    records: Records,
}

impl<'a> FileOutcome<'a> {
    fn new(status: FileStatus) -> Self {
        Self { status, reason: None, records: Records::default() }
    }

    fn skipped(reason: &'a str) -> Self {
        Self { reason: Some(reason), ..Self::new(FileStatus::Skipped) }
    }
}

type FileOutcomes<'a> = HashMap<(HarnessIndex, &'a Path), FileOutcome<'a>>;

/// The roots of the plan, with what the pass made of each file in them.
pub fn file_report<'a>(reader: &'a Reader<'_>, outcome: &'a Outcome) -> Vec<RootReport<'a>> {
    let known = known_files(reader, outcome);
    let mut counted = HashSet::default();
    let mut reports = Vec::new();
    for root in &reader.plan.roots {
        let mut report = RootReport::new(reader, root);
        for (path, file) in files_in(root, &known) {
            // Roots may overlap, and a file belongs to the first that holds it.
            if counted.insert((root.harness, path.clone())) {
                report.add(reader.plan.shown(&path), file);
            }
        }
        reports.push(report);
    }
    reports
}

impl<'a> RootReport<'a> {
    fn new(reader: &'a Reader<'_>, root: &Root) -> Self {
        Self {
            harness: reader.harnesses[root.harness].id(),
            path: reader.plan.shown(&root.path),
            exists: root.may_exist(),
            read: 0,
            skipped: 0,
            errors: 0,
            skipped_by_reason: BTreeMap::new(),
            files: Vec::new(),
        }
    }

    fn add(&mut self, path: String, file: FileOutcome<'a>) {
        let FileOutcome { status, reason, records } = file;
        match status {
            FileStatus::Read => self.read += 1,
            FileStatus::Skipped => self.skipped += 1,
            FileStatus::Error => self.errors += 1,
        }
        if let Some(reason) = reason {
            *self.skipped_by_reason.entry(reason).or_default() += 1;
        }
        self.files.push(FileReport { path, status, reason, records });
    }
}

/// The files that an adapter listed or opened.
fn known_files<'a>(reader: &'a Reader<'_>, outcome: &'a Outcome) -> FileOutcomes<'a> {
    let mut known = FileOutcomes::default();
    for planned in &reader.plan.sources {
        known.insert((planned.harness, &planned.source.path), FileOutcome::skipped("not-selected"));
    }
    for account in &outcome.accounts {
        let planned = &reader.plan.sources[account.source];
        if account.failed {
            let failed = FileOutcome::new(FileStatus::Error);
            known.insert((planned.harness, &planned.source.path), failed);
        }
        for file in &account.files {
            let new = match file.fate {
                Fate::Read | Fate::Consulted => FileOutcome::new(FileStatus::Read),
                Fate::Failed => FileOutcome::new(FileStatus::Error),
                _ => FileOutcome::skipped(file.reason.as_deref().unwrap_or("unnamed")),
            };
            let merged = known.entry((planned.harness, &file.path)).or_insert(new);
            if new.status >= merged.status {
                merged.status = new.status;
                merged.reason = new.reason;
            }
            merged.records.add(file.records);
        }
    }
    known
}

/// The files under `root` with their outcomes, or else what keeps `root` from being reached.
fn files_in<'a>(root: &Root, known: &FileOutcomes<'a>) -> Vec<(PathBuf, FileOutcome<'a>)> {
    let mut files = Vec::new();
    for (path, if_unknown) in list(&root.path) {
        let file = known.get(&(root.harness, &*path)).copied().unwrap_or(if_unknown);
        files.push((path, file));
    }
    if files.is_empty()
        && let Some(obstacle) = Obstacle::before(&root.path)
    {
        files.push((obstacle.path, FileOutcome::new(FileStatus::Error)));
    }
    files
}

/// The files under `root`, each with its outcome in case no adapter listed or opened it.
fn list(root: &Path) -> Vec<(PathBuf, FileOutcome<'static>)> {
    let not_read = FileOutcome::skipped("not-read");
    let error = FileOutcome::new(FileStatus::Error);
    let walk = walk(root, DEPTH);
    let mut files = Vec::new();
    for entry in walk.entries {
        if !entry.is_folder {
            files.push((entry.path, not_read));
        }
    }
    if root.is_file() {
        files.push((root.to_owned(), not_read));
    }
    for path in walk.repeats {
        files.push((path, FileOutcome::skipped("repeated-link")));
    }
    for (path, _) in walk.unreadable {
        files.push((path, error));
    }
    // The files beyond the limit cannot be listed, so the root stands for them as an error.
    if walk.truncated {
        files.push((root.to_owned(), error));
    }
    files
}
