//! Merges the events of a run into the folder, one partition at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;
use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use super::error::{About, Error};
use super::place::{Month, Partition};
use super::read::{Extras, ID, Stored};
use super::record::Record;
use super::spill::{Entry, Spilled, parse_id};
use super::write::Writer;
use super::{Folder, Spill};

/// What an export did, in rows. Together they are all the rows that there now are.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Changes {
    /// Events that were not in the folder.
    pub added: u64,
    /// Stored rows that a more complete copy has added to.
    pub updated: u64,
    /// Stored rows that are as they were, whether or not their transcripts are still there.
    pub kept: u64,
}

impl Sum for Changes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            added: sum.added + part.added,
            updated: sum.updated + part.updated,
            kept: sum.kept.saturating_add(part.kept),
        })
    }
}

/// What an export did to one file. It was rewritten only if a row was added or updated.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PartitionChanges {
    pub harness: String,
    /// Such as `2026-09`, in UTC, or `undated`.
    pub month: String,
    #[serde(flatten)]
    pub changes: Changes,
}

/// Merges `spill` into `folder`, and accounts for every partition that is then in it.
pub fn merge(folder: &Folder, spill: Spill) -> Result<Vec<PartitionChanges>, Error> {
    let (events, mut index) = spill.finish()?;
    for partition in &folder.partitions {
        index.entry(partition.harness.clone()).or_default();
    }
    let mut done = Vec::new();
    for (harness, mut entries) in index {
        entries.sort_unstable_by_key(|entry| entry.id);
        let mut merge = Merge { folder, events: &events, entries };
        let stored = merge.find_stored(&harness)?;
        let new = merge.entries.iter().filter_map(|entry| entry.new_in);
        let mut months: BTreeSet<_> = stored.keys().copied().collect();
        months.extend(new);
        for month in months {
            let partition = Partition { harness: harness.clone(), month };
            let changes = merge.partition(&partition, stored.get(&month).copied())?;
            done.push(PartitionChanges {
                harness: partition.harness,
                month: month.to_string(),
                changes,
            });
        }
    }
    Ok(done)
}

/// Whether a stored partition has any event of this run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Overlap {
    None,
    Some,
}

/// The merge of one harness. Ids of different harnesses never meet.
struct Merge<'a> {
    folder: &'a Folder,
    events: &'a Spilled,
    /// By id.
    entries: Vec<Entry>,
}

impl Merge<'_> {
    /// Looks for this run's ids in every month, since a copy can have another time than its row.
    fn find_stored(&mut self, harness: &str) -> Result<BTreeMap<Month, Overlap>, Error> {
        let mut months = BTreeMap::new();
        for partition in self.folder.partitions.iter().filter(|it| it.harness == harness) {
            let overlap = months.entry(partition.month).or_insert(Overlap::None);
            if !self.entries.is_empty() {
                self.folder.read(partition)?.ids(|id| {
                    if let Some(at) = self.find(id) {
                        self.entries[at].new_in = None;
                        *overlap = Overlap::Some;
                    }
                })?;
            }
        }
        Ok(months)
    }

    fn partition(&self, partition: &Partition, overlap: Option<Overlap>) -> Result<Changes, Error> {
        let stored = overlap.map(|_| self.folder.read(partition)).transpose()?;
        let is_new = |entry: &&Entry| entry.new_in == Some(partition.month);
        let mut new: Vec<_> = self.entries.iter().filter(is_new).collect();
        if let Some(stored) = stored.as_ref().filter(|_| new.is_empty())
            && (overlap == Some(Overlap::None) || !self.would_update(stored)?)
        {
            return Ok(Changes { kept: stored.rows(), ..Changes::default() });
        }
        new.sort_unstable_by_key(|entry| entry.offset);
        self.rewrite(partition, stored.as_ref(), &new)
    }

    /// A trial, so that an export with nothing to add writes no partition.
    fn would_update(&self, stored: &Stored) -> Result<bool, Error> {
        let trial = stored.records(|mut record| {
            let updated = self.update(&mut record)?;
            Ok(if updated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        Ok(trial?.is_break())
    }

    fn rewrite(
        &self,
        partition: &Partition,
        stored: Option<&Stored>,
        new: &[&Entry],
    ) -> Result<Changes, Error> {
        self.folder.replace(partition, |file, path| {
            let none = Extras::default();
            let extras = stored.map_or(&none, |stored| &stored.extras);
            let mut writer = Writer::new(file, extras).writing(path)?;
            let mut changes = Changes { added: new.len() as u64, ..Changes::default() };
            let carry_over = |mut record| {
                let updated = self.update(&mut record)?;
                *(if updated { &mut changes.updated } else { &mut changes.kept }) += 1;
                writer.push(record).writing(path).map(ControlFlow::Continue)
            };
            stored.map(|stored| stored.records(carry_over)).transpose()?;
            for entry in new {
                writer.push(self.events.record(entry)?).writing(path)?;
            }
            writer.finish().writing(path)?;
            Ok(changes)
        })
    }

    /// Gives a stored row what this run's copy adds to it, and says whether there was anything.
    fn update(&self, record: &mut Record) -> Result<bool, Error> {
        let Some(at) = self.find(record.0[ID].bytes()) else { return Ok(false) };
        Ok(record.absorb(self.events.record(&self.entries[at])?))
    }

    fn find(&self, id: &[u8]) -> Option<usize> {
        self.entries.binary_search_by_key(&parse_id(id)?, |entry| entry.id).ok()
    }
}
