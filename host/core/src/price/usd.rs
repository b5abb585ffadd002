//! Money.

use std::ops::AddAssign;

use harnesslens_adapter_api::Amount;

const PER_DOLLAR: f64 = 1e12;

/// US dollars, in whole trillionths, so that a sum does not depend on the order of its parts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(u128);

impl Usd {
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * PER_DOLLAR).round() as u128)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / PER_DOLLAR
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

impl From<Amount> for Usd {
    fn from(dollars: Amount) -> Self {
        Self(dollars.trillionths().into())
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}
