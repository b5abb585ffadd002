//! Settles the selection once a pass has ended, and reports on the sources behind it.

use std::mem;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::wire::Fate;
use typed_index_collections::{TiVec, ti_vec};

use super::account::{self, SourceAccount};
use super::gaps::CallGaps;
use super::releases::NewerReleases;
use super::scope::Setting;
use super::session_table::SessionTable;
use crate::discover::Plan;
use crate::index::{SessionIndex, SourceIndex};
use crate::paths::absolute;
use crate::report::{Collector, DiagnosticCode, PendingDiagnostic, Report};

/// The end of a pass.
pub struct Outcome {
    pub table: SessionTable,
    /// About the sources of the selected sessions, and those that could not be placed.
    pub report: Report,
    /// Every source that was read for its own sake, selected or not.
    pub accounts: Vec<SourceAccount>,
    /// Whether the report is about each source.
    pub reported_sources: TiVec<SourceIndex, bool>,
}

impl Outcome {
    pub(super) fn new(
        setting: Setting<'_>,
        mut table: SessionTable,
        mut accounts: Vec<SourceAccount>,
    ) -> Self {
        let plan = setting.plan;
        let without_workspace = table.select(setting.selection);
        table.unify_spellings();

        let mut reported_sources = ti_vec![false; plan.sources.len()];
        let mut diagnostics = Collector::new(setting.diagnostics);
        diagnostics.add_all(&plan.diagnostics);
        let mut gaps = CallGaps::default();
        let mut newer_releases = NewerReleases::default();
        for account in &mut accounts {
            if !is_reported(account, &table, &without_workspace) {
                continue;
            }
            reported_sources[account.source] = true;
            let harness = plan.sources[account.source].harness;
            if !setting.accepted.is_empty() {
                account.diagnostics.silence(setting.harnesses[harness].id(), setting.accepted);
            }
            newer_releases.explain(setting, account);
            report_losses(plan, account);
            if account.repaired_records > 0 {
                let message = "your repair rules were applied to some records";
                let note = PendingDiagnostic::new(DiagnosticCode::Repaired, message);
                diagnostics.add(note.harness(harness).count(account.repaired_records));
            }
            if account.diagnostics.makes_partial() {
                for &session in &account.sessions {
                    table[session].partial = true;
                }
            }
            diagnostics.merge(mem::take(&mut account.diagnostics));
            gaps.extend(mem::take(&mut account.gaps));
        }
        newer_releases.report(setting, &mut diagnostics);
        report_unknown_sessions(setting, &table, &mut diagnostics);
        report_orphans(plan, &accounts, &mut table, &mut diagnostics);
        report_stored_gaps(&mut table, &mut diagnostics);
        report_divided_totals(setting, &mut table, &mut diagnostics);
        let other_files = other_files(plan, &accounts);
        if let Some(first) = other_files.first() {
            let message = "passed over a file that is not a transcript";
            let note = PendingDiagnostic::new(DiagnosticCode::NotATranscript, message);
            diagnostics.add(note.path(first).count(other_files.len() as u64));
        }
        let other_files = other_files.len() as u64;
        let left_out =
            without_workspace.iter().filter(|&&index| table[index].has_conversation).count() as u64;
        if left_out > 0 {
            let message = format!("sessions left out because they record no workspace: {left_out}");
            diagnostics
                .add(PendingDiagnostic::new(DiagnosticCode::NoWorkspace, message).count(left_out));
        }

        let mut report = diagnostics.into_report(setting.harnesses, |path| plan.shown(path));
        report.not_recorded.splice(..0, gaps.finish(&mut table, setting.harnesses));
        report.partial |= !report.not_recorded.is_empty();
        let reported = accounts.iter().filter(|account| reported_sources[account.source]);
        report.accounting = account::add_up(plan, reported);
        report.accounting.other_files = other_files;
        report.accounting.sessions_without_workspace = left_out;
        report.accounting.sources_before_window = plan.too_old.len() as u64;
        Self { table, report, accounts, reported_sources }
    }

    /// The files that each selected session was read from, its subagents' included.
    pub fn files_by_session(&self) -> HashMap<SessionIndex, Vec<&Path>> {
        let mut by_session: HashMap<_, Vec<&Path>> = HashMap::default();
        let mut listed = HashSet::default();
        for account in &self.accounts {
            for &(session, file) in &account.session_files {
                if let Some(file) = account.files.get(file as usize)
                    && self.table[session].selected
                {
                    by_session.entry(session).or_default().push(&file.path);
                }
            }
            for &session in account.sessions.iter().filter(|_| account.session_files.is_empty()) {
                if !self.table[session].selected {
                    continue;
                }
                let paths = by_session.entry(session).or_default();
                for file in &account.files {
                    if file.fate == Fate::Read && listed.insert((session, &*file.path)) {
                        paths.push(&file.path);
                    }
                }
            }
        }
        by_session
    }
}

