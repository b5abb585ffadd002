//! Merges changes across files and releases, and ranks them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::change::{Change, Kind, Severity};
use super::watch::Standard;
use crate::registry::Harness;

/// Where a record stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Spot {
    pub path: String,
    pub line: Option<u64>,
    /// The record in a JSON document or a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
}

/// The changes in a run of records, each with its count and its first place.
#[derive(Default)]
pub struct Tally {
    pub records: u64,
    pub start: Option<Spot>,
    changes: BTreeMap<Change, (u64, Spot)>,
}

impl Tally {
    pub fn add(&mut self, change: Change, spot: impl FnOnce() -> Spot) {
        self.changes.entry(change).or_insert_with(|| (0, spot())).0 += 1;
    }

    pub fn absorb(&mut self, later: Self) {
        self.records += later.records;
        self.start = self.start.take().or(later.start);
        for (change, (count, spot)) in later.changes {
            self.changes.entry(change).or_insert((0, spot)).0 += count;
        }
    }

    /// Drops what is no change in `release`, and what the adapter reports a second time.
    fn settle(&mut self, release: Option<&Version>) {
        self.changes.retain(|it, _| it.since.as_ref().is_none_or(|since| release >= Some(since)));
        let changes = || self.changes.keys();
        let repeated: Vec<_> = changes()
            .filter(|it| it.shape.is_none() && changes().any(|own| own.explains(it)))
            .cloned()
            .collect();
        self.changes.retain(|change, _| !repeated.contains(change));
    }
}

/// One change, wherever it was seen. It names shapes, and never quotes a transcript.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "DriftFinding")]
pub struct Finding {
    pub severity: Severity,
    pub kind: Kind,
    pub harness: String,
    /// The oldest release that shows it; null if the transcripts record none.
    pub first_release: Option<String>,
    pub last_release: Option<String>,
    /// The kind of object, as the baseline names it; null if the adapter reported the finding.
    pub shape: Option<String>,
    pub field: Option<String>,
    /// The new key, type or value; `?` if it could be user data.
    pub found: Option<String>,
    /// The figures that depend on the field.
    pub figures: Vec<String>,
    pub message: String,
    pub count: u64,
    #[serde(flatten)]
    pub spot: Spot,
}

struct Merged {
    first: Option<Version>,
    last: Option<Version>,
    count: u64,
    spot: Spot,
}

/// By severity, then harness, then newest first release, and then by what figures depend on.
pub fn ranked(
    tallies: BTreeMap<(usize, Option<Version>), Tally>,
    standards: &[Standard],
    harnesses: &[Harness<'_>],
) -> Vec<Finding> {
    let mut merged = BTreeMap::<_, Merged>::new();
    for ((harness, release), tally) in tallies {
        for (severity, change, count, spot) in judge(tally, release.as_ref(), &standards[harness]) {
            let new = Merged { first: release.clone(), last: None, count: 0, spot };
            let entry = merged.entry((severity, harness, release.is_none(), change)).or_insert(new);
            entry.last.clone_from(&release);
            entry.count += count;
        }
    }
    let mut merged: Vec<_> = merged.into_iter().collect();
    merged.sort_by_cached_key(|((severity, harness, _, change), it)| {
        (*severity, *harness, Reverse(it.first.clone()), change.figures.is_empty())
    });
    let findings = merged.into_iter().map(|((severity, harness, _, mut change), merged)| {
        let [first_release, last_release] =
            [merged.first, merged.last].map(|release| release.map(|it| it.to_string()));
        if change.kind == Kind::NewerRelease {
            change.found.clone_from(&last_release);
        }
        let message = change.message();
        let Change { kind, shape, field, found, figures, .. } = change;
        Finding {
            severity,
            kind,
            harness: harnesses[harness].id().to_owned(),
            first_release,
            last_release,
            shape,
            field,
            found,
            figures,
            message,
            count: merged.count,
            spot: merged.spot,
        }
    });
    findings.collect()
}

/// The changes of one release, each with its severity.
fn judge(
    mut tally: Tally,
    release: Option<&Version>,
    standard: &Standard,
) -> impl Iterator<Item = (Severity, Change, u64, Spot)> {
    tally.settle(release);
    let order = release.zip(standard.validated.as_ref()).map(|(it, old)| it.cmp_precedence(old));
    let same_shape = standard.baseline.is_some()
        && tally.changes.keys().all(|change| change.kind == Kind::DamagedRecord);
    if let Some(start) = tally.start.filter(|_| same_shape && order.is_some_and(|it| it.is_gt())) {
        let expected = standard.validated.as_ref().map(Version::to_string);
        let change = Change { expected, ..Change::new(Kind::NewerRelease) };
        tally.changes.insert(change, (tally.records, start));
    }
    let validated = order.is_some_and(|order| order.is_le());
    (tally.changes.into_iter())
        .map(move |(change, (count, spot))| (change.severity(validated), change, count, spot))
}
