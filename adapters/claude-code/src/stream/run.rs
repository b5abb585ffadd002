//! Counts the calls of one run, and then the tokens that only its result has.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use harnesslens_adapter_api::event::{CostReport, UsageReport};
use harnesslens_adapter_api::{Amount, Emitter, Key, Lack, Sink, StatedSum, Usage, UsageKeys};

use super::line::{ByModel, Line};
use crate::record::Message;
use crate::{placeholder, relay, tokens};

const IN_RESULT: UsageKeys = tokens::keys_at("usage");
const BY_MODEL: UsageKeys = UsageKeys::new(
    "modelUsage",
    &["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"],
);

/// Tokens by the name of their model, which is empty if it is not known.
type Sums = BTreeMap<String, Usage>;

#[derive(Default)]
pub(super) struct Run {
    calls: Vec<Call>,
    seen: HashSet<Key>,
    /// For each agent, the id of its last line if that was a reply.
    replying: HashMap<Option<String>, Key>,
    /// The running totals in the last result.
    earlier: Sums,
    earlier_usd: f64,
}

struct Call {
    emitter: Emitter<'static>,
    agent: Option<String>,
    model: String,
    usage: Usage,
}

impl Run {
    pub(super) fn has_replies(&self) -> bool {
        !self.calls.is_empty()
    }

    pub(super) fn user_line(&mut self, agent: Option<&str>) {
        self.replying.remove(&agent.map(str::to_owned));
    }

    /// Emits the call of `message`, if this is its first line.
    pub(super) fn reply(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        emitter.skip("streamed_row", out);
        let agent = line.parent_tool_use_id.as_deref().map(str::to_owned);
        let id = message.id.as_deref().map_or(emitter.key, Key::new);
        let is_unique = message
            .id
            .as_ref()
            .is_some_and(|id| relay::looks_unique(id, line.request_id.is_some()));
        let goes_on = self.replying.insert(agent.clone(), id) == Some(id);
        if goes_on || (is_unique && !self.seen.insert(id)) {
            return;
        }
        let emitter = if is_unique { emitter.key(id) } else { emitter };
        let mut response = tokens::own_call(emitter.at, message, out);
        if message.stop_reason.is_none() {
            response.usage.output = None;
            response.usage.reasoning = None;
        }
        let model = message.model.as_deref().unwrap_or_default().to_owned();
        self.calls.push(Call { emitter, agent, model, usage: response.usage });
        emitter.emit(response.response_id(message.id.as_ref()), None, out);
    }

    /// Reports what the `result` adds to the calls.
    pub(super) fn end(
        &mut self,
        emitter: Emitter<'static>,
        result: &Line<'_>,
        session: &str,
        out: &mut Sink<'_>,
    ) {
        emitter.skip("running_total", out);
        let (totals, usd) = self.since_last_result(emitter, result, out);
        if let Some(usd) = usd.and_then(Amount::positive) {
            emitter.emit(CostReport::new(usd, "result"), None, out);
        }
        let has_subagents = self.calls.iter().any(|call| call.agent.is_some());
        let totals = match (totals, &result.usage) {
            (Some(totals), _) => totals,
            (None, Some(main)) => {
                let subagents_calls = self.calls.extract_if(.., |call| call.agent.is_some());
                report_gaps(subagents_calls, session, out);
                out.enter(session, None);
                Sums::from([(String::new(), tokens::call(emitter.at, main, &IN_RESULT, out).usage)])
            }
            (None, None) => {
                out.missing(emitter.at, "usage");
                Sums::new()
            }
        };
        let stated = sum(totals.values());
        // A run that has crashed can end with a result of zeros.
        if stated.total().unwrap_or(0) == 0 {
            return self.abandon(session, out);
        }
        let calls = mem::take(&mut self.calls);
        let counted = sum(calls.iter().map(|call| &call.usage));
        out.stated_sum(
            emitter.at,
            StatedSum::new(emitter.key, "result", stated).counted(Some(counted)),
        );
        if calls.is_empty() {
            out.not_recorded(emitter.at, "the single model calls and tool calls of a headless run");
        } else if has_subagents && stated.prompt() > counted.prompt() {
            out.not_recorded(
                emitter.at,
                "some of a headless run's model calls, but for their tokens",
            );
        }
        let main = result.usage.as_deref();
        for (model, rest) in remainders(totals, &calls) {
            if rest.total() > Some(0) {
                let report = UsageReport::new(rest, "result")
                    .model(Some(&model).filter(|model| !model.is_empty()))
                    .speed(main.and_then(|main| main.speed.as_ref()))
                    .service_tier(main.and_then(|main| main.service_tier.as_ref()));
                emitter.and(&model).emit(report, None, out);
            }
        }
    }

