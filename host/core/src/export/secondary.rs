//! Keeps one record of each session in the folder, where its records share no ids.

use foldhash::HashSet;

use super::Folder;
use crate::store::{BestRecords, ExportError, StoredRow};

/// The records of the sessions that this run has read.
#[derive(Default)]
pub struct Records {
    best: BestRecords,
    /// The session and harness of each secondary one.
    secondary: HashSet<(String, String)>,
}

impl Records {
    pub fn add(&mut self, session: &str, harness: &str, is_secondary: bool) {
        self.best.add(session, harness, is_secondary);
        if is_secondary {
            self.secondary.insert((session.into(), harness.into()));
        }
    }

    /// Adds what the folder holds, if that can outrank a record of this run. Returns whether it does.
    pub fn add_stored(&mut self, folder: &Folder) -> Result<bool, ExportError> {
        if self.secondary.is_empty() {
            return Ok(false);
        }
        for partition in &folder.partitions {
            folder.read(partition)?.records(|session, is_secondary| {
                self.best.add(session, &partition.harness, is_secondary);
            })?;
        }
        Ok(self.secondary.iter().any(|(session, harness)| self.best.outranks(session, harness)))
    }

    /// Whether the session of a row of `harness` has a better record than the one that it is from.
    pub fn outranks(&self, row: &StoredRow, harness: &str) -> bool {
        row.is_secondary() && self.has_better(row.session_id(), harness)
    }

    /// Whether `session` has a better record than a secondary one of `harness`.
    pub fn has_better(&self, session: &str, harness: &str) -> bool {
        self.best.outranks(session, harness)
    }
}
