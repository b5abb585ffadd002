//! Merges the events of a run into the folder, one partition at a time.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::ControlFlow;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::corrections::Corrections;
use super::error::{About, ExportError};
use super::partition::{Month, Partition};
use super::read::{Extras, ID, Stored};
use super::spill::{Entry, Id, Reading, Spilled, parse_id};
use super::stored_row::StoredRow;
use super::write::Writer;
use super::{Folder, Spill, superseded};

/// What an export did, in rows. All but `retracted` are the rows that there now are.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Changes {
    /// Events that were not in the folder.
    pub added: u64,
    /// Stored rows that a more complete copy has added to, or that were corrected.
    pub updated: u64,
    /// Stored rows that are as they were, whether or not their transcripts are still there.
    pub kept: u64,
    /// Stored rows that were removed, because a transcript shows them to be wrong or copies.
    pub retracted: u64,
}

impl Sum for Changes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            added: sum.added + part.added,
            updated: sum.updated + part.updated,
            kept: sum.kept.saturating_add(part.kept),
            retracted: sum.retracted + part.retracted,
        })
    }
}

/// What an export did to one file.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PartitionChanges {
    pub harness: String,
    /// Such as `2026-09`, in UTC, or `undated`.
    pub month: String,
    #[serde(flatten)]
    pub changes: Changes,
}

/// Merges `spill` into `folder`, and accounts for every partition that is then in it.
pub fn merge(folder: &Folder, spill: Spill) -> Result<Vec<PartitionChanges>, ExportError> {
    let (events, mut index) = spill.finish()?;
    for partition in &folder.partitions {
        index.entry(partition.harness.clone()).or_default();
    }
    let mut done = Vec::new();
    for (harness, Reading { mut entries, corrections }) in index {
        entries.sort_unstable_by_key(|entry| entry.id);
        let superseded = HashSet::default();
        let mut merge = Merge { folder, events: &events, entries, corrections, superseded };
        for (month, work) in merge.plan(&harness)? {
            let partition = Partition { harness: harness.clone(), month };
            let changes = merge.partition(&partition, &work)?;
            done.push(PartitionChanges {
                harness: partition.harness,
                month: month.to_string(),
                changes,
            });
        }
    }
    Ok(done)
}

/// What this run has to do with one partition.
#[derive(Default)]
struct Work {
    is_stored: bool,
    /// Whether it holds an id that this run has read or retracted.
    overlaps: bool,
    /// The ids to add to its list of superseded usage reports.
    superseded: Vec<Id>,
}

/// What becomes of a stored row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Kept,
    Updated,
    Removed,
}

/// The merge of one harness. Ids of different harnesses never meet.
struct Merge<'a> {
    folder: &'a Folder,
    events: &'a Spilled,
    /// By id.
    entries: Vec<Entry>,
    corrections: Corrections,
    /// The usage reports that earlier exports have retracted.
    superseded: HashSet<Id>,
}

