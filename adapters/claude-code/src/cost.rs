//! The cost that Claude Code itself records.
//!
//! A `cost-state` line is a running total, written when a run ends. A resume goes on from it, and
//! so does a fork, which does not copy the line. Each is reported as what it adds to the total that
//! its run began with.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::CostReport;
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{Amount, Emitter, Key, Peek, Record, Sink, Timestamp, walk};
use serde::Deserialize;

use crate::layout;
use crate::record::{Row, SYNTHETIC};

/// How many earlier totals one is compared with. More than one is needed only if runs overlap.
const CANDIDATES: usize = 64;

#[derive(Clone, Copy, Deserialize, Skim)]
struct Total {
    #[serde(rename = "totalCostUSD")]
    usd: f64,
    #[serde(rename = "totalDuration")]
    duration_ms: Option<u64>,
    /// The same in all the totals that go on from each other.
    #[serde(rename = "startTime")]
    began: Option<u64>,
}

impl Total {
    fn can_follow(&self, earlier: &Self) -> bool {
        self.began == earlier.began
            && self.usd >= earlier.usd
            && self.duration_ms >= earlier.duration_ms
    }
}

/// The totals of one main file.
#[derive(Default)]
pub(crate) struct Costs {
    /// Oldest first, beginning with the parent's.
    totals: Vec<Total>,
    /// The session that the latest copied reply is from, until its totals have been read.
    parent: Option<String>,
    first_own_reply: Option<Timestamp>,
    /// A total has no time, so it takes this one.
    latest_reply: Option<Timestamp>,
}

impl Costs {
    pub(crate) fn reply(&mut self, row: &Row<'_>, copied_from: Option<&str>) {
        if row.message.as_ref().is_some_and(|it| it.model.as_deref() == Some(SYNTHETIC)) {
            return;
        }
        self.latest_reply = row.timestamp.or(self.latest_reply);
        match copied_from {
            None => self.first_own_reply = self.first_own_reply.or(row.timestamp),
            Some(parent) if self.parent.as_deref() != Some(parent) => {
                self.parent = Some(parent.to_owned());
            }
            Some(_) => {}
        }
    }

    pub(crate) fn total(
        &mut self,
        record: Record<'_>,
        session: &str,
        file: &Path,
        out: &mut Sink<'_>,
    ) {
        out.skip(record.at, "running_total");
        let Ok(total) = json::skim::<Total>(record.raw().as_str()) else { return };
        if let Some(parent) = self.parent.take().filter(|_| self.totals.is_empty())
            && let Some(parents_file) = file_of(&parent, file)
        {
            self.totals = totals_before(&parents_file, self.first_own_reply);
        }
        let base = self.totals.iter().rev().take(CANDIDATES).find(|it| total.can_follow(it));
        let added = total.usd - base.map_or(0.0, |base| base.usd);
        self.totals.push(total);
        if let Some(added) = Amount::positive(added) {
            let key = Key::new(session).nth(total.began.unwrap_or(0)).nth(total.usd.to_bits());
            let emitter = Emitter::new(record.at, key, self.latest_reply);
            out.enter(session, None);
            emitter.emit(CostReport::new(added, "cost_state"), None, out);
        }
    }
}

/// The main file of `session`: beside `file`, or else in another project of the same home.
fn file_of(session: &str, file: &Path) -> Option<PathBuf> {
    let beside = layout::main_file_beside(file, session)?;
    if beside.exists() {
        return Some(beside);
    }
    let name = beside.file_name()?;
    let projects = walk(&layout::projects_around(file)?, 1).entries;
    projects.iter().map(|project| project.path.join(name)).find(|path| path.exists())
}

/// The totals in `file` that come before its first reply after `time`.
fn totals_before(file: &Path, time: Option<Timestamp>) -> Vec<Total> {
    let mut totals = Vec::new();
    Peek::open(file).find_line(usize::MAX, |line| {
        match &*json::find_str(line, &["type"])? {
            "cost-state" => totals.extend(json::skim::<Total>(line)),
            "assistant" if Timestamp::parse(&json::find_str(line, &["timestamp"])?)? > time? => {
                return Some(());
            }
            _ => {}
        }
        None
    });
    totals
}
