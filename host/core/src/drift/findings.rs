//! Merges changes across files and releases, and ranks them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use typed_index_collections::TiSlice;

use super::change::{Change, ChangeKind, Severity};
use super::expected::Expected;
use crate::index::HarnessIndex;
use crate::registry::Harnesses;

/// Where a record stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Spot")]
#[non_exhaustive]
pub struct RecordLocation {
    /// The file.
    pub path: String,
    /// The line, counting from 1.
    pub line: Option<u64>,
    /// The record in a JSON document or a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
}

/// The changes in a run of records, each with its count and its first place.
#[derive(Default)]
pub struct ChangeCounts {
    pub records: u64,
    pub start: Option<RecordLocation>,
    changes: BTreeMap<Change, Occurrences>,
}

pub struct Occurrences {
    pub count: u64,
    /// Their size, for the kinds that have one.
    pub tokens: u64,
    pub first: RecordLocation,
}

impl Occurrences {
    fn absorb(&mut self, later: &Self) {
        self.count += later.count;
        self.tokens = self.tokens.saturating_add(later.tokens);
    }
}

impl ChangeCounts {
    pub fn add(&mut self, change: Change, tokens: u64, location: impl FnOnce() -> RecordLocation) {
        let none = || Occurrences { count: 0, tokens: 0, first: location() };
        let known = self.changes.entry(change).or_insert_with(none);
        known.count += 1;
        known.tokens = known.tokens.saturating_add(tokens);
    }

    pub fn add_all(&mut self, change: Change, later: Occurrences) {
        self.changes.entry(change).and_modify(|known| known.absorb(&later)).or_insert(later);
    }

    pub fn absorb(&mut self, later: Self) {
        self.records += later.records;
        self.start = self.start.take().or(later.start);
        for (change, occurrences) in later.changes {
            self.add_all(change, occurrences);
        }
    }

    /// Drops what is no change in `release`, and what the adapter reports a second time.
    fn drop_redundant(&mut self, release: Option<&Version>) {
        self.changes.retain(|it, _| it.since.as_ref().is_none_or(|since| release >= Some(since)));
        let by_baseline = self.changes.keys().filter(|change| change.shape.is_some());
        let found = by_baseline.filter_map(Change::subject).collect();
        let repeated: HashSet<_> =
            self.changes.keys().filter(|change| change.repeats(&found)).cloned().collect();
        self.changes.retain(|change, _| !repeated.contains(change));
    }
}

/// One change, wherever it was seen. It names shapes, and never quotes a transcript.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DriftFinding {
    /// How much it matters.
    pub severity: Severity,
    /// What has changed.
    pub kind: ChangeKind,
    /// The id of the adapter.
    pub harness: String,
    /// The oldest release that shows it; null if the transcripts record none.
    pub first_release: Option<String>,
    /// The newest release that shows it.
    pub last_release: Option<String>,
    /// The kind of object, as the baseline names it; null if the adapter reported the finding.
    pub shape: Option<String>,
    /// The key that it is about.
    pub field: Option<String>,
    /// The new key, type or value; `?` if it could be user data.
    pub found: Option<String>,
    /// For a rename that is ambiguous, all that `found` could be.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// The figures that depend on the field.
    pub figures: Vec<String>,
    /// All of this as a sentence, for people.
    pub message: String,
    /// How many records show it.
    pub count: u64,
    /// By how many tokens the totals are off, where that is known.
    pub tokens: Option<u64>,
    /// Whether the user has accepted it. It then fails no scan.
    pub accepted: bool,
    /// The first of those records.
    #[serde(flatten)]
    pub location: RecordLocation,
}

/// One change across the releases that show it.
struct Merged {
    first: Option<Version>,
    last: Option<Version>,
    occurrences: Occurrences,
}

/// By severity, then harness, then newest first release, and then by what figures depend on.
pub fn ranked(
    by_release: BTreeMap<(HarnessIndex, Option<Version>), ChangeCounts>,
    expectations: &TiSlice<HarnessIndex, Expected>,
    harnesses: &Harnesses<'_>,
) -> Vec<DriftFinding> {
    let mut merged = BTreeMap::<_, Merged>::new();
    for ((harness, release), counts) in by_release {
        for (severity, change, later) in judge(counts, release.as_ref(), &expectations[harness]) {
            let occurrences = Occurrences { count: 0, tokens: 0, first: later.first.clone() };
            let new = Merged { first: release.clone(), last: None, occurrences };
            let entry = merged.entry((severity, harness, release.is_none(), change)).or_insert(new);
            entry.last.clone_from(&release);
            entry.occurrences.absorb(&later);
        }
    }
    let mut merged: Vec<_> = merged.into_iter().collect();
    merged.sort_by_cached_key(|((severity, harness, _, change), it)| {
        (*severity, *harness, Reverse(it.first.clone()), change.figures.is_empty())
    });
    let mut findings = Vec::new();
    for ((severity, harness, _, mut change), merged) in merged {
        let first_release = merged.first.as_ref().map(Version::to_string);
        let last_release = merged.last.as_ref().map(Version::to_string);
        if change.kind == ChangeKind::NewerRelease {
            change.found.clone_from(&last_release);
        }
        let Occurrences { count, tokens, first } = merged.occurrences;
        let message = change.message(tokens);
        let Change { kind, shape, field, found, candidates, figures, .. } = change;
        findings.push(DriftFinding {
            severity,
            kind,
            harness: harnesses[harness].id().to_owned(),
            first_release,
            last_release,
            shape,
            field,
            found,
            candidates,
            figures,
            message,
            count,
            tokens: Some(tokens).filter(|&tokens| tokens > 0),
            accepted: false,
            location: first,
        });
    }
    findings
}

/// The changes of one release, each with its severity.
fn judge(
    mut counts: ChangeCounts,
    release: Option<&Version>,
    expected: &Expected,
) -> impl Iterator<Item = (Severity, Change, Occurrences)> {
    counts.drop_redundant(release);
    let order = release.zip(expected.validated.as_ref()).map(|(it, old)| it.cmp_precedence(old));
    let same_shape = expected.baseline.is_some()
        && counts.changes.keys().all(|change| change.kind == ChangeKind::DamagedRecord);
    let is_newer = order.is_some_and(|order| order.is_gt());
    if same_shape
        && is_newer
        && let Some(start) = counts.start
    {
        let expected = expected.validated.as_ref().map(Version::to_string);
        let change = Change { expected, ..Change::new(ChangeKind::NewerRelease) };
        counts
            .changes
            .insert(change, Occurrences { count: counts.records, tokens: 0, first: start });
    }
    let validated = order.is_some_and(|order| order.is_le());
    // A key that an older release lacks was added since.
    counts.changes.retain(|change, _| !(validated && change.kind == ChangeKind::AbsentField));
    let changes = counts.changes.into_iter();
    changes.map(move |(change, occurrences)| (change.severity(validated), change, occurrences))
}
