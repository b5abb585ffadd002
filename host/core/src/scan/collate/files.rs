//! Takes what an adapter says about its files and records.

use harnesslens_adapter_api::NativePath;
use harnesslens_adapter_api::wire::{Native, Problem, Tally};

use super::{Collator, CurrentSource};
use crate::privacy;
use crate::report::{FileAccount, PendingDiagnostic, Records};
use crate::scan::observer::Observer;
use crate::scan::row::NativeRecord;

impl<O: Observer> Collator<'_, O> {
    pub(super) fn file(&self, current: &mut CurrentSource, path: &NativePath) {
        // Totals name no file, and making a path fit to be shown takes time.
        let is_shown = !self.privacy.wants().figures_only || self.observer.wants_native();
        let shown = if is_shown { self.setting.plan.shown(path) } else { String::new() };
        current.shown_files.push(shown);
        current.files.push(path.clone());
    }

    pub(super) fn problem(&mut self, current: &mut CurrentSource, problem: &Problem<'_>) {
        let path = problem.place.as_ref().map_or("", |place| current.shown_file(place.file));
        self.observer.problem(current.account.source, path, problem);
        current.report(problem);
    }

    pub(super) fn native(&mut self, current: &CurrentSource, native: &Native<'_>) {
        self.observer.native(&NativeRecord {
            harness: current.harness,
            source: current.account.source,
            path: current.shown_file(native.place.file),
            native,
        });
    }

    pub(super) fn tally(&mut self, current: &mut CurrentSource, tally: &Tally<'_>) {
        let (Some(path), Some(records)) =
            (current.files.get(tally.file as usize), checked_records(tally))
        else {
            current.broken = Some("its account of a file does not add up".into());
            return;
        };
        if tally.reason.as_deref() == Some("vanished") {
            let cause = "it is not there; if it was moved during the run, run this again";
            current.account.diagnostics.add(PendingDiagnostic::unreadable(
                current.harness,
                path,
                cause,
            ));
        }
        let names = &mut self.table.names;
        let reason = tally.reason.as_deref().map(|reason| names.get(privacy::name(reason)));
        let skips =
            tally.skipped.iter().map(|(reason, count)| (names.get(privacy::name(reason)), *count));
        let account = FileAccount {
            path: path.clone(),
            fate: tally.fate,
            reason,
            records,
            skips: skips.collect(),
        };
        current.account.files.push(account);
    }
}

impl CurrentSource {
    pub(super) fn report(&mut self, problem: &Problem<'_>) {
        self.account.diagnostics.add(PendingDiagnostic::from_problem(
            self.harness,
            problem,
            &self.files,
        ));
    }

    fn shown_file(&self, number: u32) -> &str {
        self.shown_files.get(number as usize).map_or("", String::as_str)
    }
}

/// The counts of `tally`, if they add up.
fn checked_records(tally: &Tally<'_>) -> Option<Records> {
    let skipped = tally.skipped.iter().map(|(_, count)| *count).fold(0, u64::saturating_add);
    if skipped.saturating_add(tally.emitted).saturating_add(tally.errors) != tally.records {
        return None;
    }
    Some(Records { records: tally.records, emitted: tally.emitted, skipped, errors: tally.errors })
}
