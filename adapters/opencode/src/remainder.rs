//! The usage that only a session's totals hold.
//!
//! Version 2 adds every call to the totals in the session's row. The call that writes the title has
//! no message, and a revert deletes messages without lowering the totals.

use harnesslens_adapter_api::{Amount, Usage};

use crate::record::{Buckets, Tokens};

/// A session's totals, less the messages that have been read.
#[derive(Default)]
pub struct Remainder {
    /// `None` if they cannot be known.
    tokens: Option<Buckets>,
    usd: f64,
}

impl Remainder {
    pub fn new(tokens: Option<Buckets>, usd: Option<f64>) -> Self {
        Self { tokens, usd: usd.unwrap_or(0.0) }
    }

    /// Subtracts a message's tokens. If the totals are too low for that, they cannot be trusted.
    pub fn deduct(&mut self, tokens: &Tokens<'_>, usd: Option<f64>) {
        self.usd -= usd.unwrap_or(0.0);
        let Some(left) = &mut self.tokens else { return };
        for (left, spent) in left.iter_mut().zip(tokens.buckets()) {
            let Some(rest) = left.checked_sub(spent) else { return self.forget() };
            *left = rest;
        }
    }

    /// For a message whose share of the totals is not known, and may be counted by other means.
    pub fn forget(&mut self) {
        self.tokens = None;
    }

    pub fn is_known(&self) -> bool {
        self.tokens.is_some()
    }

    pub fn usd(&self) -> Option<Amount> {
        Amount::positive(self.usd)
    }

    /// What is left, if anything is.
    pub fn usage(&self) -> Option<Usage> {
        let [input, output, reasoning, read, write] = self.tokens.filter(|&left| left != [0; 5])?;
        let usage = Usage::new()
            .input(Some(input))
            .output(Some(output.saturating_add(reasoning)))
            .reasoning(Some(reasoning))
            .cache_read(Some(read))
            .cache_creation(Some(write));
        Some(usage)
    }
}
