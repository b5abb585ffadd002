//! Finds the best stored copy of each event, where an export overlaps with other sources.
//!
//! The ledger counts the first copy that it meets, and exports are read last. That is wrong where
//! an export has the more complete copy, or the original of which a fork's copy is all that is left.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::{Amount, Key, Source, Timestamp};

use super::plan::{Plan, PlannedSource};
use super::stored::Stored;
use crate::index::SourceIndex;
use crate::registry::Harnesses;
use crate::store::read::PartitionFile;
use crate::store::{Rank, StoredRow, superseded};

#[derive(Debug, Default)]
pub struct Claims {
    by_id: HashMap<Key, Claim>,
    /// The sessions that only exports hold, each with the time of its first event.
    lost_sessions: HashMap<Key, Option<Timestamp>>,
    /// The usage reports whose tokens an export has by call.
    superseded: HashSet<Key>,
}

/// The best stored copy of an event.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub source: SourceIndex,
    /// Made from the id of its session.
    pub session: Key,
    pub rank: Rank,
    pub recorded_usd: Option<Amount>,
    /// Whether it was last exported by a release whose figures no adapter has since corrected.
    pub is_current: bool,
    time: Option<Timestamp>,
}

impl Claims {
    pub fn get(&self, id: Key) -> Option<&Claim> {
        if self.by_id.is_empty() { None } else { self.by_id.get(&id) }
    }

    pub fn is_superseded(&self, id: Key) -> bool {
        self.superseded.contains(&id)
    }

    /// Whether `transcript` has its copy of an event from the session of `claim`, as a fork has.
    pub fn is_from_parent(&self, claim: &Claim, transcript: &Source) -> bool {
        let began = self.lost_sessions.get(&claim.session);
        let is_older = began.is_some_and(|&began| began <= transcript.started);
        let is_another =
            transcript.session_id.as_deref().is_some_and(|id| Key::new(id) != claim.session);
        is_another && (is_older || transcript.copied_from_home.is_some())
    }

    fn add(&mut self, source: SourceIndex, row: &StoredRow, listed: &HashSet<Key>) {
        let Some(id) = row.id() else { return };
        let session = Key::new(row.session_id());
        let time = row.time();
        if !listed.contains(&session) {
            let began = self.lost_sessions.entry(session).or_default();
            *began = began.iter().copied().chain(time).min();
        }
        let is_current = row.partial().is_some();
        let new = Claim {
            source,
            session,
            rank: row.rank(),
            recorded_usd: row.recorded_usd(),
            is_current,
            time,
        };
        let best = self.by_id.entry(id).or_insert(new);
        if new.merit() > best.merit() {
            *best = new;
        }
    }
}

impl Claim {
    fn merit(&self) -> impl Ord + use<> {
        (self.rank, self.time.is_some(), Reverse(self.time))
    }
}

impl Plan {
    pub(super) fn settle_claims(&mut self, harnesses: &Harnesses<'_>) {
        let mut first = 0;
        for sources in self.sources.raw.chunk_by(|a, b| a.harness == b.harness) {
            let indexes = (first..).map(SourceIndex::from);
            first += sources.len();
            if sources.len() == 1 || !sources.iter().any(PlannedSource::is_export) {
                continue;
            }
            let harness = harnesses[sources[0].harness].id();
            let wanted = sources.iter().filter(|planned| !planned.dedup_only);
            let listed: HashSet<_> =
                wanted.filter_map(|it| it.source.session_id.as_deref()).map(Key::new).collect();
            for (index, planned) in indexes.zip(sources) {
                let Some(Stored::Export { files }) = &planned.stored else { continue };
                // An error is reported when the file is read.
                for file in files.iter().filter_map(|file| PartitionFile::open(file.clone()).ok()) {
                    self.claims.superseded.extend(superseded::keys(&file.extras.metadata));
                    let _ = file.columns(&StoredRow::OUTLINE, |row| {
                        let is_outranked = row.is_secondary()
                            && self.best_records.outranks(row.session_id(), harness);
                        if !is_outranked {
                            self.claims.add(index, row, &listed);
                        }
                    });
                }
            }
        }
    }
}
