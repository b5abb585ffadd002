//! Passes on the limits of a plan, as far as they are in the selection and are no copies.

use harnesslens_adapter_api::PlanLimits;

use super::{Collator, CurrentSource};
use crate::scan::observer::Observer;
use crate::scan::row::LimitsRecord;

impl<O: Observer> Collator<'_, O> {
    pub(super) fn plan_limits(&mut self, current: &CurrentSource, limits: &PlanLimits<'_>) {
        let is_original = self.ledger.enter_statement(limits.key, "plan_limits");
        if let Some(agent) = current.agent
            && is_original
            && self.setting.selection.window.holds(Some(limits.time))
        {
            let session = self.table[agent].session;
            // A request that is refused for being over the limit leaves no other trace.
            self.table[session].in_window = true;
            let harness = self.setting.harnesses[current.harness].id();
            self.observer.plan_limits(&LimitsRecord { harness, session, limits });
        }
    }
}
