//! Follows a pass, and credits each change to the release that wrote its record.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::mem;

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::wire::{Native, Place, Problem};
use semver::Version;
use typed_index_collections::{TiSlice, TiVec};

use super::audited::{self, Audit};
use super::change::Change;
use super::compare::Comparer;
use super::expected::Expected;
use super::findings::{self, ChangeCounts, DriftFinding, Occurrences, RecordLocation};
use super::limits::{DistinctChanges, DistinctReleases, MAX_RELEASES};
use super::record_changes::Placed;
use super::selected::selected_sources;
use crate::index::{HarnessIndex, SourceIndex};
use crate::report::release;
use crate::scan::{Disagreement, NativeRecord, Observer, Outcome, Reader, Row};

pub struct DriftScan {
    /// Ranked.
    pub findings: Vec<DriftFinding>,
    /// For each harness that has any, its well-formed records and their known releases.
    pub seen: BTreeMap<HarnessIndex, (u64, BTreeSet<Version>)>,
    pub audits: BTreeMap<HarnessIndex, Audit>,
    pub outcome: Outcome,
}

/// Compares the selected records with `expectations`, one for each granted harness.
pub fn scan(reader: &Reader<'_>, expectations: &TiSlice<HarnessIndex, Expected>) -> DriftScan {
    let selected = &selected_sources(reader);
    let (mut observer, mut outcome) = reader.read_totals(|| DriftObserver {
        selected,
        comparers: expectations.iter().map(|it| it.baseline.as_ref().map(Comparer::new)).collect(),
        harness_of: reader.plan.sources.iter().map(|planned| planned.harness).collect(),
        changes: expectations.iter().map(|_| DistinctChanges::default()).collect(),
        ..DriftObserver::default()
    });
    observer.leave_source();

    for account in &outcome.accounts {
        // Such a source records no release, or does so outside the time window.
        if let Some(counts) = observer.without_release.remove(&account.source) {
            let harness = observer.harness_of[account.source];
            observer.by_release.add(harness, account.release.clone(), counts);
        }
        for finding in account.findings.iter().filter(|_| selected[account.source]) {
            let Disagreement { mismatch, count, tokens, place } = &finding.disagreement;
            let first = location(&reader.plan.shown(&finding.path), place);
            let occurrences = Occurrences { count: *count, tokens: *tokens, first };
            let mut counts = ChangeCounts::default();
            counts.add_all(Change::disagreement(mismatch), occurrences);
            let harness = observer.harness_of[account.source];
            observer.by_release.add(harness, account.release.clone(), counts);
        }
    }
    let ByRelease { counts: mut by_release, releases, rest } = observer.by_release;
    for (harness, counts) in rest {
        by_release.insert((harness, releases[&harness].rest.clone()), counts);
        let message = format!(
            "the releases past the limit of {MAX_RELEASES} are counted as the newest of them"
        );
        let id = reader.harnesses[harness].id();
        outcome.report.add_limit_met(Some(id), message);
    }
    let mut seen = BTreeMap::<_, (u64, BTreeSet<_>)>::new();
    for ((harness, release), counts) in &by_release {
        let (records, releases) = seen.entry(*harness).or_default();
        *records += counts.records;
        releases.extend(release.clone());
    }
    DriftScan {
        findings: findings::ranked(by_release, expectations, &reader.harnesses),
        seen,
        audits: audited::add_up(&outcome, selected),
        outcome,
    }
}

#[derive(Default)]
struct DriftObserver<'a> {
    selected: &'a TiSlice<SourceIndex, bool>,
    comparers: TiVec<HarnessIndex, Option<Comparer<'a>>>,
    harness_of: TiVec<SourceIndex, HarnessIndex>,
    changes: TiVec<HarnessIndex, DistinctChanges>,
    by_release: ByRelease,
    /// The changes in each source that named no release.
    without_release: BTreeMap<SourceIndex, ChangeCounts>,
    source: Option<OpenSource>,
    /// A release that was named before the first record of this file.
    announced: Option<(String, Version)>,
}

#[derive(Default)]
struct ByRelease {
    counts: BTreeMap<(HarnessIndex, Option<Version>), ChangeCounts>,
    releases: BTreeMap<HarnessIndex, DistinctReleases>,
    /// The changes in the releases that are past the limit.
    rest: BTreeMap<HarnessIndex, ChangeCounts>,
}

impl ByRelease {
    fn add(&mut self, harness: HarnessIndex, release: Option<Version>, counts: ChangeCounts) {
        let releases = self.releases.entry(harness).or_default();
        if release.as_ref().is_none_or(|release| releases.admit(release)) {
            self.counts.entry((harness, release)).or_default().absorb(counts);
        } else {
            self.rest.entry(harness).or_default().absorb(counts);
        }
    }
}

