//! Feeds the audit, and reports what it finds.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::wire::Place;
use harnesslens_adapter_api::{Key, NativePath, StatedSum};

use super::{Collator, CurrentSource};
use crate::index::{AgentIndex, HarnessIndex, SessionIndex, SourceIndex};
use crate::report::{DiagnosticCode, PendingDiagnostic};
use crate::scan::account::{Finding, SourceAccount};
use crate::scan::audit::{Disagreement, Mismatch, SourceAudit};
use crate::scan::ledger::Original;
use crate::scan::observer::Observer;

/// Problems that lose counts. A source with one is not audited, since it explains any difference.
const LOSSES: [DiagnosticCode; 6] = [
    DiagnosticCode::UnreadableFile,
    DiagnosticCode::LimitExceeded,
    DiagnosticCode::RenamedField,
    DiagnosticCode::MissingField,
    DiagnosticCode::RetypedField,
    DiagnosticCode::DamagedRecord,
];

/// The calls that an adapter has marked as copies, by id, until their originals are met.
pub(super) type Unclaimed = HashMap<Key, MarkedCall>;

pub(super) struct MarkedCall {
    source: SourceIndex,
    session: SessionIndex,
    tokens: u64,
    path: NativePath,
    place: Place<'static>,
}

impl<O: Observer> Collator<'_, O> {
    pub(super) fn audit(
        &mut self,
        current: &mut CurrentSource,
        agent: AgentIndex,
        id: Key,
        replayed: bool,
        place: &Place<'_>,
        event: &Event<'_>,
    ) {
        let call = match &event.body {
            Body::ModelResponse(call) => call,
            Body::UsageReport(report) if !replayed => {
                return current.auditor.add(report.usage, event.time, false);
            }
            _ => return,
        };
        let session = self.table[agent].session;
        let in_window = self.setting.selection.window.holds(event.time);
        if !replayed {
            let auditor = &mut current.auditor;
            let is_checked = !in_window || auditor.check(session, agent, event.time, call, place);
            auditor.add(call.usage, event.time, !is_checked);
        } else if in_window
            && call.stated_total.is_some()
            && let Some(tokens @ 1..) = call.usage.total()
            && self.ledger.original(id) == Original::Unseen
        {
            let source = current.account.source;
            let path = current.files[place.file as usize].clone();
            let place = place.to_static();
            self.unclaimed.insert(id, MarkedCall { source, session, tokens, path, place });
        }
    }

    pub(super) fn stated_sum(
        &mut self,
        current: &mut CurrentSource,
        place: &Place<'_>,
        sum: &StatedSum<'_>,
    ) {
        let is_original = self.ledger.enter_statement(sum.key, "stated_sum");
        if let Some(agent) = current.agent {
            current.auditor.stated_sum(self.table[agent].session, sum, place, is_original);
        }
    }

    pub(super) fn end_audit(&self, current: &mut CurrentSource) {
        let is_scan = self.observer.wants_native();
        let mut audit = std::mem::take(&mut current.auditor).finish(is_scan);
        let account = &mut current.account;
        if audit.is_empty() || LOSSES.iter().any(|&code| account.diagnostics.has(code)) {
            return;
        }
        for disagreement in std::mem::take(&mut audit.disagreements) {
            if let Some(path) = current.files.get(disagreement.place.file as usize) {
                report(account, current.harness, disagreement, path.clone());
            }
        }
        if is_scan {
            account.audit = Some(Box::new(audit));
        }
    }

    /// Reports the marked calls whose originals never came. If the main transcript is gone, or
    /// only some files were named, that explains them.
    pub(super) fn report_unclaimed(&mut self) {
        let plan = self.setting.plan;
        let mut calls: Vec<_> = std::mem::take(&mut self.unclaimed).into_values().collect();
        calls.retain(|call| self.table[call.session].has_main_agent && plan.files.is_empty());
        calls.sort_by_key(|call| (call.source, call.place.file, call.place.line));
        for calls in calls.chunk_by(|a, b| a.source == b.source) {
            let first = &calls[0];
            let Ok(at) = self.accounts.binary_search_by_key(&first.source, |it| it.source) else {
                continue;
            };
            let account = &mut self.accounts[at];
            if LOSSES.iter().any(|&code| account.diagnostics.has(code)) {
                continue;
            }
            let audit: &mut SourceAudit = account.audit.get_or_insert_default();
            for call in calls {
                audit.disagree(call.session, Mismatch::OriginalIsNowhere, call.tokens, &call.place);
            }
            for disagreement in std::mem::take(&mut audit.disagreements) {
                let harness = plan.sources[first.source].harness;
                report(account, harness, disagreement, first.path.clone());
            }
        }
    }
}

fn report(
    account: &mut SourceAccount,
    harness: HarnessIndex,
    disagreement: Disagreement,
    path: NativePath,
) {
    let Disagreement { mismatch, count, place, .. } = &disagreement;
    let diagnostic = PendingDiagnostic::new(DiagnosticCode::Disagreement, mismatch.description());
    let diagnostic = diagnostic.subject(mismatch.name()).harness(harness).count(*count);
    account.diagnostics.add(diagnostic.path(&path).place(place));
    account.findings.push(Finding { disagreement, path });
}
