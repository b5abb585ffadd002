//! `prices.toml`: the user's own rates, aliases and discount.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{PriceError, Rates};
use crate::paths::expand_tilde;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OwnPrices {
    discount_percent: Percent,
    /// A data file of the price project, to use in place of the bundled one.
    data: Option<PathBuf>,
    aliases: BTreeMap<Name, String>,
    models: BTreeMap<Name, ModelRates>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of rates; put a name with a dot in quotes")]
struct ModelRates {
    input: PerMillion,
    output: PerMillion,
    cache_read: Option<PerMillion>,
    cache_write: Option<PerMillion>,
    cache_write_1h: Option<PerMillion>,
}

impl OwnPrices {
    pub fn parse(path: &Path, text: &str) -> Result<Self, PriceError> {
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            PriceError::new(path, before.map(|it| it.matches('\n').count() + 1), error.message())
        })
    }

    /// The data file that the prices in `path` name.
    pub fn data_file(&self, path: &Path) -> Result<Option<PathBuf>, PriceError> {
        let Some(data) = self.data.clone() else { return Ok(None) };
        let data = expand_tilde(data).map_err(|error| PriceError::new(path, None, error))?;
        Ok(Some(path.parent().unwrap_or(path).join(data)))
    }

    /// What list prices are multiplied by.
    pub fn factor(&self) -> f64 {
        1.0 - self.discount_percent.0 / 100.0
    }

    pub fn alias(&self, model: &str) -> Option<&str> {
        self.aliases.get(&Name::from(model.to_owned())).map(String::as_str)
    }

    /// A lane without a rate costs as much as the one that it is a part of, as in the price data.
    pub fn rates(&self, model: &str) -> Option<Rates> {
        let own = self.models.get(&Name::from(model.to_owned()))?;
        let cache_write = own.cache_write.unwrap_or(own.input);
        let per_million = Rates {
            input: own.input.0,
            output: own.output.0,
            reasoning: own.output.0,
            cache_read: own.cache_read.unwrap_or(own.input).0,
            cache_write: cache_write.0,
            cache_write_1h: own.cache_write_1h.unwrap_or(cache_write).0,
            request: 0.0,
        };
        Some(per_million.times(1e-6))
    }
}

/// A model's name, in which case does not matter.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
struct Name(String);

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self(name.to_lowercase())
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct PerMillion(f64);

impl TryFrom<f64> for PerMillion {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e6).contains(&dollars) {
            return Ok(Self(dollars));
        }
        Err("a rate is the dollars for a million tokens, from 0 to 1000000")
    }
}

#[derive(Default, Deserialize)]
#[serde(try_from = "f64")]
struct Percent(f64);

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(percent: f64) -> Result<Self, Self::Error> {
        if (0.0..=100.0).contains(&percent) {
            return Ok(Self(percent));
        }
        Err("a discount is a percentage, from 0 to 100")
    }
}
