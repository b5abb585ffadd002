//! The warnings of drift that the user has accepted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::code::{DiagnosticCode, Topic};
use super::diagnostic::Diagnostic;
use crate::wording::name_of;

/// What makes a warning the same one, wherever it is met and however it is worded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedWarning {
    harness: String,
    code: String,
    subject: String,
}

pub type AcceptedWarnings = BTreeSet<AcceptedWarning>;

impl AcceptedWarning {
    /// `None` for what is not drift, such as damage.
    pub fn new(harness: &str, code: DiagnosticCode, subject: Option<&str>) -> Option<Self> {
        let subject = subject.filter(|_| code.policy().topic == Topic::Drift)?;
        Some(Self { harness: harness.into(), code: name_of(code), subject: subject.into() })
    }

    pub fn of(diagnostic: &Diagnostic) -> Option<Self> {
        Self::new(diagnostic.harness.as_deref()?, diagnostic.code, diagnostic.subject.as_deref())
    }
}
