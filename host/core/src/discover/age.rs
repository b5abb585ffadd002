//! Which sources were last changed so long before a time that they hold nothing after it.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::{panic, thread};

use foldhash::HashSet;
use harnesslens_adapter_api::{Source, Timestamp, walk};
use typed_index_collections::TiVec;

use super::lineage::with_originals;
use super::plan::{Plan, PlannedSource};
use crate::index::SourceIndex;
use crate::select::Horizon;

/// A file that went through an archive or a FAT disk can be off by the difference of two zones.
const CLOCK_SLACK_MILLIS: i64 = 26 * 60 * 60 * 1000;

impl Plan {
    /// Marks the sources that need not be read for the events from `horizon` on.
    pub fn leave_out_before(&mut self, horizon: &Horizon, threads: usize) {
        let is_old = ages(self.sources.as_ref(), horizon.since, threads);
        // A session's folders and its start may be recorded only in its older sources.
        let mut sessions = HashSet::default();
        for (planned, &is_old) in self.sources.iter().zip(&is_old) {
            let id = &planned.source.session_id;
            if !is_old || id.as_ref().is_some_and(|id| horizon.sessions.contains(id)) {
                sessions.insert((planned.harness, id));
            }
        }
        // Stored events may repeat any source, but what they repeat of an old one is old too.
        let is_wanted = |it: &PlannedSource| {
            it.stored.is_none() && sessions.contains(&(it.harness, &it.source.session_id))
        };
        let wanted: TiVec<SourceIndex, bool> = self.sources.iter().map(is_wanted).collect();
        let needed = with_originals(&self.sources, &wanted);
        let is_too_old =
            |&index: &SourceIndex| !needed[index] && self.sources[index].stored.is_none();
        self.too_old = self.sources.keys().filter(is_too_old).collect();
    }
}

/// For each source, whether it is safely older than `since`.
fn ages(sources: &[PlannedSource], since: Timestamp, threads: usize) -> Vec<bool> {
    let look = |share: &[PlannedSource]| -> Vec<bool> {
        share.iter().map(|planned| is_older(&planned.source, since)).collect()
    };
    thread::scope(|scope| {
        let shares = sources.chunks(sources.len().div_ceil(threads).max(1));
        let running: Vec<_> = shares.map(|share| scope.spawn(move || look(share))).collect();
        let ended = running.into_iter().map(|thread| thread.join());
        ended.flat_map(|ages| ages.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

fn is_older(source: &Source, since: Timestamp) -> bool {
    let cutoff = since.millis() - CLOCK_SLACK_MILLIS;
    let Some(started) = source.started.filter(|started| started.millis() < cutoff) else {
        return false;
    };
    let mut changed = None;
    for input in &source.inputs {
        match last_change(input) {
            Ok(time) if time < Some(cutoff) => changed = changed.max(time),
            _ => return false,
        }
    }
    // Files that are older than their first record have lost their times, as in some archives.
    source.session_id.is_some() && changed >= Some(started.millis() - CLOCK_SLACK_MILLIS)
}

/// The newest time of a file at or below `path`, in milliseconds. `None` if there is no file.
fn last_change(path: &Path) -> io::Result<Option<i64>> {
    let metadata = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if !metadata.is_dir() {
        let time = jiff::Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?;
        return Ok(Some(time.as_millisecond()));
    }
    let below = walk(path, usize::MAX);
    if below.truncated || !below.unreadable.is_empty() {
        return Err(ErrorKind::Other.into());
    }
    let mut newest = None;
    for file in below.entries.iter().filter(|entry| !entry.is_folder) {
        newest = newest.max(last_change(&file.path)?);
    }
    Ok(newest)
}
