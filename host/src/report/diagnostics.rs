//! Merges findings into a bounded list of diagnostics.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Code, Finding, Gap};
use crate::discover::Plan;
use crate::registry::Harness;

/// How much is said about diagnostics.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Brief,
    Full,
}

impl Detail {
    /// How many diagnostics of one code are listed. The rest are counted.
    fn listed_per_code(self) -> usize {
        match self {
            Self::Brief => 20,
            Self::Full => 1000,
        }
    }
}

/// Something that the user should know about the reading. It never quotes a transcript.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Diagnostic {
    pub code: Code,
    pub harness: Option<String>,
    /// The file, or the first of several.
    pub path: Option<String>,
    pub line: Option<u64>,
    /// The record in a JSON document or a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    pub message: String,
    /// How many occurrences it stands for.
    pub count: u64,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.code.severity())?;
        if let Some(harness) = &self.harness {
            write!(f, "{harness}: ")?;
        }
        match (&self.path, self.line, self.pointer.as_deref()) {
            (Some(path), Some(line), _) => write!(f, "{path}:{line}: ")?,
            (Some(path), None, None | Some("")) => write!(f, "{path}: ")?,
            (Some(path), None, Some(pointer)) => write!(f, "{path}#{pointer}: ")?,
            (None, ..) => {}
        }
        f.write_str(&self.message)?;
        if self.count > 1 && self.path.is_some() {
            write!(f, " ({} times)", self.count)?;
        }
        Ok(())
    }
}

/// Findings, with those that are alike merged, and no more than a few of each code.
#[derive(Debug, Default)]
pub struct Diagnostics {
    /// In order of code.
    by_code: Vec<OfCode>,
    detail: Detail,
}

#[derive(Debug)]
struct OfCode {
    code: Code,
    listed: Vec<Finding>,
    unlisted: u64,
}

impl Diagnostics {
    pub fn new(detail: Detail) -> Self {
        Self { by_code: Vec::new(), detail }
    }

    fn of_code(&mut self, code: Code) -> &mut OfCode {
        let index =
            self.by_code.binary_search_by_key(&code, |of| of.code).unwrap_or_else(|index| {
                self.by_code
                    .insert(index, OfCode { code, listed: Vec::with_capacity(1), unlisted: 0 });
                index
            });
        &mut self.by_code[index]
    }

    pub fn add(&mut self, finding: Finding) {
        let most = self.detail.listed_per_code();
        let OfCode { listed, unlisted, .. } = self.of_code(finding.code);
        if let Some(first) = listed.iter_mut().find(|first| first.is_like(&finding)) {
            first.count += finding.count;
        } else if listed.len() < most {
            listed.push(finding);
        } else {
            *unlisted += finding.count;
        }
    }

    pub fn add_all(&mut self, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.add(finding.clone()));
    }

    pub fn extend(&mut self, other: Diagnostics) {
        for OfCode { code, listed, unlisted } in other.by_code {
            listed.into_iter().for_each(|finding| self.add(finding));
            self.of_code(code).unlisted += unlisted;
        }
    }

    pub fn forget(&mut self, code: Code) {
        self.by_code.retain(|of| of.code != code);
    }

    pub fn listed_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.by_code.iter_mut().flat_map(|of| &mut of.listed)
    }

    pub fn make_partial(&self) -> bool {
        self.by_code.iter().any(|of| of.code.makes_partial())
    }

    /// The diagnostics, gravest first, and the gaps.
    pub fn finish(self, harnesses: &[Harness<'_>], plan: &Plan) -> (Vec<Diagnostic>, Vec<Gap>) {
        let (mut diagnostics, mut gaps) = (Vec::new(), Vec::new());
        for OfCode { code, listed, unlisted } in self.by_code {
            let rest = (unlisted > 0).then(|| Finding {
                count: unlisted,
                ..Finding::new(code, None, format!("and {unlisted} more of this kind"))
            });
            for Finding { harness, path, line, pointer, message, count, .. } in
                listed.into_iter().chain(rest)
            {
                let harness = harness.map(|harness| harnesses[harness].id().to_owned());
                if code == Code::NotRecorded {
                    gaps.push(Gap::new(harness, message, count));
                } else {
                    let path = path.map(|path| plan.shown(&path));
                    diagnostics.push(Diagnostic {
                        code,
                        harness,
                        path,
                        line,
                        pointer,
                        message,
                        count,
                    });
                }
            }
        }
        (diagnostics, gaps)
    }
}