/// Whether a source holds a selected session, or could but for damage. Damage may be the reason
/// why it has no session, no workspace or no time.
fn is_reported(
    account: &SourceAccount,
    table: &SessionTable,
    without_workspace: &HashSet<SessionIndex>,
) -> bool {
    account.sessions.is_empty()
        || account.failed
        || account.undated_events > 0
        || account.sessions.iter().any(|it| table[*it].selected || without_workspace.contains(it))
}

/// Adds what a source has lost to the time window, and its named files that could not be read.
fn report_losses(plan: &Plan, account: &mut SourceAccount) {
    let planned = &plan.sources[account.source];
    if account.undated_events > 0 {
        let message = "events that record no time were left out of the time window";
        let note =
            PendingDiagnostic::new(DiagnosticCode::NoTimestamp, message).harness(planned.harness);
        account.diagnostics.add(note.path(&planned.source.path).count(account.undated_events));
    }
    for file in &account.files {
        if file.fate == Fate::Failed && plan.files.iter().any(|named| named.path == *file.path) {
            let error =
                PendingDiagnostic::new(DiagnosticCode::NamedFileFailed, "it could not be read");
            account.diagnostics.add(error.path(&file.path));
        }
    }
}

/// Reports each selected id that no session has, inside the rest of the selection or outside.
fn report_unknown_sessions(
    setting: Setting<'_>,
    table: &SessionTable,
    diagnostics: &mut Collector,
) {
    for start in &setting.selection.session_ids {
        let listed = setting.plan.sources.iter().filter_map(|it| it.source.session_id.as_deref());
        let mut ids = listed.chain(table.sessions().map(|(_, session)| &*session.id));
        if !ids.any(|id| id.starts_with(start)) {
            let message = format!("no session has an id that starts with `{start}`");
            diagnostics.add(PendingDiagnostic::new(DiagnosticCode::UnknownSession, message));
        }
    }
}

/// Marks the sessions of which only subagents are left.
fn report_orphans(
    plan: &Plan,
    accounts: &[SourceAccount],
    table: &mut SessionTable,
    diagnostics: &mut Collector,
) {
    // To name a subagent's file is to ask for that part alone.
    let found = accounts.iter().filter(|account| !plan.is_named_file(account.source));
    let sessions: HashSet<_> = found.flat_map(|account| &account.sessions).copied().collect();
    for index in sessions {
        let session = &mut table[index];
        if session.selected && session.has_conversation && !session.has_main_agent {
            session.partial = true;
            let what = "the main conversation of a session that has subagents";
            diagnostics.add(
                PendingDiagnostic::new(DiagnosticCode::NotRecorded, what).harness(session.harness),
            );
        }
    }
}

/// Marks the sessions whose stored events say that they lack a part.
fn report_stored_gaps(table: &mut SessionTable, diagnostics: &mut Collector) {
    for session in table.sessions_mut() {
        if session.selected && session.stored_as_partial {
            session.partial = true;
            let what = "all of a session, as its stored events say";
            diagnostics.add(
                PendingDiagnostic::new(DiagnosticCode::NotRecorded, what).harness(session.harness),
            );
        }
    }
}

/// Reports the totals of tokens that the time window or a grouping by time divides.
fn report_divided_totals(
    setting: Setting<'_>,
    table: &mut SessionTable,
    diagnostics: &mut Collector,
) {
    let workspace = setting.selection.workspace.as_ref();
    for session in table.sessions_mut() {
        let harness = session.harness;
        let note = |message| PendingDiagnostic::new(DiagnosticCode::DividedTotal, message);
        // A total can reach into a window that holds no event of its session.
        let is_left_out_by_window =
            !session.in_window && workspace.is_none_or(|workspace| session.is_in(workspace));
        if session.totals_across_window > 0 && (session.selected || is_left_out_by_window) {
            session.partial = true;
            let message = "some tokens are recorded only as a total that spans an edge of the \
                           time window, so all or none of them are counted";
            diagnostics.add(note(message).harness(harness).count(session.totals_across_window));
        }
        // The session's own figures are whole, so it does not become partial.
        if session.totals_across_periods > 0 && session.selected {
            let message = "some tokens are recorded only as a total that spans several of these \
                           periods, so all of them are counted in one";
            diagnostics.add(note(message).harness(harness).count(session.totals_across_periods));
        }
    }
}

/// The files in named folders that belong to no source.
fn other_files<'p>(plan: &'p Plan, accounts: &[SourceAccount]) -> Vec<&'p Path> {
    let unclaimed = plan.walked.iter().filter(|file| file.harnesses.is_empty());
    let mut others: Vec<&Path> = unclaimed.map(|file| &*file.path).collect();
    if !others.is_empty() {
        // Some side files are known only to the adapter that reads them.
        let files = accounts.iter().flat_map(|account| &account.files);
        let reported = plan.diagnostics.iter().filter_map(|diagnostic| diagnostic.path.as_deref());
        let known: HashSet<_> =
            files.map(|file| &*file.path).chain(reported).map(absolute).collect();
        others.retain(|path| !known.contains(&absolute(path)));
    }
    others
}
