//! What calls cost, and which of them have no price.

use std::collections::BTreeSet;
use std::sync::Arc;

use harnesslens_adapter_api::event::Body;
use schemars::JsonSchema;
use serde::Serialize;

use crate::price::{NO_MODEL, Price, Usd};
use crate::scan::Row;

/// Money, in US dollars.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// An estimate at list prices: the sum of what could be priced, or `null` if nothing could.
    pub usd: Option<f64>,
    /// The model calls that `usd` leaves out. Usage that is known only as a total counts as one.
    pub unpriced_calls: u64,
    /// The models that have no price, each followed by the tier in brackets if it is that which has
    /// none. `(not recorded)` stands for the calls that name no model.
    pub unpriced_models: Vec<Arc<str>>,
    /// What the harnesses themselves recorded, for the calls where they did. It is no part of `usd`.
    pub recorded_usd: Option<f64>,
}

/// How a session records its tokens.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Metering {
    has_totals: bool,
    has_priced_totals: bool,
    has_unpriced_totals: bool,
    has_unpriced_calls_without_prompt_size: bool,
}

impl Metering {
    /// What `row` shows of it, if that is anything but the usual.
    pub fn shown_by(row: &Row<'_>) -> Option<Self> {
        let is_unpriced = matches!(row.price, Some(Price::NoRates(_)));
        match &row.event.body {
            Body::UsageReport(_) => Some(Self {
                has_totals: true,
                has_priced_totals: row.cost_usd().is_some(),
                has_unpriced_totals: is_unpriced,
                ..Self::default()
            }),
            Body::ModelResponse(call) if is_unpriced && call.usage.prompt().is_none() => {
                Some(Self { has_unpriced_calls_without_prompt_size: true, ..Self::default() })
            }
            _ => None,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.has_totals |= other.has_totals;
        self.has_priced_totals |= other.has_priced_totals;
        self.has_unpriced_totals |= other.has_unpriced_totals;
        self.has_unpriced_calls_without_prompt_size |= other.has_unpriced_calls_without_prompt_size;
    }
}

/// A running sum of costs.
#[derive(Debug, Clone, Default)]
pub struct CostSum {
    estimated: Usd,
    recorded: Usd,
    has_estimate: bool,
    unpriced_calls: u32,
    /// Whether these three are unpriced calls depends on their session: see [`Self::settle`].
    calls_without_tokens: u32,
    calls_without_tokens_or_model: u32,
    unpriced_totals: u32,
    unpriced_models: BTreeSet<Arc<str>>,
}

impl CostSum {
    pub(super) fn add(&mut self, row: &Row<'_>) {
        if let Some(recorded) = row.recorded_usd() {
            self.recorded += recorded.into();
        }
        match &row.price {
            None => {}
            Some(Price::Known(usd, _) | Price::Stored(usd)) => {
                self.estimated += *usd;
                self.has_estimate = true;
            }
            Some(Price::NoTokens) => self.calls_without_tokens += 1,
            Some(Price::NoRates(model)) => {
                match &row.event.body {
                    Body::ModelResponse(call)
                        if **model == *NO_MODEL && call.usage.total().is_none() =>
                    {
                        self.calls_without_tokens_or_model += 1;
                        return;
                    }
                    Body::UsageReport(_) => self.unpriced_totals += 1,
                    _ => self.unpriced_calls += 1,
                }
                self.unpriced_models.insert(Arc::clone(model));
            }
        }
    }

    /// Adds all of `other` that does not depend on its session.
    pub(super) fn merge(&mut self, other: &Self) {
        self.estimated += other.estimated;
        self.recorded += other.recorded;
        self.has_estimate |= other.has_estimate;
        self.unpriced_calls += other.unpriced_calls;
        self.unpriced_models.extend(other.unpriced_models.iter().cloned());
    }

    /// Adds the rest of `cell`. Where a session has both calls without tokens and totals, the
    /// totals hold those calls' tokens. So such a call is unpriced only if its own model or a total
    /// has no price, and a total is a further call only if no unpriced call stands for it.
    pub(super) fn settle(&mut self, cell: &Self, metering: Metering) {
        if !metering.has_totals {
            self.unpriced_calls += cell.calls_without_tokens;
        }
        let are_totals_priced = metering.has_priced_totals && !metering.has_unpriced_totals;
        if cell.calls_without_tokens_or_model > 0 && !are_totals_priced {
            self.unpriced_calls += cell.calls_without_tokens_or_model;
            self.unpriced_models.insert(NO_MODEL.into());
        }
        if !metering.has_unpriced_calls_without_prompt_size {
            self.unpriced_calls += cell.unpriced_totals;
        }
    }

    pub(super) fn has_recorded(&self) -> bool {
        !self.recorded.is_zero()
    }

    pub(super) fn to_cost(&self) -> Cost {
        Cost {
            usd: self.has_estimate.then(|| self.estimated.dollars()),
            unpriced_calls: self.unpriced_calls.into(),
            unpriced_models: self.unpriced_models.iter().cloned().collect(),
            recorded_usd: self.has_recorded().then(|| self.recorded.dollars()),
        }
    }
}
