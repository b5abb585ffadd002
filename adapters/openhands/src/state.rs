//! Reads a state file.

use harnesslens_adapter_api::{
    Amount, At, Emitter, Key, Record, Sink, StatedSum, Usage, json, skip_reason,
};

use crate::calls::{self, Call, Waiting};
use crate::record::{Metrics, State};

/// What a state file says about its agent.
#[derive(Default)]
pub struct Summary {
    pub workspace: Option<String>,
    pub own: Waiting,
    /// The calls of its subagents.
    pub repeated: Waiting,
    /// The costs that cannot be given to single calls.
    pub loose_costs: Vec<(Emitter<'static>, Amount)>,
}

impl Summary {
    pub fn read(
        record: Record<'_>,
        agent: Key,
        family: Key,
        out: &mut Sink<'_>,
    ) -> Result<Self, json::Error> {
        let state: State<'_> = record.parse(out)?;
        let at = record.at;
        out.skip(at, skip_reason::BOOKKEEPING);
        out.title(state.tags.and_then(|tags| tags.title));
        let workspace = state.workspace.working_dir.map(String::from);
        let mut summary = Self { workspace, ..Self::default() };
        for (used_for, metrics) in &state.stats.usage_to_metrics {
            // Another harness did that work. Its counts are for whole turns, in its own lanes.
            if *used_for == "acp-managed" {
                out.unknown(at, agent, None, used_for);
                continue;
            }
            let mut calls = calls::list(at, used_for, metrics, out);
            if used_for.starts_with("task:") || used_for.starts_with("delegate:") {
                summary.repeated.extend(calls);
                continue;
            }
            report_sum(at, agent.and(used_for), metrics, &calls, out);
            if !metrics.costs.is_empty() && metrics.costs.len() != calls.len() {
                for call in &mut calls {
                    call.has_loose_cost = true;
                }
                for (index, cost) in (0..).zip(&metrics.costs) {
                    let key = family.nth(cost.timestamp.to_bits()).nth(index);
                    let emitter = Emitter::new(at, key, cost.time());
                    summary.loose_costs.extend(Amount::positive(cost.cost).map(|it| (emitter, it)));
                }
            }
            summary.own.extend(calls);
        }
        Ok(summary)
    }
}

fn report_sum(at: At, key: Key, metrics: &Metrics<'_>, calls: &[Call], out: &mut Sink<'_>) {
    let Some(sum) = &metrics.accumulated_token_usage else { return };
    let counted = calls.iter().fold(Usage::new(), |sum, call| sum.plus(call.response.usage));
    let stated = StatedSum::new(key, "accumulated_token_usage", calls::usage(sum));
    out.stated_sum(at, stated.counted(Some(counted)));
}
