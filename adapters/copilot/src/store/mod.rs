//! `session-store.db`, which has the usage of each call where a transcript has only totals.
//!
//! A row names no call, so it goes to the reply of its agent that is nearest in time. A row that no
//! reply takes is a call of its own, once its run is over. The store is opened only for a session
//! that needs it, and a release that writes usage records does not.

mod query;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::{Key, Sink, Timestamp, Usage};
use harnesslens_adapter_sqlite::Refusal;

pub(crate) use self::query::sessions;
use self::query::{TABLE, Values};
use crate::mend;

pub(crate) const FILE: &str = "session-store.db";

/// A row is usually written just before its reply, but by another task, which may lag.
const LAG_MILLIS: i64 = 2000;
/// How many rows are considered for one reply, so that untaken rows cannot slow the search.
const CANDIDATES: usize = 64;

/// The ids by which a row names its agent. The main agent has neither.
#[derive(Default)]
pub(crate) struct Caller {
    pub agent_id: Option<String>,
    pub parent_call_id: Option<String>,
}

pub(crate) struct Row {
    /// Its identity as a call of its own.
    pub key: Key,
    pub values: Values,
}

impl Row {
    pub(crate) fn time(&self) -> Option<Timestamp> {
        self.values.written.map(|written| written.earliest)
    }

    pub(crate) fn is_of(&self, caller: &Caller) -> bool {
        let Values { agent_id, parent_call_id, .. } = &self.values;
        match caller.agent_id {
            None => agent_id.is_none() && parent_call_id.is_none(),
            Some(_) => {
                *agent_id == caller.agent_id
                    || (parent_call_id.is_some() && *parent_call_id == caller.parent_call_id)
            }
        }
    }

    pub(crate) fn is_compaction(&self) -> bool {
        self.values.initiator.as_deref() == Some("compaction")
    }

    pub(crate) fn response(&self) -> ModelResponse<'_> {
        let purpose = match self.values.initiator.as_deref() {
            None | Some("user" | "agent" | "sub-agent") => None,
            Some("compaction") => Some(Purpose::Compaction),
            Some(_) => Some(Purpose::Other),
        };
        ModelResponse::new(self.values.usage)
            .model(self.values.model.as_deref())
            .stop_reason(self.values.finish_reason.as_deref())
            .duration_ms(self.values.duration_ms)
            .purpose(purpose)
    }

    /// How badly this row fits a reply: its output differs, its model differs, its distance in time.
    fn mismatch(
        &self,
        time: Option<Timestamp>,
        model: Option<&str>,
        output: Option<u64>,
    ) -> (bool, bool, u64) {
        let Values { usage, model: stored_model, written, .. } = &self.values;
        (
            output.is_some() && output != usage.output,
            model.is_some() && model != stored_model.as_deref(),
            written.zip(time).map_or(u64::MAX, |(written, time)| written.distance(time)),
        )
    }

    fn is_before(&self, time: Option<Timestamp>) -> bool {
        self.values.written.is_some_and(|written| Some(written.latest) < time)
    }
}

/// The rows of one session that nothing has taken yet.
#[derive(Default)]
pub(crate) struct Store {
    /// The database and the session's id, until the rows are needed.
    unread: Option<(PathBuf, String)>,
    /// Oldest first.
    rows: VecDeque<Row>,
    /// What is older than this is a fork's copy, or is in usage records.
    since: Option<Timestamp>,
    has_usage_records: bool,
}

impl Store {
    pub(crate) fn new(path: PathBuf, session_id: &str, started: Option<Timestamp>) -> Self {
        Self { unread: Some((path, session_id.to_owned())), since: started, ..Self::default() }
    }

    /// From here on, a row that no reply takes repeats a usage record.
    pub(crate) fn note_usage_record(&mut self) {
        self.has_usage_records = true;
    }

    /// The row of a reply, which may name its model and count its output.
    pub(crate) fn take_reply(
        &mut self,
        caller: &Caller,
        time: Option<Timestamp>,
        model: Option<&str>,
        output: Option<u64>,
        out: &mut Sink<'_>,
    ) -> Option<Row> {
        let candidates = self.candidates(time, out);

        let index = candidates
            .filter(|&index| self.rows[index].is_of(caller) && !self.rows[index].is_compaction())
            .min_by_key(|&index| self.rows[index].mismatch(time, model, output))?;
        self.take(index, out)
    }

    /// A row of the compaction that ends at `time`. Not every release marks such a row.
    pub(crate) fn take_compaction(
        &mut self,
        time: Option<Timestamp>,
        recorded: Usage,
        out: &mut Sink<'_>,
    ) -> Option<Row> {
        if self.has_usage_records {
            return None;
        }
        let index = self.candidates(time, out).find(|&index| {
            let row = &self.rows[index];
            let usage = row.values.usage;
            row.is_compaction()
                || (usage.prompt(), usage.output) == (recorded.prompt(), recorded.output)
        })?;
        self.take(index, out)
    }

    /// The rows before `time` that nothing has taken: calls that left no trace in the transcript.
    pub(crate) fn take_before(&mut self, time: Option<Timestamp>, out: &mut Sink<'_>) -> Vec<Row> {
        if self.has_usage_records {
            self.since = self.since.max(time);
            return Vec::new();
        }
        self.load(out);
        let undated = self.rows.partition_point(|row| row.values.written.is_none());
        let before = self.rows.range(undated..).take_while(|row| row.is_before(time)).count();
        self.rows.drain(undated..undated + before).collect()
    }

    /// The rows that are left once the transcript has ended.
    pub(crate) fn take_rest(&mut self, out: &mut Sink<'_>) -> Vec<Row> {
        if self.has_usage_records {
            return Vec::new();
        }
        self.load(out);
        self.rows.drain(..).collect()
    }

    fn take(&mut self, index: usize, out: &mut Sink<'_>) -> Option<Row> {
        let row = self.rows.remove(index)?;
        mend::matched_row(row.key, row.time(), out);
        Some(row)
    }

    /// The places of the latest rows that a record written at `time` can have.
    fn candidates(&mut self, time: Option<Timestamp>, out: &mut Sink<'_>) -> Range<usize> {
        if time.is_some() && time < self.since {
            return 0..0;
        }
        self.load(out);
        let Some(time) = time else { return 0..self.rows.len().min(CANDIDATES) };
        let latest = time.millis() + LAG_MILLIS;
        let end = self
            .rows
            .partition_point(|row| row.time().is_none_or(|written| written.millis() <= latest));
        end.saturating_sub(CANDIDATES)..end
    }

    fn load(&mut self, out: &mut Sink<'_>) {
        if let Some((path, session_id)) = self.unread.take() {
            self.rows = read(&path, &session_id, out);
        }
        while self.rows.front().is_some_and(|row| row.is_before(self.since)) {
            self.rows.pop_front();
        }
    }
}

/// The rows of a session that hold tokens. All sessions share the store, so it is a side file.
fn read(path: &Path, session_id: &str, out: &mut Sink<'_>) -> VecDeque<Row> {
    let mut rows = Vec::new();
    match query::rows(path, session_id) {
        Ok(found) => {
            out.consulted(path);
            rows = found;
        }
        Err(Refusal::Skipped(reason)) => out.pass_over(path, reason),
        Err(Refusal::Failed(cause)) => out.unreadable(path, cause),
    }
    rows.retain(|values| values.usage.total() > Some(0));
    rows.sort_by_key(|values| (values.written, values.id));
    let table = Key::new(session_id).and(TABLE);
    rows.into_iter()
        .map(|values| Row { key: table.nth(values.id.cast_unsigned()), values })
        .collect()
}