impl Merge<'_> {
    fn plan(&mut self, harness: &str) -> Result<BTreeMap<Month, Work>, ExportError> {
        let mut months = self.find_stored(harness)?;
        for entry in &mut self.entries {
            entry.new_in.take_if(|_| self.superseded.contains(&entry.id));
            if let Some(month) = entry.new_in {
                months.entry(month).or_default();
            }
        }
        for (id, &month) in &self.corrections.usage_reports {
            // Every month's list is read, so any will do for a report whose own month has no rows.
            let month = if months.contains_key(&month) {
                Some(month)
            } else {
                months.keys().next().copied()
            };
            if let Some(month) = month.filter(|_| !self.superseded.contains(id)) {
                months.entry(month).or_default().superseded.push(*id);
            }
        }
        Ok(months)
    }

    /// Looks for this run's ids in every month, since a copy can have another time than its row.
    fn find_stored(&mut self, harness: &str) -> Result<BTreeMap<Month, Work>, ExportError> {
        let mut months = BTreeMap::new();
        for partition in self.folder.partitions.iter().filter(|it| it.harness == harness) {
            let mut work = Work { is_stored: true, ..Work::default() };
            if !(self.entries.is_empty() && self.corrections.is_empty()) {
                let stored = self.folder.read(partition)?;
                self.superseded.extend(superseded::read(&stored.extras.metadata));
                stored.ids(|id| {
                    let Some(id) = parse_id(id) else { return };
                    if let Some(at) = self.find(&id) {
                        self.entries[at].new_in = None;
                        work.overlaps = true;
                    }
                    work.overlaps |= self.corrections.removes(&id);
                })?;
            }
            months.insert(partition.month, work);
        }
        Ok(months)
    }

    fn partition(&self, partition: &Partition, work: &Work) -> Result<Changes, ExportError> {
        let stored = work.is_stored.then(|| self.folder.read(partition)).transpose()?;
        let is_new = |entry: &&Entry| entry.new_in == Some(partition.month);
        let mut new: Vec<_> = self.entries.iter().filter(is_new).collect();
        if let Some(stored) =
            stored.as_ref().filter(|_| new.is_empty() && work.superseded.is_empty())
            && !(work.overlaps && self.would_change(stored)?)
        {
            return Ok(Changes { kept: stored.rows(), ..Changes::default() });
        }
        new.sort_unstable_by_key(|entry| entry.offset);
        let mut extras = stored.as_ref().map(|stored| stored.extras.clone()).unwrap_or_default();
        superseded::add(&mut extras.metadata, &work.superseded);
        self.rewrite(partition, stored.as_ref(), &extras, &new)
    }

    /// A trial, so that an export with nothing to add writes no partition.
    fn would_change(&self, stored: &Stored) -> Result<bool, ExportError> {
        let trial = stored.records(|mut record| {
            let is_kept = self.update(&mut record)? == Verdict::Kept;
            Ok(if is_kept { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        Ok(trial?.is_break())
    }

    fn rewrite(
        &self,
        partition: &Partition,
        stored: Option<&Stored>,
        extras: &Extras,
        new: &[&Entry],
    ) -> Result<Changes, ExportError> {
        self.folder.replace(partition, |file, path| {
            let mut writer = Writer::new(file, extras).writing(path)?;
            let mut changes = Changes { added: new.len() as u64, ..Changes::default() };
            let carry_over = |mut record| {
                let verdict = self.update(&mut record)?;
                match verdict {
                    Verdict::Kept => changes.kept += 1,
                    Verdict::Updated => changes.updated += 1,
                    Verdict::Removed => changes.retracted += 1,
                }
                if verdict != Verdict::Removed {
                    writer.push(record).writing(path)?;
                }
                Ok(ControlFlow::Continue(()))
            };
            stored.map(|stored| stored.records(carry_over)).transpose()?;
            for entry in new {
                writer.push(self.events.record(entry)?).writing(path)?;
            }
            writer.finish().writing(path)?;
            Ok(changes)
        })
    }

    /// Gives a stored row what this run adds to it or corrects in it.
    fn update(&self, record: &mut StoredRow) -> Result<Verdict, ExportError> {
        let Some(id) = parse_id(record.0[ID].bytes()) else { return Ok(Verdict::Kept) };
        let copy = self.find(&id).map(|at| self.events.record(&self.entries[at])).transpose()?;
        let is_renamed = self.corrections.rename(record, copy.as_ref());
        let is_changed = match copy {
            None if self.corrections.removes(&id) => return Ok(Verdict::Removed),
            None => false,
            // The calls that it was lowered by are still stored, even if their record is gone.
            Some(copy) if self.superseded.contains(&id) && copy.tokens() > record.tokens() => false,
            Some(copy) if self.corrections.retracts(&id) => record.correct(copy),
            Some(copy) => record.absorb(copy),
        };
        Ok(if is_renamed || is_changed { Verdict::Updated } else { Verdict::Kept })
    }

    fn find(&self, id: &Id) -> Option<usize> {
        self.entries.binary_search_by_key(id, |entry| entry.id).ok()
    }
}
