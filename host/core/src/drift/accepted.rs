//! `accepted.toml`: the drift that the user has seen. Users store it, so later releases must read it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::findings::DriftFinding;
use crate::report::{AcceptedWarning, AcceptedWarnings, Diagnostic};
use crate::user_file::{UserFile, UserFileError, VERSION};
use crate::wording::name_of;

const HEADING: &str =
    "# Written by `harnesslens drift accept`. Delete an entry to be warned again.\n";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    version: u64,
    #[serde(default, rename = "finding", skip_serializing_if = "BTreeSet::is_empty")]
    findings: BTreeSet<AcceptedFinding>,
    #[serde(default, rename = "warning", skip_serializing_if = "BTreeSet::is_empty")]
    pub warnings: AcceptedWarnings,
}

/// What makes a finding the same one, in any file and release.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFinding {
    harness: String,
    kind: String,
    shape: Option<String>,
    field: Option<String>,
    found: Option<String>,
}

impl AcceptedFinding {
    fn of(finding: &DriftFinding) -> Self {
        Self {
            harness: finding.harness.clone(),
            kind: name_of(finding.kind),
            shape: finding.shape.clone(),
            field: finding.field.clone(),
            found: finding.found.clone(),
        }
    }
}

impl Accepted {
    pub fn load() -> Result<(Self, UserFile), UserFileError> {
        let file = UserFile::read("accepted.toml")?;
        Ok((file.parse()?, file))
    }

    pub fn mark(&self, findings: &mut [DriftFinding]) {
        for finding in findings {
            finding.accepted = self.findings.contains(&AcceptedFinding::of(finding));
        }
    }

    pub fn has_warning(&self, diagnostic: &Diagnostic) -> bool {
        AcceptedWarning::of(diagnostic).is_some_and(|warning| self.warnings.contains(&warning))
    }

    /// Adds `findings`, and the warnings of drift among `diagnostics`. Returns whether any is new.
    pub fn add(&mut self, findings: &[DriftFinding], diagnostics: &[Diagnostic]) -> bool {
        let known = self.findings.len() + self.warnings.len();
        self.version = VERSION;
        self.findings.extend(findings.iter().map(AcceptedFinding::of));
        self.warnings.extend(diagnostics.iter().filter_map(AcceptedWarning::of));
        self.findings.len() + self.warnings.len() > known
    }

    pub fn to_text(&self) -> String {
        HEADING.to_owned() + &toml::to_string(self).expect("it holds only strings and a number")
    }
}
