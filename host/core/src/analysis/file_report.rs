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
    status: Status,
    /// Why it was skipped.
    reason: Option<&'a str>,
    #[serde(flatten)]
    records: Records,
}

/// Of two sources' accounts of one file, the greater stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Skipped,
    Read,
    Error,
}

type Account<'a> = (Status, Option<&'a str>, Records);

/// The roots of the plan, with what the pass made of each file in them.
pub fn file_report<'a>(reader: &'a Reader<'_>, outcome: &'a Outcome) -> Vec<RootReport<'a>> {
    let accounts = accounts(reader, outcome);
    let mut counted = HashSet::default();
    let report = |root: &Root| {
        let mut files = files_in(&root.path, |path| accounts.get(&(root.harness, path)).copied());
        if files.is_empty()
            && let Some(obstacle) = Obstacle::before(&root.path)
        {
            files.push((obstacle.path, (Status::Error, None, Records::default())));
        }
        // Roots may overlap, and a file belongs to the first that holds it.
        files.retain(|(path, _)| counted.insert((root.harness, path.clone())));
        let count = |status| files.iter().filter(|(_, account)| account.0 == status).count() as u64;
        let mut skipped_by_reason = BTreeMap::new();
        for reason in files.iter().filter_map(|(_, account)| account.1) {
            *skipped_by_reason.entry(reason).or_default() += 1;
        }
        let file = |(path, (status, reason, records)): &(PathBuf, Account<'a>)| FileReport {
            path: reader.plan.shown(path),
            status: *status,
            reason: *reason,
            records: *records,
        };
        RootReport {
            harness: reader.harnesses[root.harness].id(),
            path: reader.plan.shown(&root.path),
            exists: root.may_exist(),
            read: count(Status::Read),
            skipped: count(Status::Skipped),
            errors: count(Status::Error),
            skipped_by_reason,
            files: files.iter().map(file).collect(),
        }
    };
    reader.plan.roots.iter().map(report).collect()
}

fn accounts<'a>(
    reader: &'a Reader<'_>,
    outcome: &'a Outcome,
) -> HashMap<(HarnessIndex, &'a Path), Account<'a>> {
    let sources = reader.plan.sources.iter();
    let mut accounts: HashMap<_, _> = sources
        .map(|found| ((found.harness, &*found.source.path), skipped("not-selected")))
        .collect();
    for source in &outcome.accounts {
        let found = &reader.plan.sources[source.source];
        if source.failed {
            accounts.insert(
                (found.harness, &found.source.path),
                (Status::Error, None, Records::default()),
            );
        }
        for file in &source.files {
            let (status, reason) = match file.fate {
                Fate::Read | Fate::Consulted => (Status::Read, None),
                Fate::Failed => (Status::Error, None),
                _ => (Status::Skipped, Some(file.reason.as_deref().unwrap_or("unnamed"))),
            };
            let account = accounts.entry((found.harness, &file.path)).or_insert((
                status,
                reason,
                Records::default(),
            ));
            if status >= account.0 {
                (account.0, account.1) = (status, reason);
            }
            account.2.add(file.records);
        }
    }
    accounts
}

fn files_in<'a>(
    root: &Path,
    account: impl Fn(&Path) -> Option<Account<'a>>,
) -> Vec<(PathBuf, Account<'a>)> {
    let walk = walk(root, DEPTH);
    let files = walk.entries.into_iter().filter(|entry| !entry.is_folder).map(|entry| entry.path);
    let files = files
        .chain(root.is_file().then(|| root.to_owned()))
        .map(|path| (path, skipped("not-read")));
    let repeats = walk.repeats.into_iter().map(|path| (path, skipped("repeated-link")));
    let unreadable = walk
        .unreadable
        .into_iter()
        .map(|(path, _)| (path, (Status::Error, None, Records::default())));
    // The files beyond the limit cannot be listed, so the root stands for them as an error.
    let unlisted =
        walk.truncated.then(|| (root.to_owned(), (Status::Error, None, Records::default())));
    let accounted = |(path, otherwise): (PathBuf, _)| {
        let account = account(&path).unwrap_or(otherwise);
        (path, account)
    };
    files.chain(repeats).chain(unreadable).chain(unlisted).map(accounted).collect()
}

fn skipped(reason: &str) -> Account<'_> {
    (Status::Skipped, Some(reason), Records::default())
}
