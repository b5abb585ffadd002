//! Turns one harness's findings into rules.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::compile::ANYWHERE;
use super::file::Rename;
use crate::drift::baseline::Baseline;
use crate::drift::change::{ChangeKind, WITHHELD};
use crate::drift::findings::DriftFinding;
use crate::drift::object;

/// A rule that may be right, and is left to the user.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Offer {
    #[serde(flatten)]
    pub rule: Rename,
    /// Why it was not added.
    pub reason: String,
}

#[derive(Default)]
pub(super) struct Proposal {
    pub rules: BTreeSet<Rename>,
    /// Those for a key that may be absent anyway, and whose new name is not like it.
    pub doubtful: BTreeSet<Rename>,
    /// Each of the ways to read a rename that has more than one.
    pub ambiguous: BTreeSet<Rename>,
}

pub(super) fn propose(findings: &[&DriftFinding], baseline: Option<&Baseline>) -> Proposal {
    let mut proposal = Proposal::default();
    let renames = findings.iter().copied().filter(|it| it.kind == ChangeKind::RenamedField);
    let (by_baseline, by_adapter): (Vec<&DriftFinding>, _) =
        renames.partition(|it| it.shape.is_some());
    for finding in &by_baseline {
        proposal.add_finding(finding);
    }
    // An adapter names a successor for every key that is absent, also those that always were.
    if by_baseline.is_empty() {
        proposal.add_reported(&by_adapter, findings, baseline);
    }
    let mut elsewhere = Vec::new();
    for rule in &proposal.rules {
        elsewhere.extend(in_other_shapes(rule, findings, baseline));
    }
    proposal.rules.extend(elsewhere);
    proposal.doubtful.retain(|rule| !proposal.rules.contains(rule));
    proposal.ambiguous.retain(|rule| !proposal.rules.contains(rule));
    proposal
}

/// The same renames at any depth, for keys that the adapter still misses where the baseline does
/// not look, such as in a message that is nested in a tool's result.
pub(super) fn widen(rules: &[Rename], findings: &[&DriftFinding]) -> Vec<Rename> {
    let mut wider = Vec::new();
    for finding in findings.iter().filter(|it| it.kind == ChangeKind::MissingField) {
        let Some(path) = finding.field.as_deref().filter(|_| finding.shape.is_none()) else {
            continue;
        };
        for rule in rules.iter().filter(|rule| rule.harness == finding.harness) {
            if path.rsplit('.').next() == Some(&rule.old) && !rule.new.contains('/') {
                wider.push(Rename { shape: ANYWHERE.into(), ..rule.clone() });
            }
        }
    }
    wider
}

impl Proposal {
    fn add_finding(&mut self, finding: &DriftFinding) {
        let Some(rule) = rule_of(finding) else { return };
        if finding.candidates.is_empty() {
            self.rules.insert(rule);
            return;
        }
        for new in &finding.candidates {
            self.ambiguous.insert(Rename { new: new.clone(), ..rule.clone() });
        }
    }

    /// Takes the renames that only the adapter has seen. It names them by a path and not a shape.
    fn add_reported(
        &mut self,
        reported: &[&DriftFinding],
        findings: &[&DriftFinding],
        baseline: Option<&Baseline>,
    ) {
        let mut rivals = BTreeMap::<_, BTreeSet<Rename>>::new();
        for mut rule in reported.iter().filter_map(|finding| rule_of(finding)) {
            let mut keys = rule.old.rsplit('.');
            let old = keys.next().unwrap_or_default().to_owned();
            rule.shape = keys.next().map_or(ANYWHERE.into(), |outer| format!("{ANYWHERE}.{outer}"));
            rule.old = old;
            rivals.entry((rule.shape.clone(), rule.new.clone())).or_default().insert(rule);
        }
        for mut rules in rivals.into_values() {
            let alike = rules.iter().filter(|rule| object::alike(&rule.old, &rule.new));
            if let [only] = &alike.cloned().collect::<Vec<_>>()[..] {
                rules = [only.clone()].into();
            }
            let is_ambiguous = rules.len() > 1;
            for rule in rules {
                let exact = in_other_shapes(&rule, findings, baseline);
                let is_expected = baseline.is_some_and(|baseline| {
                    exact.iter().any(|rule| always_had_old_key(baseline, rule))
                });
                let chosen = if is_ambiguous {
                    &mut self.ambiguous
                } else if is_expected || object::alike(&rule.old, &rule.new) {
                    &mut self.rules
                } else {
                    &mut self.doubtful
                };
                chosen.extend(if exact.is_empty() { vec![rule] } else { exact });
            }
        }
    }
}

fn always_had_old_key(baseline: &Baseline, rule: &Rename) -> bool {
    let field = baseline.vocabulary.get(&rule.shape).and_then(|fields| fields.get(&rule.old));
    field.is_some_and(|field| !field.sometimes_absent)
}

fn rule_of(finding: &DriftFinding) -> Option<Rename> {
    let old = finding.field.clone().filter(|old| old != WITHHELD)?;
    let new = finding.found.clone().filter(|new| new != WITHHELD)?;
    let shape = finding.shape.clone().unwrap_or_default();
    Some(Rename { harness: finding.harness.clone(), shape, old, new })
}

/// The same rename in each shape that has the old key in the baseline, and the new one now.
fn in_other_shapes(
    rule: &Rename,
    findings: &[&DriftFinding],
    baseline: Option<&Baseline>,
) -> Vec<Rename> {
    let mut rules = Vec::new();
    for finding in findings {
        if finding.kind == ChangeKind::NewField
            && finding.field.as_ref() == Some(&rule.new)
            && let Some(shape) = &finding.shape
            && baseline.is_some_and(|baseline| baseline.has_field_at(shape, &rule.old))
        {
            rules.push(Rename { shape: shape.clone(), ..rule.clone() });
        }
    }
    rules
}