#[derive(Default)]
struct OpenSource {
    index: SourceIndex,
    release: Option<Version>,
    /// The last record. It is kept apart because its own events may name a new release.
    latest: ChangeCounts,
    /// The records before it, since the release last changed.
    earlier: ChangeCounts,
    path: String,
    line: Option<u64>,
}

impl DriftObserver<'_> {
    fn enter(&mut self, index: SourceIndex, path: &str) {
        if self.source.as_ref().is_none_or(|source| source.index != index) {
            self.leave_source();
            self.source =
                self.selected[index].then(|| OpenSource { index, ..OpenSource::default() });
        }
        let Some(source) = &mut self.source else { return };
        if source.path != path {
            source.path = path.to_owned();
            source.line = None;
            source.earlier.absorb(mem::take(&mut source.latest));
            if let Some((_, release)) = self.announced.take_if(|(file, _)| file == path) {
                self.begin_release(release);
            }
        }
    }

    /// Records that come before a source's first release belong to that one.
    fn begin_release(&mut self, release: Version) {
        let Some(source) = &mut self.source else { return };
        if let Some(ended) = source.release.replace(release) {
            let harness = self.harness_of[source.index];
            self.by_release.add(harness, Some(ended), mem::take(&mut source.earlier));
        }
    }

    fn leave_source(&mut self) {
        let Some(OpenSource { index, release, latest, mut earlier, .. }) = self.source.take()
        else {
            return;
        };
        earlier.absorb(latest);
        match release {
            Some(_) => self.by_release.add(self.harness_of[index], release, earlier),
            None => self.without_release.entry(index).or_default().absorb(earlier),
        }
    }
}

impl Observer for DriftObserver<'_> {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if let Body::SessionMeta(meta) = &row.event.body
            && let Some(release) = meta.harness_version.as_deref().and_then(release::parse)
        {
            match &self.source {
                Some(source) if source.path == row.path => self.begin_release(release),
                _ => self.announced = Some((row.path.to_owned(), release)),
            }
        }
        Ok(())
    }

    fn wants_native(&self) -> bool {
        true
    }

    fn native(&mut self, record: &NativeRecord<'_>) {
        let NativeRecord { harness, source, path, native } = *record;
        self.enter(source, path);
        let Some(source) = &mut self.source else { return };
        if native.piece.is_none() {
            source.earlier.absorb(mem::take(&mut source.latest));
            source.line = native.place.line;
            source.latest.records = 1;
            if source.earlier.start.is_none() {
                source.latest.start = Some(location(path, &native.place));
            }
        }
        let Some(comparer) = &mut self.comparers[harness] else { return };
        let changes = &mut self.changes[harness];
        comparer.record(&native.family, &native.json, &mut |Placed { change, part, tokens }| {
            let Some(before) = new_text_before(part, native) else { return };
            source.latest.add(changes.admit(change), tokens, || {
                match location(path, &native.place) {
                    RecordLocation { line: None, pointer: None, path } => {
                        let first = native.piece.as_ref().map_or(1, |piece| piece.line);
                        let line =
                            first + before.bytes().filter(|&byte| byte == b'\n').count() as u64;
                        RecordLocation { line: Some(line), pointer: None, path }
                    }
                    location => location,
                }
            });
        });
    }

    fn problem(&mut self, index: SourceIndex, path: &str, problem: &Problem<'_>) {
        self.enter(index, path);
        let Some(source) = &mut self.source else { return };
        let Some(place) = &problem.place else { return };
        let well_formed = source.latest.records > 0 && source.line == place.line;
        if let Some(change) = Change::reported(problem, well_formed) {
            let change = self.changes[self.harness_of[index]].admit(change);
            source.latest.add(change, problem.tokens.unwrap_or(0), || location(path, place));
        }
    }
}

fn location(path: &str, place: &Place<'_>) -> RecordLocation {
    let pointer = place.pointer.as_deref().filter(|pointer| !pointer.is_empty());
    RecordLocation { path: path.to_owned(), line: place.line, pointer: pointer.map(str::to_owned) }
}

/// The new text of `native` that comes before its slice `part`. `None` if `part` only repeats what
/// an earlier piece has shown.
fn new_text_before<'n>(part: &str, native: &'n Native<'_>) -> Option<&'n str> {
    let json: &str = &native.json;
    let offset = part.as_ptr().addr().wrapping_sub(json.as_ptr().addr());
    match &native.piece {
        Some(piece) if offset < piece.end => json.get(piece.start..offset),
        Some(_) => None,
        None => json.get(..offset),
    }
}
