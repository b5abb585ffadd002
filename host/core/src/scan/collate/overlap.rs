//! Decides between an event in a transcript and its stored copies, as an export would.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::wire::Scope;

use super::{Collator, CurrentSource};
use crate::index::AgentIndex;
use crate::scan::observer::Observer;
use crate::scan::row::Call;
use crate::store::Rank;

/// What the transcripts have shown, for the stored events that are read after them.
#[derive(Default)]
pub(super) struct Overlap {
    /// The ids of events that an earlier release should not have stored.
    retracted: HashSet<Key>,
    /// The ids of events that were left to their stored copies.
    left_to_export: HashSet<Key>,
    /// By the key of a session's former id, and then by its agent's.
    renamed: HashMap<Key, HashMap<Option<Key>, AgentIndex>>,
    /// The calls that a later source may yet answer, by their ids.
    unanswered: BTreeMap<Key, Call>,
}

impl Overlap {
    pub(super) fn retract(&mut self, id: Key) {
        if !self.left_to_export.contains(&id) {
            self.retracted.insert(id);
        }
    }

    pub(super) fn is_retracted(&self, id: Key) -> bool {
        self.retracted.contains(&id)
    }

    pub(super) fn rename(&mut self, former: &Scope<'_>, agent: AgentIndex) {
        let agents = self.renamed.entry(Key::new(&former.session_id)).or_default();
        agents.insert(former.agent_id.as_deref().map(Key::new), agent);
    }

    /// The agent that an earlier release stored under these ids.
    pub(super) fn renamed(&self, session: &str, agent: Option<&str>) -> Option<AgentIndex> {
        self.renamed.get(&Key::new(session))?.get(&agent.map(Key::new)).copied()
    }

    pub(super) fn answer(&mut self, call: &Call) {
        self.unanswered.remove(&call.id);
    }
}

impl<O: Observer> Collator<'_, O> {
    /// Whether a later source has the copy of `event` that is to count.
    pub(super) fn leaves_to_export(&mut self, current: &CurrentSource, event: &Event<'_>) -> bool {
        let Some(overlap) = &mut self.overlap else { return false };
        let claims = &self.setting.plan.claims;
        let planned = &self.setting.plan.sources[current.account.source];
        let id = self.ledger.id(event.key, event.body.tag());
        if planned.is_export() {
            return claims.get(id).is_some_and(|claim| claim.source != current.account.source);
        }
        let rank = Rank::of(&event.body);
        let is_report = matches!(event.body, Body::UsageReport(_));
        let is_left = match claims.get(id) {
            _ if overlap.is_retracted(id) => false,
            // The export has its tokens by call, and what is left of the report.
            claim if is_report && claims.is_superseded(id) => {
                claim.is_none_or(|claim| claim.rank < rank)
            }
            None => false,
            // Without its parent's file, a fork's report includes the parent's cost.
            Some(claim) if let Body::CostReport(report) = &event.body => {
                planned.source.copied_from_home.is_some()
                    && claim.recorded_usd < Some(report.recorded_usd)
            }
            Some(claim) if claim.rank == rank => {
                claims.is_from_parent(claim, &planned.source)
                    && !overlap.renamed.contains_key(&claim.session)
            }
            // A transcript's report shrinks as the harness records more of its calls.
            Some(claim) => {
                claim.rank > rank
                    && claim.is_current
                    && (!is_report || planned.source.running_total.is_some())
            }
        };
        if is_left {
            overlap.left_to_export.insert(id);
        }
        is_left
    }

    /// Takes a counted call that its own source does not answer.
    pub(super) fn leave_unanswered(&mut self, call: Call) {
        match &mut self.overlap {
            Some(overlap) => {
                overlap.unanswered.insert(call.id, call);
            }
            None => self.observer.unanswered(&call),
        }
    }

    pub(super) fn report_unanswered(&mut self) {
        for call in self.overlap.iter().flat_map(|overlap| overlap.unanswered.values()) {
            self.observer.unanswered(call);
        }
    }
}
