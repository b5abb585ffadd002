//! Passes on an adapter's corrections to stored rows, as far as they are in the selection.

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::wire::{self, Scope};

use super::{Collator, Current};
use crate::scan::ledger::Original;
use crate::scan::{Observer, Renaming, Retraction};

impl<O: Observer> Collator<'_, O> {
    /// Outside the selection, a row would go and the rows that replace it would not come.
    pub(super) fn retract(&self, current: &mut Current, retraction: &wire::Retraction<'_>) {
        let is_selected = current.agent.is_none_or(|agent| self.roster.session_of(agent).selected);
        if is_selected && self.reader.selection.window.holds(retraction.time) {
            let id = self.ledger.id(retraction.key, &retraction.kind);
            let is_usage_report = retraction.kind == Kind::UsageReport.tag();
            current.retractions.push((id, is_usage_report, retraction.time));
        }
    }

    /// Only at the end of a source is it known which of its retracted ids it has used again.
    pub(super) fn deliver_retractions(&mut self, current: &Current) {
        let harness = self.reader.harnesses[current.harness].id();
        for &(id, is_usage_report, time) in &current.retractions {
            let is_replaced = match self.ledger.original(id) {
                Original::Unseen => false,
                Original::InThisSource => true,
                // A copy has no say over its original.
                Original::InAnotherSource => continue,
            };
            self.observer.retraction(&Retraction {
                harness,
                id,
                is_usage_report,
                time,
                is_replaced,
            });
        }
    }

    pub(super) fn rename(&mut self, current: &Current, former: &Scope<'_>) {
        let Some(agent) = current.agent else { return };
        let session = self.roster.session_of(agent);
        if session.selected {
            self.observer.renaming(&Renaming {
                harness: self.reader.harnesses[current.harness].id(),
                former,
                session_id: &session.id,
                agent_id: self.roster[agent].id.as_deref(),
            });
        }
    }
}
