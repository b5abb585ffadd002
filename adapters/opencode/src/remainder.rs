//! The usage that only a session's totals hold.
//!
//! Version 2 adds every call to the totals in the session's row. The call that writes the title has
//! no message, and a revert deletes messages without lowering the totals.

use harnesslens_adapter_api::{Amount, Key, StatedSum, Usage};

use crate::record::{Buckets, Tokens};

/// A session's totals, less the messages that have been read.
#[derive(Default)]
pub struct Remainder {
    /// `None` if they cannot be compared with the messages.
    totals: Option<Buckets>,
    in_messages: Buckets,
    usd: f64,
}

impl Remainder {
    pub fn new(totals: Option<Buckets>, usd: Option<f64>) -> Self {
        Self { totals, in_messages: [0; 5], usd: usd.unwrap_or(0.0) }
    }

    pub fn deduct(&mut self, tokens: &Tokens<'_>, usd: Option<f64>) {
        self.usd -= usd.unwrap_or(0.0);
        for (sum, spent) in self.in_messages.iter_mut().zip(tokens.buckets()) {
            *sum = sum.saturating_add(spent);
        }
    }

    /// For a message whose share of the totals is not known, and may be counted by other means.
    pub fn forget(&mut self) {
        self.totals = None;
    }

    pub fn is_known(&self) -> bool {
        self.left().is_some()
    }

    pub fn usd(&self) -> Option<Amount> {
        Amount::positive(self.usd)
    }

    /// What is left, if anything is.
    pub fn usage(&self) -> Option<Usage> {
        self.left().filter(|&left| left != [0; 5]).map(lanes)
    }

    /// The totals, beside the messages and what is left.
    pub fn stated_sum(&self, key: Key) -> Option<StatedSum<'static>> {
        let stated = lanes(self.totals.filter(|&totals| totals != [0; 5])?);
        let counted = lanes(self.in_messages).plus(self.usage().unwrap_or_default());
        Some(StatedSum::new(key, "session_v2", stated).counted(Some(counted)))
    }

    /// `None` also if the totals are too low for the messages, and so cannot be trusted.
    fn left(&self) -> Option<Buckets> {
        let mut left = self.totals?;
        for (left, spent) in left.iter_mut().zip(self.in_messages) {
            *left = left.checked_sub(spent)?;
        }
        Some(left)
    }
}

fn lanes([input, output, reasoning, read, write]: Buckets) -> Usage {
    Usage::new()
        .input(Some(input))
        .output(Some(output.saturating_add(reasoning)))
        .reasoning(Some(reasoning))
        .cache_read(Some(read))
        .cache_creation(Some(write))
}
