//! All that a result says about its own reading.

use schemars::JsonSchema;
use serde::Serialize;

use super::accounting::Accounting;
use super::code::DiagnosticCode;
use super::diagnostic::Diagnostic;
use super::gap::Gap;

/// The part of a result that says how far it can be trusted.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    #[doc(hidden)]
    pub accounting: Accounting,
    /// What sound transcripts show that they lack. Each makes the totals partial.
    pub not_recorded: Vec<Gap>,
    /// What could not be read or understood, gravest first.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the totals are known to lack a part.
    #[serde(skip)]
    pub partial: bool,
}

impl Report {
    /// Adds a diagnostic about a harness as a whole, ahead of the others.
    pub(crate) fn add_first(&mut self, code: DiagnosticCode, harness: &str, message: String) {
        self.insert_first(code, Some(harness), message);
    }

    /// Says that a limit made the result less detailed. No figure lacks a part because of it.
    pub(crate) fn add_limit_met(&mut self, harness: Option<&str>, message: String) {
        self.insert_first(DiagnosticCode::LimitExceeded, harness, message);
    }

    fn insert_first(&mut self, code: DiagnosticCode, harness: Option<&str>, message: String) {
        let harness = harness.map(str::to_owned);
        let diagnostic = Diagnostic {
            code,
            harness,
            path: None,
            line: None,
            pointer: None,
            message,
            count: 1,
            subject: None,
        };
        self.diagnostics.insert(0, diagnostic);
    }
}
