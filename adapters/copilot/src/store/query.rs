//! The table `assistant_usage_events`. The other tables hold content, and are never opened.

use std::collections::HashSet;
use std::path::Path;

use harnesslens_adapter_api::{Timestamp, Usage};
use harnesslens_adapter_sqlite::{Refusal, snapshot};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

pub(super) const TABLE: &str = "assistant_usage_events";

const REQUIRED: [&str; 6] =
    ["session_id", "model", "input_tokens", "output_tokens", "cache_read_tokens", "created_at"];
const OPTIONAL: [&str; 7] = [
    "agent_id",
    "parent_tool_call_id",
    "initiator",
    "cache_write_tokens",
    "reasoning_tokens",
    "finish_reason",
    "duration_ms",
];
const CHANGED: Refusal = Refusal::Failed("its table of calls lacks a column that figures need");

/// One model call.
pub(crate) struct Values {
    pub id: i64,
    pub written: Option<Written>,
    pub agent_id: Option<String>,
    pub parent_call_id: Option<String>,
    pub initiator: Option<String>,
    pub model: Option<String>,
    pub usage: Usage,
    pub finish_reason: Option<String>,
    pub duration_ms: Option<u64>,
}

/// When a row was written. SQLite's default for the column has whole seconds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Written {
    pub earliest: Timestamp,
    pub latest: Timestamp,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let earliest = match Timestamp::parse(text) {
            Some(time) => time,
            // SQLite's own form has a space and no zone.
            None => Timestamp::parse(&format!("{}Z", text.replacen(' ', "T", 1)))?,
        };
        let uncertainty = if text.contains('.') { 0 } else { 999 };
        Some(Self { earliest, latest: Timestamp::from_millis(earliest.millis() + uncertainty)? })
    }

    /// How many milliseconds lie between this and `time`.
    pub(super) fn distance(self, time: Timestamp) -> u64 {
        time.millis().abs_diff(time.clamp(self.earliest, self.latest).millis())
    }
}

/// The ids of the sessions that have rows.
pub(crate) fn sessions(path: &Path) -> Result<HashSet<String>, Refusal> {
    with_table(path, |db, _| {
        let mut query = db.prepare(&format!("SELECT DISTINCT session_id FROM {TABLE}"))?;
        let ids = query.query_map([], |row| Ok(text(row.get_ref(0)?).unwrap_or_default()))?;
        ids.collect()
    })
}

pub(super) fn rows(path: &Path, session_id: &str) -> Result<Vec<Values>, Refusal> {
    with_table(path, |db, present| {
        let mut columns = REQUIRED.join(", ");
        for name in OPTIONAL {
            columns += if present.contains(name) { ", " } else { ", NULL AS " };
            columns += name;
        }
        let sql = format!("SELECT rowid, {columns} FROM {TABLE} WHERE session_id = ?1");
        db.prepare(&sql)?.query_map([session_id], values)?.collect()
    })
}

/// Runs `look` with the names of the table's columns. Early releases have no such table.
fn with_table<T: Default>(
    path: &Path,
    look: impl Fn(&Connection, &HashSet<String>) -> rusqlite::Result<T>,
) -> Result<T, Refusal> {
    snapshot(path, &[TABLE], |db| {
        let mut query = db.prepare(&format!("PRAGMA table_info({TABLE})"))?;
        let names = query.query_map([], |column| column.get("name"))?;
        let present: HashSet<String> = names.collect::<Result<_, _>>()?;
        if present.is_empty() {
            Ok(Ok(T::default()))
        } else if REQUIRED.iter().all(|&name| present.contains(name)) {
            look(db, &present).map(Ok)
        } else {
            Ok(Err(CHANGED))
        }
    })?
}

fn values(row: &rusqlite::Row<'_>) -> rusqlite::Result<Values> {
    let usage = Usage::new()
        .output(count(row.get_ref("output_tokens")?))
        .reasoning(count(row.get_ref("reasoning_tokens")?))
        .cache_read(count(row.get_ref("cache_read_tokens")?))
        .cache_creation(count(row.get_ref("cache_write_tokens")?))
        .input_with_cache(count(row.get_ref("input_tokens")?));
    Ok(Values {
        id: row.get(0)?,
        written: text(row.get_ref("created_at")?).as_deref().and_then(Written::parse),
        agent_id: text(row.get_ref("agent_id")?),
        parent_call_id: text(row.get_ref("parent_tool_call_id")?),
        initiator: text(row.get_ref("initiator")?),
        model: text(row.get_ref("model")?),
        usage,
        finish_reason: text(row.get_ref("finish_reason")?),
        duration_ms: count(row.get_ref("duration_ms")?),
    })
}

fn text(value: ValueRef<'_>) -> Option<String> {
    value.as_str().ok().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn count(value: ValueRef<'_>) -> Option<u64> {
    match value {
        ValueRef::Integer(count) => count.try_into().ok(),
        ValueRef::Real(count) if count >= 0.0 => Some(count as u64),
        _ => None,
    }
}
