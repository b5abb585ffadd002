//! Follows a pass, and credits each change to the release that wrote its record.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::wire::{Place, Problem};
use semver::Version;

use super::baseline::Baseline;
use super::change::Change;
use super::compare::Comparer;
use super::findings::{self, Finding, Spot, Tally};
use crate::exit::Failure;
use crate::report::release;
use crate::scan::{NativeRecord, Observer, Outcome, Reader, Row};

/// What one harness's records are held to.
#[derive(Default)]
pub struct Standard {
    /// Without one, only the adapter's own problems are found.
    pub baseline: Option<Baseline>,
    pub validated: Option<Version>,
}

pub struct Scan {
    /// Ranked.
    pub findings: Vec<Finding>,
    /// For each harness that has any, its well-formed records and their known releases.
    pub seen: BTreeMap<usize, (u64, BTreeSet<Version>)>,
    pub outcome: Outcome,
}

/// Holds the selected records to `standards`, one for each granted harness.
pub fn scan(reader: &Reader<'_>, standards: &[Standard]) -> Result<Scan, Failure> {
    let selected = &super::selected_sources(reader)?;
    let (mut watch, outcome) = reader.survey(|| Watch {
        selected,
        comparers: standards.iter().map(|it| it.baseline.as_ref().map(Comparer::new)).collect(),
        harness_of: reader.plan.sources.iter().map(|found| found.harness).collect(),
        ..Watch::default()
    })?;
    watch.leave_source();

    // These are sources that record no release, or do so outside the time window.
    let mut tallies = watch.by_release;
    for account in &outcome.accounts {
        if let Some(tally) = watch.unplaced.remove(&account.source) {
            let harness = watch.harness_of[account.source];
            tallies.entry((harness, account.release.clone())).or_default().absorb(tally);
        }
    }
    let mut seen = BTreeMap::<_, (u64, BTreeSet<_>)>::new();
    for ((harness, release), tally) in &tallies {
        let (records, releases) = seen.entry(*harness).or_default();
        *records += tally.records;
        releases.extend(release.clone());
    }
    Ok(Scan { findings: findings::ranked(tallies, standards, reader.harnesses), seen, outcome })
}

#[derive(Default)]
struct Watch<'a> {
    selected: &'a [bool],
    comparers: Vec<Option<Comparer<'a>>>,
    harness_of: Vec<usize>,
    by_release: BTreeMap<(usize, Option<Version>), Tally>,
    /// By source, what no release has been named for.
    unplaced: BTreeMap<usize, Tally>,
    source: Option<Current>,
    /// A release that was named before the first record of this file.
    announced: Option<(String, Version)>,
}

#[derive(Default)]
struct Current {
    index: usize,
    release: Option<Version>,
    /// The record in hand. Its own events may yet name a new release.
    latest: Tally,
    /// The records before it, since the release last changed.
    earlier: Tally,
    path: String,
    line: Option<u64>,
}

impl Watch<'_> {
    fn enter(&mut self, index: usize, path: &str) -> Option<&mut Current> {
        if self.source.as_ref().is_none_or(|source| source.index != index) {
            self.leave_source();
            self.source = self.selected[index].then(|| Current { index, ..Current::default() });
        }
        let source = self.source.as_mut()?;
        if source.path != path {
            (source.path, source.line) = (path.to_owned(), None);
            source.earlier.absorb(mem::take(&mut source.latest));
            if let Some((_, release)) = self.announced.take_if(|(file, _)| file == path) {
                self.begin_release(release);
            }
        }
        self.source.as_mut()
    }

    /// Records that come before a source's first release belong to that one.
    fn begin_release(&mut self, release: Version) {
        let Some(source) = &mut self.source else { return };
        if let Some(ended) = source.release.replace(release) {
            let key = (self.harness_of[source.index], Some(ended));
            self.by_release.entry(key).or_default().absorb(mem::take(&mut source.earlier));
        }
    }

    fn leave_source(&mut self) {
        let Some(Current { index, release, latest, mut earlier, .. }) = self.source.take() else {
            return;
        };
        earlier.absorb(latest);
        let tally = match release {
            Some(_) => self.by_release.entry((self.harness_of[index], release)).or_default(),
            None => self.unplaced.entry(index).or_default(),
        };
        tally.absorb(earlier);
    }
}

impl Observer for Watch<'_> {
    fn row(&mut self, row: &Row<'_>) -> Result<(), Failure> {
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
        source.earlier.absorb(mem::take(&mut source.latest));
        source.line = native.place.line;
        source.latest.records = 1;
        if source.earlier.start.is_none() {
            source.latest.start = Some(spot(path, &native.place));
        }
        let Some(comparer) = &mut self.comparers[harness] else { return };
        comparer.record(&native.family, &native.json, &mut |change, part| {
            source.latest.add(change, || match spot(path, &native.place) {
                Spot { line: None, pointer: None, path } => {
                    Spot { line: line_of(part, &native.json), pointer: None, path }
                }
                spot => spot,
            });
        });
    }

    fn problem(&mut self, source: usize, path: &str, problem: &Problem<'_>) {
        let (Some(source), Some(place)) = (self.enter(source, path), &problem.place) else {
            return;
        };
        let well_formed = source.latest.records > 0 && source.line == place.line;
        if let Some(change) = Change::reported(problem, well_formed) {
            source.latest.add(change, || spot(path, place));
        }
    }
}

fn spot(path: &str, place: &Place<'_>) -> Spot {
    let pointer = place.pointer.as_deref().filter(|pointer| !pointer.is_empty());
    Spot { path: path.to_owned(), line: place.line, pointer: pointer.map(str::to_owned) }
}

/// The line of `document` on which its slice `part` starts.
fn line_of(part: &str, document: &str) -> Option<u64> {
    let offset = part.as_ptr().addr().checked_sub(document.as_ptr().addr())?;
    Some(document.get(..offset)?.bytes().filter(|&byte| byte == b'\n').count() as u64 + 1)
}
