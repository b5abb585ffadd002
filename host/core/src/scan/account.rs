//! What reading one source came to.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt};
use harnesslens_adapter_api::NativePath;
use semver::Version;

use super::audit::{Disagreement, SourceAudit};
use super::gaps::CallGaps;
use crate::discover::Plan;
use crate::index::{SessionIndex, SourceIndex};
use crate::report::{Accounting, Collector, DiagnosticCode, FileAccount};

#[derive(Debug, Default)]
pub struct SourceAccount {
    pub source: SourceIndex,
    pub sessions: Vec<SessionIndex>,
    pub files: Vec<FileAccount>,
    /// Whether the adapter gave no whole answer.
    pub failed: bool,
    /// The newest release that it records, or else the one that the user gave.
    pub release: Option<Version>,
    /// Kept only for a pass that wants native records.
    pub audit: Option<Box<SourceAudit>>,
    pub findings: Vec<Finding>,
    pub repaired_records: u64,
    /// For stored events: each session with the number of each file that has rows of it.
    pub(super) session_files: BTreeSet<(SessionIndex, u32)>,
    /// Whether it records one at all, readable or not.
    pub(super) records_release: bool,
    pub(super) diagnostics: Collector,
    pub(super) gaps: CallGaps,
    pub(super) replayed_events: u64,
    pub(super) unknown_events: u64,
    /// Events that a time window left out for having no time.
    pub(super) undated_events: u64,
}

/// What the audit has found in a file.
#[derive(Debug)]
pub struct Finding {
    pub disagreement: Disagreement,
    pub path: NativePath,
}

/// Adds up `accounts`, with each file's records once.
pub fn add_up<'a>(plan: &Plan, accounts: impl Iterator<Item = &'a SourceAccount>) -> Accounting {
    let mut accounting = Accounting::default();
    let mut first_readers = HashMap::with_capacity(2 * plan.sources.len());
    for account in accounts {
        let source = &plan.sources[account.source].source;
        let mut has_new_records = false;
        for file in &account.files {
            let first_index = *first_readers.entry(file.path.as_os_str()).or_insert(account.source);
            let first = &plan.sources[first_index].source;
            let is_first = first_index == account.source;
            // Each session of a database reads other rows of it. Any other file that comes twice
            // is a subagent's, which the user has named as well as its parent's.
            let is_other_part = first.path == source.path && first.part != source.part;
            if is_first || is_other_part {
                accounting.add(file, is_other_part);
                has_new_records = true;
            }
        }
        accounting.replayed_events += account.replayed_events;
        if has_new_records {
            accounting.unknown_events += account.unknown_events;
            accounting.repaired_records =
                accounting.repaired_records.saturating_add(account.repaired_records);
        }
    }
    let empty_files = plan.diagnostics.iter().filter(|it| it.code == DiagnosticCode::EmptyFile);
    accounting.files_skipped += empty_files.count() as u64;
    accounting.months_outside_window = plan.months_outside_window;
    accounting
}
