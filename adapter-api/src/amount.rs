//! Numbers with a fraction, in a form that compares and adds up exactly.

use serde::{Deserialize, Serialize};

/// An amount such as dollars or percent, to twelve decimal places, from 0 to about 18 million.
///
/// ```
/// # use harnesslens_adapter_api::Amount;
/// assert_eq!(Amount::new(0.1 + 0.2), Amount::new(0.3));
/// assert_eq!(Amount::new(0.3).map(Amount::to_f64), Some(0.3));
/// assert_eq!(Amount::new(-1.0), None);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Amount(pub(crate) u64);

impl Amount {
    /// The nearest amount, or `None` if `value` is out of range.
    pub fn new(value: f64) -> Option<Self> {
        let trillionths = (value * 1e12).round();
        (0.0..u64::MAX as f64).contains(&trillionths).then_some(Self(trillionths as u64))
    }

    /// Like [`Self::new`], but `None` for 0 too. Harnesses write a cost of 0 where they know none.
    pub fn positive(value: f64) -> Option<Self> {
        Self::new(value).filter(|amount| amount.0 > 0)
    }

    /// The amount, times 10^12.
    pub fn trillionths(self) -> u64 {
        self.0
    }

    /// The nearest floating-point number.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1e12
    }
}
