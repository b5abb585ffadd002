//! Merges diagnostics into a bounded list.

use std::collections::BTreeMap;
use std::path::Path;

use super::accepted::{AcceptedWarning, AcceptedWarnings};
use super::code::DiagnosticCode;
use super::diagnostic::Diagnostic;
use super::gap::Gap;
use super::hint::Advice;
use super::pending::PendingDiagnostic;
use super::summary::Report;
use crate::registry::Harnesses;

/// How diagnostics are listed.
#[derive(Debug, Clone, Copy)]
pub struct DiagnosticOptions {
    /// How many of one code are listed. The rest are counted.
    pub most_per_code: usize,
    pub advice: Advice,
}

impl Default for DiagnosticOptions {
    fn default() -> Self {
        Self { most_per_code: 20, advice: |_| "" }
    }
}

/// Diagnostics, with those that are alike merged, and no more than a few of each code.
#[derive(Debug, Default)]
pub struct Collector {
    options: DiagnosticOptions,
    by_code: BTreeMap<DiagnosticCode, SameCode>,
}

#[derive(Debug, Default)]
struct SameCode {
    listed: Vec<PendingDiagnostic>,
    unlisted: u64,
}

impl Collector {
    pub fn new(options: DiagnosticOptions) -> Self {
        Self { options, by_code: BTreeMap::new() }
    }

    pub fn add(&mut self, diagnostic: PendingDiagnostic) {
        let same_code = self.by_code.entry(diagnostic.code).or_default();
        if let Some(first) = same_code.listed.iter_mut().find(|first| first.is_like(&diagnostic)) {
            first.count += diagnostic.count;
        } else if same_code.listed.len() < self.options.most_per_code {
            same_code.listed.push(diagnostic);
        } else {
            same_code.unlisted += diagnostic.count;
        }
    }

    pub fn add_all(&mut self, diagnostics: &[PendingDiagnostic]) {
        for diagnostic in diagnostics {
            self.add(diagnostic.clone());
        }
    }

    pub fn merge(&mut self, other: Collector) {
        for (code, same_code) in other.by_code {
            for diagnostic in same_code.listed {
                self.add(diagnostic);
            }
            self.by_code.entry(code).or_default().unlisted += same_code.unlisted;
        }
    }

    pub fn forget(&mut self, code: DiagnosticCode) {
        self.by_code.remove(&code);
    }

    pub fn has(&self, code: DiagnosticCode) -> bool {
        self.by_code.contains_key(&code)
    }

    /// Takes out the warnings that are `accepted`. What they make partial stays so, as a gap.
    pub fn silence(&mut self, harness: &str, accepted: &AcceptedWarnings) {
        let mut gaps = Vec::new();
        for (&code, same_code) in &mut self.by_code {
            let silenced = same_code.listed.extract_if(.., |diagnostic| {
                AcceptedWarning::new(harness, code, diagnostic.subject.as_deref())
                    .is_some_and(|warning| accepted.contains(&warning))
            });
            gaps.extend(silenced.filter(|_| code.policy().makes_partial));
        }
        self.by_code.retain(|_, same_code| !same_code.listed.is_empty() || same_code.unlisted > 0);
        for gap in gaps {
            let message = format!("what accepted drift hides ({})", gap.message);
            self.add(PendingDiagnostic { code: DiagnosticCode::NotRecorded, message, ..gap });
        }
    }

    pub fn listed_mut(&mut self) -> impl Iterator<Item = &mut PendingDiagnostic> {
        self.by_code.values_mut().flat_map(|same_code| &mut same_code.listed)
    }

    pub fn makes_partial(&self) -> bool {
        self.by_code.keys().any(|code| code.policy().makes_partial)
    }

    /// A report of these diagnostics, gravest first, that accounts for no record yet.
    pub fn into_report(
        self,
        harnesses: &Harnesses<'_>,
        show_path: impl Fn(&Path) -> String,
    ) -> Report {
        let mut report = Report { partial: self.makes_partial(), ..Report::default() };
        let limit = self.options.most_per_code;
        for (code, SameCode { mut listed, unlisted }) in self.by_code {
            if unlisted > 0 {
                let message =
                    format!("and {unlisted} more of this kind, past the limit of {limit}");
                listed.push(PendingDiagnostic::new(code, message).count(unlisted));
            }
            for pending in listed {
                let harness = pending.harness.map(|harness| harnesses[harness].id().to_owned());
                if code == DiagnosticCode::NotRecorded {
                    report.not_recorded.push(Gap::new(harness, pending.message, pending.count));
                    continue;
                }
                report.diagnostics.push(Diagnostic {
                    code,
                    harness,
                    path: pending.path.map(|path| show_path(&path)),
                    line: pending.line,
                    pointer: pending.pointer.map(String::from),
                    message: pending.message + pending.hint.map_or("", self.options.advice),
                    count: pending.count,
                    subject: pending.subject,
                });
            }
        }
        report
    }
}
