//! What became of every record and file.

use std::collections::BTreeMap;
use std::sync::Arc;

use harnesslens_adapter_api::NativePath;
use harnesslens_adapter_api::wire::Fate;
use schemars::JsonSchema;
use serde::Serialize;

/// `records` is the other three together.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Records {
    pub records: u64,
    /// Records that gave at least one event.
    pub emitted: u64,
    /// Records that were left out for a named reason.
    pub skipped: u64,
    /// Records that are damaged or over a limit.
    pub errors: u64,
}

impl Records {
    pub fn add(&mut self, other: Records) {
        self.records = self.records.saturating_add(other.records);
        self.emitted = self.emitted.saturating_add(other.emitted);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.errors = self.errors.saturating_add(other.errors);
    }
}

/// One file, as one source accounted for it.
#[derive(Debug)]
pub struct FileAccount {
    pub path: NativePath,
    pub fate: Fate,
    pub reason: Option<Arc<str>>,
    pub records: Records,
    pub skips: Box<[(Arc<str>, u64)]>,
}

/// The records behind a result.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Accounting {
    #[serde(flatten)]
    pub records: Records,
    /// The skipped records, by reason.
    pub skipped_by_reason: BTreeMap<Arc<str>, u64>,
    /// Files that were read.
    pub files: u64,
    /// Files that were left unread, such as empty ones and FIFOs.
    pub files_skipped: u64,
    /// Files in a named folder that are neither a transcript nor the side file of one.
    pub other_files: u64,
    /// The months of exports that were left unopened, because they are outside the time window.
    pub months_outside_window: u64,
    /// Prompts, calls, results and compactions that are copies of others, and so were not counted.
    pub replayed_events: u64,
    /// Events of a type that the adapter, or of a kind that this host, does not know.
    pub unknown_events: u64,
    /// Sessions that `--workspace` left out because they record no workspace.
    pub sessions_without_workspace: u64,
    /// Transcripts that were left unread, because they were last changed before the time window.
    pub sources_before_window: u64,
    /// Records that were read as the rules of `drift repair` make them.
    pub repaired_records: u64,
}

impl Accounting {
    /// Adds a file's records. A file that serves several sources is itself counted only once.
    pub fn add(&mut self, file: &FileAccount, already_counted: bool) {
        self.records.add(file.records);
        for (reason, count) in &file.skips {
            let total = self.skipped_by_reason.entry(Arc::clone(reason)).or_default();
            *total = total.saturating_add(*count);
        }
        if !already_counted {
            self.files += u64::from(file.fate == Fate::Read);
            self.files_skipped += u64::from(file.fate == Fate::Skipped);
        }
    }
}
