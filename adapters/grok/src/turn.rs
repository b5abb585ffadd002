//! The usage of a turn.
//!
//! `turn_completed` has the sum of the turn's calls, and of the subagents that it started and saw
//! finish. Those record their turns too, so their sums are taken from it. The record also says how
//! many of its calls were a subagent's, which shows whether the right sums have been found.

use std::collections::BTreeMap;

use harnesslens_adapter_api::event::{Kind, ModelResponse, UsageReport};
use harnesslens_adapter_api::json::{self, Spanned};
use harnesslens_adapter_api::{Amount, At, Emitter, Lack, Sink, StatedSum, Usage, UsageKeys};

use crate::record::{Tokens, TokensByModel};

const TICKS_PER_DOLLAR: f64 = 1e10;
/// A reply with no content leaves no update. More than this many in a turn are not believed.
const MAX_EMPTY_REPLIES: u64 = 8;

const KEYS: UsageKeys =
    UsageKeys::new("params.update.usage", &["inputTokens", "outputTokens", "cachedReadTokens"])
        .optional(&["cacheCreationTokens", "reasoningTokens"])
        .unused(&["totalTokens", "modelCalls", "numTurns", "apiDurationMs", "costUsdTicks"]);

/// What a turn was charged, its subagents included.
#[derive(Default)]
pub struct Bill {
    calls: u64,
    by_model: BTreeMap<Option<String>, Charge>,
}

#[derive(Clone, Copy)]
struct Charge {
    usage: Usage,
    ticks: Option<u64>,
}

impl Bill {
    fn parse(at: At, total: &Spanned<'_, Tokens>, out: &mut Sink<'_>) -> Result<Self, json::Error> {
        let mut bill = Self { calls: total.model_calls.unwrap_or(0), ..Self::default() };
        if let Some(rows) = total.raw.get(&["modelUsage"]) {
            let rows: TokensByModel<'_> = out.parse(at, "params.update.usage.modelUsage", rows)?;
            for (model, tokens) in rows {
                bill.by_model.insert(Some(model.into()), charge(at, &tokens, out));
            }
        }
        if bill.by_model.is_empty() {
            bill.by_model.insert(None, charge(at, total, out));
        }
        Ok(bill)
    }

    fn usage(&self) -> Usage {
        self.by_model.values().fold(Usage::new(), |sum, charge| sum.plus(charge.usage))
    }

    fn holds(&self, part: &Self) -> bool {
        part.by_model.iter().all(|(model, part)| {
            let whole = self.by_model.get(model).map(|whole| whole.usage).unwrap_or_default();
            part.usage.minus(whole).total() <= Some(0)
        })
    }

    fn subtract(&mut self, part: &Self) {
        for (model, part) in &part.by_model {
            if let Some(whole) = self.by_model.get_mut(model) {
                whole.usage = whole.usage.minus(part.usage);
                whole.ticks = whole.ticks.map(|it| it.saturating_sub(part.ticks.unwrap_or(0)));
            }
        }
    }
}

/// A turn that has not ended yet.
#[derive(Default)]
pub struct Turn {
    pub calls: Vec<Emitter<'static>>,
    pub has_subagents: bool,
}

impl Turn {
    /// Reports the turn's own usage. `subagents` are the bills that it may hold, oldest first.
    pub fn complete(
        self,
        emitter: Emitter<'static>,
        total: &Spanned<'_, Tokens>,
        subagents: &[Bill],
        out: &mut Sink<'_>,
    ) -> Result<Bill, json::Error> {
        let whole = Bill::parse(emitter.at, total, out)?;
        audit(emitter, total, whole.usage(), out);

        let seen = self.calls.len() as u64;
        let own_calls = total.num_turns.unwrap_or(seen);
        let mut unexplained = whole.calls.saturating_sub(own_calls);
        let mut own = Bill { calls: own_calls, by_model: whole.by_model.clone() };
        for subagent in subagents {
            if (1..=unexplained).contains(&subagent.calls) && own.holds(subagent) {
                own.subtract(subagent);
                unexplained -= subagent.calls;
            }
        }
        let empty_replies = own_calls.saturating_sub(seen);
        if unexplained > 0 || empty_replies > MAX_EMPTY_REPLIES {
            out.not_recorded(emitter.at, "model calls that only the sum of a turn holds");
        }
        for index in 0..empty_replies.min(MAX_EMPTY_REPLIES) {
            emitter.nth(index).emit(ModelResponse::new(Usage::new()), None, out);
        }
        for (model, charge) in own.by_model {
            let emitter = emitter.and(model.as_deref().unwrap_or_default());
            if self.has_subagents && unexplained == 0 {
                // An export that was made without the subagents' files has their tokens here.
                emitter.retract(Kind::UsageReport, out);
            }
            let usd = charge.ticks.and_then(|it| Amount::positive(it as f64 / TICKS_PER_DOLLAR));
            let report = UsageReport::new(charge.usage, "turn")
                .model(model)
                .recorded_usd(usd)
                .covering(self.calls.iter().filter_map(|call| call.time));
            emitter.emit(report, None, out);
        }
        // A subagent that outlives the turn sets the flag too, and its own file has the rest.
        if total.usage_is_incomplete == Some(true) && !self.has_subagents {
            out.not_recorded(emitter.at, "some usage of a turn that is marked as incomplete");
        }
        self.report_unbilled(own_calls, out);
        Ok(whole)
    }

    /// Reports the calls after the first `billed`.
    pub fn report_unbilled(&self, billed: u64, out: &mut Sink<'_>) {
        for call in self.calls.iter().skip(billed.try_into().unwrap_or(usize::MAX)) {
            call.gap(Lack::Usage, "the usage of a turn or a reply that did not end", out);
        }
    }
}

/// Compares the sum of the models' rows with the turn's own figures.
fn audit(emitter: Emitter<'_>, total: &Spanned<'_, Tokens>, counted: Usage, out: &mut Sink<'_>) {
    let stated = charge(emitter.at, total, out).usage;
    out.stated_sum(emitter.at, StatedSum::new(emitter.key, "usage", stated).counted(Some(counted)));
    // The host lets a sum exceed what is counted, but this one has no reason to.
    if total.total_tokens.is_some() && total.total_tokens != counted.total() {
        out.not_recorded(emitter.at, "counts that add up to the total of their turn");
    }
}

fn charge(at: At, tokens: &Spanned<'_, Tokens>, out: &mut Sink<'_>) -> Charge {
    let usage = Usage::new()
        .output(tokens.output_tokens)
        .reasoning(tokens.reasoning_tokens)
        .cache_read(tokens.cached_read_tokens)
        .cache_creation(tokens.cache_creation_tokens)
        .input_with_cache(tokens.input_tokens);
    let found =
        [usage.input, usage.output, usage.cache_read, usage.cache_creation, usage.reasoning];
    out.check_usage_if_incomplete(at, tokens.raw, &KEYS, &found);
    Charge { usage, ticks: tokens.cost_usd_ticks }
}
