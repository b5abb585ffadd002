//! Takes note of the model calls whose tokens are not all in the totals.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::wire::{Code, Place, Problem};
use harnesslens_adapter_api::{Key, Lack};

use super::corrections::PendingRetraction;
use super::{Collator, CurrentSource};
use crate::privacy;
use crate::scan::observer::Observer;
use crate::scan::row::UnrecordedCall;

impl<O: Observer> Collator<'_, O> {
    /// Takes a problem that says what one model call lacks.
    pub(super) fn gap(&mut self, current: &mut CurrentSource, problem: &Problem<'_>) {
        let Some(lack) = problem.lack else { return };
        let is_first = problem.call.is_none_or(|call| self.ledger.enter_gap(call, lack));
        // A gap with no time may be in any window.
        let in_window = problem.time.is_none() || self.setting.selection.window.holds(problem.time);
        if !(is_first && in_window && !current.dedup_only) {
            return;
        }
        match current.agent {
            Some(agent) => {
                let what = privacy::one_line(problem.cause.as_deref().unwrap_or_default());
                let what = self.table.names.get(&what);
                let session = self.table[agent].session;
                if lack == Lack::Call && self.table[session].selected {
                    let call = UnrecordedCall { session, agent, time: problem.time, what: &what };
                    self.observer.unrecorded(&call);
                }
                current.account.gaps.add(session, lack, what);
            }
            None => current.report(problem),
        }
    }

    /// Whether the source that has just ended makes the totals partial.
    pub(super) fn lacks_a_part(&self, current: &CurrentSource) -> bool {
        let account = &current.account;
        // A session's main agent begins before its subagents, and so is read before them.
        let is_orphan = account.sessions.iter().any(|&it| !self.table[it].has_main_agent);
        account.diagnostics.makes_partial()
            || !account.gaps.is_empty()
            || account.sessions.iter().any(|&it| self.table[it].totals_across_window > 0)
            || (is_orphan && !self.setting.plan.is_named_file(account.source))
    }

    /// Clears and reports the token counts of `event` that are too large to be added up.
    pub(super) fn bound_usage(
        &mut self,
        current: &mut CurrentSource,
        id: Key,
        place: &Place<'_>,
        event: &mut Event<'_>,
    ) {
        let usage = match &mut event.body {
            Body::ModelResponse(response) => &mut response.usage,
            Body::UsageReport(report) => &mut report.usage,
            _ => return,
        };
        if !self.tokens.add(usage) {
            let cause = "a token count is too large to be added up, and is left out";
            let problem =
                Problem::new(Code::LimitExceeded).place(Some(place.clone())).cause(Some(cause));
            current.report(&problem);
            current.retractions.push(PendingRetraction {
                id,
                is_usage_report: false,
                time: event.time,
            });
        }
    }
}
