//! Prices the calls of one pass.

use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Timestamp, Usage};

use super::listing::{Band, Listing, Tier};
use super::{Prices, Rates, Usd};

/// What stands for the model of a call that names none.
pub const NO_MODEL: &str = "(not recorded)";
/// A result lists this many models without a price. The others share one name.
const MAX_UNPRICED_NAMES: usize = 1000;
const OTHER: &str = "(other)";
/// The speeds and service tiers that have the standard rates.
const STANDARD: [&str; 5] = ["", "standard", "standard_only", "default", "auto"];

/// What a model call or a usage report costs.
#[derive(Debug, Clone, PartialEq)]
pub enum Price {
    Known(Usd, Rates),
    /// What an export holds for a call whose model has no rates here.
    Stored(Usd),
    /// There are no rates for this model, whose name is followed by any tiers in brackets.
    NoRates(Arc<str>),
    /// There are rates, and no tokens are recorded.
    NoTokens,
}

impl Price {
    pub fn usd(&self) -> Option<Usd> {
        if let Self::Known(usd, _) | Self::Stored(usd) = self { Some(*usd) } else { None }
    }
}

/// The facts of a call that its rates depend on, apart from its size and time.
#[derive(Clone, Copy)]
struct Terms<'a> {
    model: Option<&'a str>,
    billed_model: Option<&'a str>,
    provider: Option<&'a str>,
    speed: Option<&'a str>,
    service_tier: Option<&'a str>,
}

impl Terms<'_> {
    fn write_key(self, key: &mut String) {
        key.clear();
        for fact in [self.model, self.billed_model, self.provider, self.speed, self.service_tier] {
            key.push_str(fact.unwrap_or_default());
            key.push('\0');
        }
    }

    fn tiers(self) -> Vec<Tier> {
        let service_key =
            if self.service_tier == Some("batch") { "processing" } else { "service_tier" };
        let mut tiers = Vec::new();
        for (key, value) in [("speed", self.speed), (service_key, self.service_tier)] {
            let value = value.unwrap_or_default().to_lowercase();
            if !STANDARD.contains(&value.as_str()) {
                tiers.push((key, value));
            }
        }
        tiers
    }
}

/// How the calls with the same [`Terms`] are priced.
struct Tariff<'p> {
    own: Option<Rates>,
    listing: Option<Listing<'p>>,
    tiers: Vec<Tier>,
    by_band: HashMap<Band, Option<Rates>>,
    /// What it is called where it has no rates.
    name: Arc<str>,
}

impl<'p> Tariff<'p> {
    fn new(terms: Terms<'_>, prices: &'p Prices) -> Self {
        let tiers = terms.tiers();
        let recorded = terms.model.filter(|model| !model.is_empty()).unwrap_or(NO_MODEL);
        let billed = terms.billed_model.unwrap_or(recorded);
        let priced_as = prices.own.alias(recorded).or(prices.own.alias(billed)).unwrap_or(billed);
        let names = [recorded, priced_as].map(|model| with_tiers(model, &tiers));
        Self {
            own: names.iter().find_map(|name| prices.own.rates(name)),
            listing: prices.data.find(priced_as, terms.provider),
            tiers,
            by_band: HashMap::default(),
            name: names[0].as_str().into(),
        }
    }

    fn rates(&mut self, prompt: u64, time: Timestamp, list_factor: f64) -> Option<Rates> {
        if self.own.is_some() {
            return self.own;
        }
        let listing = self.listing.as_ref()?;
        *self.by_band.entry(listing.band(prompt, time)).or_insert_with(|| {
            listing.rates(prompt, time, &self.tiers).map(|rates| rates.times(list_factor))
        })
    }
}

/// `model (fast)`
fn with_tiers(model: &str, tiers: &[Tier]) -> String {
    let values: Vec<&str> = tiers.iter().map(|(_, value)| value.as_str()).collect();
    if values.is_empty() { model.to_owned() } else { format!("{model} ({})", values.join(", ")) }
}

pub struct Pricer<'p> {
    prices: &'p Prices,
    /// The time of the calls that record none.
    now: Option<Timestamp>,
    tariffs: Vec<Tariff<'p>>,
    indexes: HashMap<String, usize>,
    unlisted: usize,
    /// A buffer for the key into `indexes`.
    key: String,
}

impl<'p> Pricer<'p> {
    pub fn new(prices: &'p Prices) -> Self {
        Self {
            prices,
            now: Timestamp::from_millis(jiff::Timestamp::now().as_millisecond()),
            tariffs: Vec::new(),
            indexes: HashMap::default(),
            unlisted: 0,
            key: String::new(),
        }
    }

    /// `None` for an event that is neither a model call nor a report of tokens.
    pub fn price(&mut self, body: &Body<'_>, time: Option<Timestamp>) -> Option<Price> {
        match body {
            Body::ModelResponse(call) => {
                let terms = Terms {
                    model: call.model.as_deref(),
                    billed_model: call.billed_model.as_deref(),
                    provider: call.provider.as_deref(),
                    speed: call.speed.as_deref(),
                    service_tier: call.service_tier.as_deref(),
                };
                self.price_at(terms, call.usage, call.usage.prompt().unwrap_or(0), time)
            }
            Body::UsageReport(report) if report.usage.total() > Some(0) => {
                let terms = Terms {
                    model: report.model.as_deref(),
                    billed_model: None,
                    provider: report.provider.as_deref(),
                    speed: report.speed.as_deref(),
                    service_tier: report.service_tier.as_deref(),
                };
                // A total does not show how long its prompts were, so none is taken to be long.
                self.price_at(terms, report.usage, 0, time)
            }
            _ => None,
        }
    }

    fn price_at(
        &mut self,
        terms: Terms<'_>,
        usage: Usage,
        prompt: u64,
        time: Option<Timestamp>,
    ) -> Option<Price> {
        let time = time.or(self.now)?;
        let list_factor = self.prices.own.factor();
        let tariff = self.tariff(terms);
        Some(match tariff.rates(prompt, time, list_factor) {
            None => Price::NoRates(Arc::clone(&tariff.name)),
            Some(_) if usage.total().is_none() => Price::NoTokens,
            Some(rates) => Price::Known(rates.cost(usage), rates),
        })
    }

    fn tariff(&mut self, terms: Terms<'_>) -> &mut Tariff<'p> {
        terms.write_key(&mut self.key);
        if let Some(&index) = self.indexes.get(&self.key) {
            return &mut self.tariffs[index];
        }
        let mut tariff = Tariff::new(terms, self.prices);
        if tariff.own.is_none() && tariff.listing.is_none() {
            self.unlisted += 1;
            if self.unlisted > MAX_UNPRICED_NAMES {
                tariff.name = OTHER.into();
            }
        }
        self.indexes.insert(self.key.clone(), self.tariffs.len());
        self.tariffs.push_mut(tariff)
    }
}