    /// The tokens of all agents, if the result has them, and the cost.
    fn since_last_result(
        &mut self,
        emitter: Emitter<'_>,
        result: &Line<'_>,
        out: &mut Sink<'_>,
    ) -> (Option<Sums>, Option<f64>) {
        let running = result.model_usage.as_ref().map(|models| sums(emitter, models, out));
        let earlier = mem::replace(&mut self.earlier, running.clone().unwrap_or_default());
        let earlier_usd = mem::replace(&mut self.earlier_usd, result.total_cost_usd.unwrap_or(0.0));
        if let Some(models) = &result.model_usage_since_last_result {
            let usd = models.values().map(|model| model.cost_usd).sum();
            return (Some(sums(emitter, models, out)), usd);
        }
        let Some(mut totals) = running.filter(|totals| !totals.is_empty()) else {
            return (None, result.total_cost_usd);
        };
        // A new process may have begun again from zero. Its totals then lack the earlier tokens.
        let own = result.usage.as_ref().and_then(|main| main.lanes().total()).unwrap_or(0);
        let if_continued = sum(earlier.values()).total().unwrap_or(0).saturating_add(own);
        if sum(totals.values()).total() < Some(if_continued) {
            return (Some(totals), result.total_cost_usd);
        }
        for (model, usage) in &mut totals {
            *usage = usage.minus(earlier.get(model).copied().unwrap_or_default());
        }
        (Some(totals), result.total_cost_usd.map(|usd| usd - earlier_usd))
    }

    /// Reports the calls whose output no result holds.
    pub(super) fn abandon(&mut self, session: &str, out: &mut Sink<'_>) {
        report_gaps(self.calls.drain(..), session, out);
    }
}

fn report_gaps(calls: impl Iterator<Item = Call>, session: &str, out: &mut Sink<'_>) {
    for call in calls.filter(|call| call.usage.output.is_none()) {
        out.enter(session, call.agent.as_deref());
        call.emitter.gap(Lack::Output, placeholder::WHAT, out);
    }
}

fn sums(emitter: Emitter<'_>, models: &ByModel<'_>, out: &mut Sink<'_>) -> Sums {
    let mut sums = Sums::new();
    for (name, model) in models {
        out.check_usage(emitter.at, model.raw, &BY_MODEL);
        let usage = Usage::new()
            .input(model.input_tokens)
            .output(model.output_tokens)
            .cache_read(model.cache_read_input_tokens)
            .cache_creation(model.cache_creation_input_tokens)
            .cache_creation_1h(model.cache_creation_ephemeral1h_input_tokens);
        let name = model.canonical_model.as_deref().unwrap_or(name).trim_end_matches("[1m]");
        let sum = sums.entry(name.to_owned()).or_default();
        *sum = sum.plus(usage);
    }
    sums
}

/// What is left of `totals` without `calls`: by model, unless the two name a model differently.
fn remainders(mut totals: Sums, calls: &[Call]) -> Sums {
    if calls.iter().any(|call| !totals.contains_key(&call.model)) {
        let is_one_model = totals.len() == 1 && calls.iter().all(|it| it.model == calls[0].model);
        let model = if is_one_model { calls[0].model.clone() } else { String::new() };
        let counted = sum(calls.iter().map(|call| &call.usage));
        return Sums::from([(model, sum(totals.values()).minus(counted))]);
    }
    for call in calls {
        totals.entry(call.model.clone()).and_modify(|rest| *rest = rest.minus(call.usage));
    }
    totals
}

fn sum<'u>(parts: impl Iterator<Item = &'u Usage>) -> Usage {
    parts.fold(Usage::new(), |sum, &part| sum.plus(part))
}
