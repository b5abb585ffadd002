//! The limits on configuration, which bound the memory that it takes once parsed.

use std::path::Path;

use crate::assets::{Fault, Flaw};

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: usize,
    /// Completes "over the limit of ".
    name: &'static str,
}

pub(super) const JSON_BYTES: Limit = Limit { most: 64 << 20, name: "64 MiB" };
/// A state file of 64 MiB, with its long history of prompts, has a little over a million.
pub(super) const JSON_VALUES: Limit = Limit { most: 3_000_000, name: "3000000 values" };
pub(super) const JSON_DEPTH: Limit = Limit { most: 512, name: "512 levels of nesting" };
/// The TOML parser reserves 24 bytes for each byte.
pub(super) const TOML_BYTES: Limit = Limit { most: 8 << 20, name: "8 MiB of TOML" };
/// Each may start a table, for which the parser takes a kilobyte.
pub(super) const TOML_SEPARATORS: Limit =
    Limit { most: 500_000, name: "500000 of the characters . , = [ in TOML" };
pub(super) const FRONT_MATTER_BYTES: Limit =
    Limit { most: 256 << 10, name: "256 KiB of front matter" };
pub(super) const FOLDER_ENTRIES: Limit =
    Limit { most: crate::read::walk::MAX_ENTRIES, name: "1000000 files" };

// An adapter may keep any number of parsed files, so these three are for all that it opens.
pub(super) const ALL_BYTES: Limit =
    Limit { most: 256 << 20, name: "256 MiB in all of a harness's files" };
pub(super) const ALL_VALUES: Limit =
    Limit { most: 5_000_000, name: "5000000 values in all of a harness's files" };
pub(super) const ALL_ENTRIES: Limit =
    Limit { most: 250_000, name: "250000 hooks and MCP servers in all of a harness's files" };

impl Limit {
    pub(super) fn flaw(self, path: &Path) -> Flaw {
        Flaw::new(Fault::OverLimit, path).subject(Some(self.name))
    }

    pub(super) fn check(self, amount: usize, path: &Path) -> Result<(), Flaw> {
        if amount > self.most { Err(self.flaw(path)) } else { Ok(()) }
    }
}
