//! The cost and the tokens that Claude Code itself adds up.
//!
//! A `cost-state` line is a running total, written when a run ends. A resume goes on from it, and
//! so does a fork, which does not copy the line. Each is reported as what it adds to the total that
//! its run began with.

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::CostReport;
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{
    Amount, At, Emitter, Key, Peek, Record, Sink, StatedSum, Str, Timestamp, Usage, walk,
};
use serde::Deserialize;

use crate::layout;
use crate::record::{Row, SYNTHETIC};

/// How many earlier totals one is compared with. More than one is needed only if runs overlap.
const CANDIDATES: usize = 64;

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "totalCostUSD")]
    usd: f64,
    total_duration: Option<u64>,
    start_time: Option<u64>,
    #[serde(borrow)]
    model_usage: Option<BTreeMap<Str<'a>, ModelUsage>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

#[derive(Clone, Copy)]
struct Total {
    usd: f64,
    usage: Usage,
    duration_ms: Option<u64>,
    /// The same in all the totals that go on from each other.
    began: Option<u64>,
}

impl Total {
    fn parse(json: &str) -> Option<Self> {
        let line: Line<'_> = json::skim(json).ok()?;
        let mut usage = Usage::new();
        for model in line.model_usage.iter().flat_map(BTreeMap::values) {
            let lanes = Usage::new()
                .input(model.input_tokens)
                .output(model.output_tokens)
                .cache_read(model.cache_read_input_tokens)
                .cache_creation(model.cache_creation_input_tokens);
            usage = usage.plus(lanes);
        }
        Some(Self {
            usd: line.usd,
            usage,
            duration_ms: line.total_duration,
            began: line.start_time,
        })
    }

    fn can_follow(&self, earlier: &Self) -> bool {
        self.began == earlier.began
            && self.usd >= earlier.usd
            && self.duration_ms >= earlier.duration_ms
    }
}

/// The rows since the last total.
#[derive(Default)]
struct Run {
    first_reply: Option<Timestamp>,
    prompts: u64,
    has_copies: bool,
}

impl Run {
    /// Whether some of the rows may be of a run that was killed, which no total includes.
    fn may_lack_calls(&self, total: &Total, is_resumed: bool) -> bool {
        // Only a first total tells when its run began. Any run has a prompt of its own.
        let has_earlier_run = match total.began.filter(|_| !is_resumed) {
            Some(began) => self.first_reply.is_some_and(|it| it.millis() < began.cast_signed()),
            None => self.prompts > 1,
        };
        has_earlier_run || self.has_copies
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
    latest_row: Option<Timestamp>,
    run: Run,
    /// The tokens of the last run, until the next row shows where that ends.
    held: Option<(At, StatedSum<'static>)>,
}

impl Costs {
    /// Notes a row of the conversation, before its events are emitted.
    pub(crate) fn row(&mut self, row: &Row<'_>, session: &str, out: &mut Sink<'_>) {
        self.run.prompts += u64::from(row.prompt_source.is_some());
        let Some(time) = row.timestamp else { return };
        if self.held.is_some() {
            // A run that opens with a compaction makes that call before it writes any row.
            let until = match self.latest_row {
                Some(latest) if row.compact_metadata.is_some() => {
                    Timestamp::from_millis(latest.millis() + 1)
                }
                _ => Some(time),
            };
            self.release(until, session, out);
        }
        self.latest_row = self.latest_row.max(Some(time));
    }

    pub(crate) fn release(&mut self, until: Option<Timestamp>, session: &str, out: &mut Sink<'_>) {
        if let Some((at, sum)) = self.held.take() {
            out.enter(session, None);
            out.stated_sum(at, sum.until(until));
        }
    }

    pub(crate) fn reply(&mut self, row: &Row<'_>, copied_from: Option<&str>) {
        if row.message.as_ref().is_some_and(|it| it.model.as_deref() == Some(SYNTHETIC)) {
            return;
        }
        self.latest_reply = row.timestamp.or(self.latest_reply);
        self.run.first_reply = self.run.first_reply.or(row.timestamp);
        self.run.has_copies |= copied_from.is_some();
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
        let Some(total) = Total::parse(record.raw().as_str()) else { return };
        if let Some(parent) = self.parent.take().filter(|_| self.totals.is_empty())
            && let Some(parents_file) = file_of(&parent, file)
        {
            self.totals = totals_before(&parents_file, self.first_own_reply);
        }
        let mut candidates = self.totals.iter().rev().take(CANDIDATES);
        let base = candidates.find(|it| total.can_follow(it)).copied();
        self.totals.push(total);
        let key = Key::new(session).nth(total.began.unwrap_or(0)).nth(total.usd.to_bits());
        if let Some(added) = Amount::positive(total.usd - base.map_or(0.0, |base| base.usd)) {
            let emitter = Emitter::new(record.at, key, self.latest_reply);
            out.enter(session, None);
            emitter.emit(CostReport::new(added, "cost_state"), None, out);
        }

        let added = total.usage.minus(base.map(|base| base.usage).unwrap_or_default());
        let may_lack_calls = mem::take(&mut self.run).may_lack_calls(&total, base.is_some());
        match &mut self.held {
            // A run can write its total twice.
            Some((_, sum)) => sum.stated = sum.stated.plus(added),
            None => {
                let sum = StatedSum::new(key, "cost-state", added);
                self.held = Some((record.at, sum.may_lack_calls(Some(may_lack_calls))));
            }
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
            "cost-state" => totals.extend(Total::parse(line)),
            "assistant" if Timestamp::parse(&json::find_str(line, &["timestamp"])?)? > time? => {
                return Some(());
            }
            _ => {}
        }
        None
    });
    totals
}
