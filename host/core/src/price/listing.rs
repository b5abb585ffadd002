//! One model's entry in the price data, and its rates for a call.
//!
//! The crate takes microseconds to price a call, which is longer than reading it takes. But the
//! price is linear in the tokens, between the sizes and times at which the entry changes its rates.
//! So the crate is asked for the rates once for each such [`Band`].

use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};
use harnesslens_adapter_api::Timestamp;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Rates;

const MINUTE_MILLIS: i64 = 60_000;
const DAY_MINUTES: i64 = 24 * 60;

/// The endings of a name that give a model's date, stage, effort or window, and not another model.
static QUALIFIERS: LazyLock<Regex> = LazyLock::new(|| {
    const PART: &str =
        r"latest|preview|exp|thinking|high|medium|low|v\d+(:\d+)?|\d{3,8}|\d\d-\d\d(\d\d)?";
    Regex::new(&format!(r"(?i-u)([-@:]({PART}))*(\[1m\])?$")).expect("the pattern is valid")
});

pub(super) struct Listing<'d> {
    calculator: &'d Calculator,
    provider: &'d str,
    model: String,
    /// The sizes of prompt above which other rates apply, in order.
    sizes: Vec<u64>,
    /// The times from which other rates apply, in order.
    dates: Vec<Timestamp>,
    varies_by_time_of_day: bool,
}

/// Calls of one model have the same rates if they are in the same band.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Band {
    size: usize,
    period: usize,
    minute_of_day: i64,
}

/// A key and a value that select other rates than the standard ones, such as `speed` and `fast`.
pub(super) type Tier = (&'static str, String);

#[derive(Deserialize)]
struct Entry<'a> {
    id: String,
    #[serde(borrow)]
    prices: Option<&'a RawValue>,
    price_variants: Option<&'a RawValue>,
}

impl<'d> Listing<'d> {
    /// `model_lists` are the JSON lists of the models that `calculator` has.
    pub fn new(
        calculator: &'d Calculator,
        provider: &'d str,
        model: &str,
        model_lists: impl Iterator<Item = &'d str>,
    ) -> Option<Self> {
        let mut listing = Self {
            calculator,
            provider,
            model: model.to_owned(),
            sizes: Vec::new(),
            dates: Vec::new(),
            varies_by_time_of_day: false,
        };
        let id = listing.id_for(model).filter(|id| !listing.is_only_similar_to(id))?;
        for list in model_lists {
            let entries: Vec<Entry<'_>> = serde_json::from_str(list).ok()?;
            for entry in entries.into_iter().filter(|entry| entry.id == id) {
                for prices in [entry.prices, entry.price_variants].into_iter().flatten() {
                    listing.note_changes(&serde_json::from_str(prices.get()).ok()?);
                }
            }
        }
        listing.sizes.sort_unstable();
        listing.dates.sort_unstable();
        Some(listing)
    }

    fn id_for(&self, name: &str) -> Option<String> {
        let nothing = Usage::new();
        let request = PriceRequest::new(name, &nothing).with_provider_id(self.provider);
        Some(self.calculator.calculate(&request).ok()?.model_id)
    }

    /// The data matches many models by the start of their names, so it would take `model-4-lite`
    /// or `model-41` for `model-4`. Such a name still matches without its last character.
    fn is_only_similar_to(&self, id: &str) -> bool {
        let end = QUALIFIERS.find(self.model.as_bytes()).map_or(self.model.len(), |it| it.start());
        let mut shortened = self.model[..end].to_owned();
        let is_same = shortened.eq_ignore_ascii_case(id) || self.model.eq_ignore_ascii_case(id);
        shortened.pop();
        !is_same && self.id_for(&shortened).as_deref() == Some(id)
    }

    fn note_changes(&mut self, prices: &Value) {
        self.sizes.extend(prices["start"].as_u64());
        if let Some(date) = prices["start_date"].as_str() {
            self.dates.extend(Timestamp::parse(&format!("{date}T00:00:00Z")));
        }
        self.varies_by_time_of_day |= prices["start_time"].is_string();
        let members = prices.as_object().into_iter().flat_map(|members| members.values());
        for inner in members.chain(prices.as_array().into_iter().flatten()) {
            self.note_changes(inner);
        }
    }

    pub fn band(&self, prompt: u64, time: Timestamp) -> Band {
        let minute = time.millis().div_euclid(MINUTE_MILLIS).rem_euclid(DAY_MINUTES);
        Band {
            size: self.sizes.partition_point(|&size| size < prompt),
            period: self.dates.partition_point(|&date| date <= time),
            minute_of_day: if self.varies_by_time_of_day { minute } else { 0 },
        }
    }

    /// `None` if the data has no rates for one of the `tiers`. The crate would take the standard
    /// ones, which can be a sixth of the truth.
    pub fn rates(&self, prompt: u64, time: Timestamp, tiers: &[Tier]) -> Option<Rates> {
        let mut rates = self.probe(prompt, time, &[])?;
        for count in 1..=tiers.len() {
            rates = self.probe(prompt, time, &tiers[..count]).filter(|tiered| *tiered != rates)?;
        }
        Some(rates)
    }

    /// Finds the rates by pricing a prompt in the same band, which has only one kind of token.
    fn probe(&self, prompt: u64, time: Timestamp, tiers: &[Tier]) -> Option<Rates> {
        let lower_bound = self.sizes.iter().rfind(|&&size| size < prompt);
        let tokens = lower_bound.map_or(1.0, |&size| size as f64 + 1.0);
        let since_epoch = Duration::from_millis(time.millis().try_into().unwrap_or(0));
        let time = UNIX_EPOCH.checked_add(since_epoch)?;
        let price = |kinds: &[UsageKey]| {
            let usage: Usage = kinds.iter().map(|kind| (kind.clone(), tokens)).collect();
            let mut request =
                PriceRequest::new(&self.model, &usage).with_provider_id(self.provider);
            request.price_context.extend(tiers.iter().map(|(key, value)| (*key, value.as_str())));
            self.calculator.calculate(&request.with_timestamp(time)).ok()
        };
        const INPUT: UsageKey = UsageKey::INPUT_TOKENS;
        const OUTPUT: UsageKey = UsageKey::OUTPUT_TOKENS;
        const WRITE: UsageKey = UsageKey::CACHE_WRITE_TOKENS;
        let plain = price(&[INPUT, OUTPUT])?;
        let for_tokens = Rates {
            input: plain.input_price,
            output: plain.output_price,
            reasoning: price(&[INPUT, OUTPUT, UsageKey::OUTPUT_REASONING_TOKENS])?.output_price,
            cache_read: price(&[INPUT, UsageKey::CACHE_READ_TOKENS])?.input_price,
            cache_write: price(&[INPUT, WRITE])?.input_price,
            cache_write_1h: price(&[INPUT, WRITE, UsageKey::CACHE_WRITE_1H_TOKENS])?.input_price,
            request: 0.0,
        };
        Some(Rates { request: price(&[])?.total_price, ..for_tokens.times(1.0 / tokens) })
    }
}
