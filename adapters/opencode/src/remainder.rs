//! The usage that only a session's totals hold.
//!
//! Version 2 adds every call to the totals in the session's row. The call that writes the title has
//! no message, and a revert deletes messages without lowering the totals.

use harnesslens_adapter_api::Usage;

use crate::record::{Buckets, Tokens};

/// A session's totals, less the messages that have been read. `None` if it cannot be known.
#[derive(Default)]
pub struct Remainder(Option<Buckets>);

impl Remainder {
    pub fn new(totals: Option<Buckets>) -> Self {
        Self(totals)
    }

    /// Subtracts a message's tokens. If the totals are too low for that, they cannot be trusted.
    pub fn deduct(&mut self, tokens: &Tokens<'_>) {
        let Some(left) = &mut self.0 else { return };
        for (left, spent) in left.iter_mut().zip(tokens.buckets()) {
            let Some(rest) = left.checked_sub(spent) else { return self.forget() };
            *left = rest;
        }
    }

    /// For a message whose share of the totals is not known, and may be counted by other means.
    pub fn forget(&mut self) {
        self.0 = None;
    }

    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// What is left, if anything is.
    pub fn usage(&self) -> Option<Usage> {
        let [input, output, reasoning, read, write] = self.0.filter(|&left| left != [0; 5])?;
        let usage = Usage::new()
            .input(Some(input))
            .output(Some(output.saturating_add(reasoning)))
            .reasoning(Some(reasoning))
            .cache_read(Some(read))
            .cache_creation(Some(write));
        Some(usage)
    }
}
