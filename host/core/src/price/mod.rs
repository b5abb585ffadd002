//! Prices model calls, at list prices or at the user's own.

mod data;
mod file;
mod listing;
mod own;
mod pricer;
mod rates;
#[cfg(test)]
mod tests;
mod usd;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use self::data::PriceData;
pub use self::file::{PriceError, USUAL_FILE, usual_file};
use self::own::OwnPrices;
pub use self::pricer::{NO_MODEL, Price, Pricer};
pub use self::rates::Rates;
pub use self::usd::Usd;

/// All that calls are priced by. The default is the bundled list prices alone.
#[derive(Default)]
pub struct Prices {
    data: PriceData,
    own: OwnPrices,
    file: Option<PathBuf>,
}

/// What the costs in a result rest on.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PriceBasis {
    /// Says in words that `cost.usd` is an estimate, and at which prices.
    pub description: String,
    /// The date of the price data. For a data file of the user's, that of its last change.
    pub date: String,
    /// The user's own file of prices, if there is one.
    pub file: Option<String>,
}

impl Prices {
    /// Reads the user's own prices, or a data file of the genai-prices project.
    pub fn load(path: &Path) -> Result<Self, PriceError> {
        let text = file::read(path)?;
        let file = Some(path.to_owned());
        if file::is_json(path, &text) {
            return Ok(Self { data: PriceData::parse(path, &text)?, file, ..Self::default() });
        }
        let own = OwnPrices::parse(path, &text)?;
        let data = match own.data_file(path)? {
            Some(data_file) => PriceData::parse(&data_file, &file::read(&data_file)?)?,
            None => PriceData::default(),
        };
        Ok(Self { data, own, file })
    }

    pub fn basis(&self) -> PriceBasis {
        let date = self.data.date().to_owned();
        let file = self.file.as_ref().map(|path| path.display().to_string());
        let own = file.as_ref().map(|file| format!(", with {file}")).unwrap_or_default();
        PriceBasis { description: format!("an estimate at list prices of {date}{own}"), date, file }
    }
}
