//! Leaves out the secondary records of sessions that have a better one.

use super::plan::{Plan, PlannedSource};
use super::stored::Stored;
use crate::registry::Harnesses;
use crate::report::{DiagnosticCode, PendingDiagnostic};
use crate::store::read::PartitionFile;

impl Plan {
    /// Stored rows are left out later, as they are read.
    pub(super) fn leave_out_secondary(&mut self, harnesses: &Harnesses<'_>) {
        // An export has already chosen among its own rows.
        let is_one_export = self.sources.iter().all(|planned| {
            planned.is_export() && planned.source.path == self.sources.raw[0].source.path
        });
        if is_one_export || !(self.has_stored_events() || self.sources.iter().any(is_secondary)) {
            return;
        }
        for planned in self.sources.iter().filter(|planned| !planned.dedup_only) {
            let harness = harnesses[planned.harness].id();
            if let Some(session) = &planned.source.session_id {
                self.best_records.add(session, harness, is_secondary(planned));
            }
            let Some(Stored::Export { files }) = &planned.stored else { continue };
            // An error is reported when the file is read.
            for file in files.iter().filter_map(|file| PartitionFile::open(file.clone()).ok()) {
                let _ = file.records(|session, is_secondary| {
                    self.best_records.add(session, harness, is_secondary);
                });
            }
        }
        self.sources.retain(|planned| {
            let harness = harnesses[planned.harness].id();
            let session = planned.source.session_id.as_deref().filter(|_| is_secondary(planned));
            let is_outranked = session.is_some_and(|id| self.best_records.outranks(id, harness));
            if is_outranked {
                let message = "not read, because another record of the same session is";
                let note = PendingDiagnostic::new(DiagnosticCode::Secondary, message);
                self.diagnostics.push(note.harness(planned.harness).path(&planned.source.path));
            }
            !is_outranked
        });
    }
}

fn is_secondary(planned: &PlannedSource) -> bool {
    planned.source.secondary == Some(true)
}
