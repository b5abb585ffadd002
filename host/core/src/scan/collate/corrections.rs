//! Passes on an adapter's corrections to stored rows, as far as they are in the selection.

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::wire::{self, Scope};
use harnesslens_adapter_api::{Key, Timestamp};

use super::{Collator, CurrentSource};
use crate::scan::ledger::Original;
use crate::scan::observer::Observer;
use crate::scan::row::{Renaming, Retraction};

/// A retraction that waits for the end of its source.
pub(super) struct PendingRetraction {
    pub id: Key,
    pub is_usage_report: bool,
    pub time: Option<Timestamp>,
}

impl<O: Observer> Collator<'_, O> {
    /// A retraction outside the selection is dropped: the rows that replace it are not exported.
    pub(super) fn retract(&self, current: &mut CurrentSource, retraction: &wire::Retraction<'_>) {
        let is_selected = current.agent.is_none_or(|agent| self.table.session_of(agent).selected);
        if is_selected && self.setting.selection.window.holds(retraction.time) {
            let id = self.ledger.id(retraction.key, &retraction.kind);
            let is_usage_report = retraction.kind == Kind::UsageReport.tag();
            current.retractions.push(PendingRetraction {
                id,
                is_usage_report,
                time: retraction.time,
            });
        }
    }

    /// Only at the end of a source is it known which of its retracted ids it has used again.
    pub(super) fn deliver_retractions(&mut self, current: &CurrentSource) {
        let harness = self.setting.harnesses[current.harness].id();
        for &PendingRetraction { id, is_usage_report, time } in &current.retractions {
            let is_replaced = match self.ledger.original(id) {
                Original::Unseen => false,
                Original::InThisSource => true,
                // This source has only a copy. The source of the original retracts it if need be.
                Original::InAnotherSource => continue,
            };
            if let Some(overlap) = self.overlap.as_mut().filter(|_| !is_replaced) {
                overlap.retract(id);
            }
            self.observer.retraction(&Retraction {
                harness,
                id,
                is_usage_report,
                time,
                is_replaced,
            });
        }
    }

    pub(super) fn rename(&mut self, current: &CurrentSource, former: &Scope<'_>) {
        let Some(agent) = current.agent else { return };
        if let Some(overlap) = &mut self.overlap {
            overlap.rename(former, agent);
        }
        let session = self.table.session_of(agent);
        if session.selected {
            self.observer.renaming(&Renaming {
                harness: self.setting.harnesses[current.harness].id(),
                former,
                session_id: &session.id,
                agent_id: self.table[agent].id.as_deref(),
            });
        }
    }
}
