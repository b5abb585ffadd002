//! Merges the events of a run into the folder, one partition at a time.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::mem;
use std::ops::ControlFlow;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::corrections::Corrections;
use super::secondary::Records;
use super::spill::{Entry, HarnessEvents, Spilled};
use super::write::Writer;
use super::{Folder, Spill};
use crate::scan::SessionTable;
use crate::store::column::{CellValue, position};
use crate::store::error::{ExportError, FileContext};
use crate::store::id::{Id, parse_id};
use crate::store::partition::{Month, Partition};
use crate::store::read::{Extras, ID, PartitionFile};
use crate::store::stored_row::StoredRow;
use crate::store::superseded;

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
pub fn merge(
    folder: &Folder,
    spill: Spill,
    table: &SessionTable,
) -> Result<Vec<PartitionChanges>, ExportError> {
    let (events, mut by_harness, mut records) = spill.finish(table)?;
    if records.add_stored(folder)? {
        for (harness, HarnessEvents { entries, .. }) in &mut by_harness {
            for entry in mem::take(entries) {
                if !records.outranks(&events.load(&entry)?, harness) {
                    entries.push(entry);
                }
            }
        }
    }
    for partition in &folder.partitions {
        by_harness.entry(partition.harness.clone()).or_default();
    }
    let mut done = Vec::new();
    for (harness, HarnessEvents { mut entries, corrections }) in by_harness {
        entries.sort_unstable_by_key(|entry| entry.id);
        let superseded = HashSet::default();
        let mut merge = Merge {
            folder,
            harness: &harness,
            events: &events,
            records: &records,
            entries,
            corrections,
            superseded,
        };
        for (month, work) in merge.plan()? {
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
struct PartitionWork {
    is_stored: bool,
    /// Whether it holds an id that this run has read or retracted, or a row that it outranks.
    overlaps: bool,
    /// The ids to add to its list of superseded usage reports.
    superseded: Vec<Id>,
}

/// What becomes of a stored row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RowChange {
    Kept,
    Updated,
    Removed,
}

/// The merge of one harness. Ids are compared only within a harness.
struct Merge<'a> {
    folder: &'a Folder,
    harness: &'a str,
    events: &'a Spilled,
    records: &'a Records,
    /// By id.
    entries: Vec<Entry>,
    corrections: Corrections,
    /// The usage reports that earlier exports have retracted.
    superseded: HashSet<Id>,
}

impl Merge<'_> {
    fn plan(&mut self) -> Result<BTreeMap<Month, PartitionWork>, ExportError> {
        let mut months = self.find_stored()?;
        for entry in &mut self.entries {
            if self.superseded.contains(&entry.id) {
                entry.new_in = None;
            }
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
            if let Some(month) = month
                && !self.superseded.contains(id)
            {
                months.entry(month).or_default().superseded.push(*id);
            }
        }
        Ok(months)
    }

    /// Looks for this run's ids in every month, since a copy can have another time than its row.
    fn find_stored(&mut self) -> Result<BTreeMap<Month, PartitionWork>, ExportError> {
        let mut months = BTreeMap::new();
        let harness = self.harness;
        for partition in self.folder.partitions.iter().filter(|it| it.harness == harness) {
            let mut work = PartitionWork { is_stored: true, ..PartitionWork::default() };
            let stored = self.folder.read(partition)?;
            stored.records(|session, is_secondary| {
                work.overlaps |= is_secondary && self.records.has_better(session, self.harness);
            })?;
            if !(self.entries.is_empty() && self.corrections.is_empty()) {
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

    fn partition(
        &self,
        partition: &Partition,
        work: &PartitionWork,
    ) -> Result<Changes, ExportError> {
        let stored = work.is_stored.then(|| self.folder.read(partition)).transpose()?;
        let month = Some(partition.month);
        let mut new: Vec<_> = self.entries.iter().filter(|entry| entry.new_in == month).collect();
        if let Some(stored) = &stored
            && new.is_empty()
            && work.superseded.is_empty()
            && !(work.overlaps && self.would_change(stored)?)
        {
            return Ok(Changes { kept: stored.row_count(), ..Changes::default() });
        }
        new.sort_unstable_by_key(|entry| entry.offset);
        let mut extras = stored.as_ref().map(|stored| stored.extras.clone()).unwrap_or_default();
        superseded::add(&mut extras.metadata, &work.superseded);
        self.rewrite(partition, stored, &extras, &new)
    }

    /// Reads the rows without writing, so that an export with nothing to add rewrites no file.
    fn would_change(&self, stored: &PartitionFile) -> Result<bool, ExportError> {
        let trial = stored.rows(|mut row| {
            let is_kept = self.update(&mut row)? == RowChange::Kept;
            Ok(if is_kept { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        Ok(trial?.is_break())
    }

    fn rewrite(
        &self,
        partition: &Partition,
        stored: Option<PartitionFile>,
        extras: &Extras,
        new: &[&Entry],
    ) -> Result<Changes, ExportError> {
        self.folder.replace(partition, |file, path| {
            let mut writer = Writer::new(file, extras).writing(path)?;
            let mut changes = Changes { added: new.len() as u64, ..Changes::default() };
            // This also closes the stored file, which Windows cannot always replace while it is open.
            if let Some(stored) = stored {
                let _ = stored.rows(|mut row| {
                    let change = self.update(&mut row)?;
                    match change {
                        RowChange::Kept => changes.kept += 1,
                        RowChange::Updated => changes.updated += 1,
                        RowChange::Removed => changes.retracted += 1,
                    }
                    if change != RowChange::Removed {
                        writer.push(row).writing(path)?;
                    }
                    Ok(ControlFlow::Continue(()))
                })?;
            }
            for entry in new {
                writer.push(self.events.load(entry)?).writing(path)?;
            }
            writer.finish().writing(path)?;
            Ok(changes)
        })
    }

    /// Gives a stored row what this run adds to it or corrects in it.
    fn update(&self, row: &mut StoredRow) -> Result<RowChange, ExportError> {
        let Some(id) = parse_id(row.0[ID].bytes()) else { return Ok(RowChange::Kept) };
        let copy = self.find(&id).map(|at| self.events.load(&self.entries[at])).transpose()?;
        if self.records.outranks(row, self.harness) {
            let Some(copy) = copy else { return Ok(RowChange::Removed) };
            row.correct(copy);
            row.set(const { position("secondary") }, CellValue::Null);
            return Ok(RowChange::Updated);
        }
        let is_renamed = self.corrections.rename(row, copy.as_ref());
        let is_changed = match copy {
            None if self.corrections.removes(&id) => return Ok(RowChange::Removed),
            None => false,
            // This usage report was lowered when its calls were stored. Raising it again would
            // count their tokens twice.
            Some(copy) if self.superseded.contains(&id) && copy.tokens() > row.tokens() => false,
            Some(copy) if self.corrections.retracts(&id) => row.correct(copy),
            Some(copy) => row.absorb(copy),
        };
        Ok(if is_renamed || is_changed { RowChange::Updated } else { RowChange::Kept })
    }

    fn find(&self, id: &Id) -> Option<usize> {
        self.entries.binary_search_by_key(id, |entry| entry.id).ok()
    }
}
