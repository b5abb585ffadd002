//! What a run says about its own reading: the accounting, the gaps and the diagnostics.

mod accounting;
mod diagnostics;
mod finding;
mod gap;
pub mod release;
mod summary;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::accounting::{Accounting, FileAccount, Records};
pub use self::diagnostics::{Detail, Diagnostic, Diagnostics};
pub use self::finding::{Code, Finding};
pub use self::gap::Gap;
use crate::exit::Exit;
use crate::output;

/// The part of a result that says how far it can be trusted.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub accounting: Accounting,
    /// What sound transcripts show that they lack. Each makes the totals partial.
    pub not_recorded: Vec<Gap>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the totals are known to lack a part.
    #[serde(skip)]
    pub partial: bool,
}

impl Report {
    /// Prints the diagnostics to standard error.
    pub fn print(&self, detail: Detail) {
        match detail {
            Detail::Brief => summary::summary(&self.diagnostics).iter().for_each(output::say),
            Detail::Full => self.diagnostics.iter().for_each(output::say),
        }
    }

    /// How the run ends.
    pub fn exit(&self, strict: bool) -> Exit {
        let exits = self.diagnostics.iter().map(|diagnostic| diagnostic.code.exit(strict));
        exits.max().unwrap_or(Exit::Done)
    }
}
