//! The columns of format version 1: their names, types, sources and rules for merging.
//!
//! `harness` and `month` are in a file's path and not among its columns, as Hive has it. Some
//! readers refuse a name that is in both.

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::schema::types::Type;
use serde::Serialize;

use super::{EventRow, Lanes};
use crate::wording::name_of;

/// One value. It can hold that of any flat column, so that unknown columns pass through.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum CellValue {
    #[default]
    Null,
    Flag(bool),
    Integer(i64),
    Real(f64),
    Bytes(ByteArray),
}

impl CellValue {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn integer(&self) -> Option<i64> {
        if let Self::Integer(integer) = self { Some(*integer) } else { None }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes.data() } else { &[] }
    }

    pub fn into_flag(self) -> Option<bool> {
        if let Self::Flag(flag) = self { Some(flag) } else { None }
    }

    pub fn into_real(self) -> Option<f64> {
        if let Self::Real(real) = self { Some(real) } else { None }
    }

    pub fn into_bytes(self) -> Option<ByteArray> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

/// A column's type, and how to get its value from an event.
#[derive(Clone, Copy)]
pub enum ColumnSource {
    /// Text of which there are few different values.
    Name(for<'e> fn(&'e EventRow<'_>) -> Option<&'e str>),
    Text(for<'e> fn(&'e EventRow<'_>) -> Option<&'e str>),
    /// Text that has to be made.
    Rendered(fn(&EventRow<'_>) -> Option<String>),
    Count(fn(&EventRow<'_>) -> Option<u64>),
    Integer(fn(&EventRow<'_>) -> Option<i64>),
    Real(fn(&EventRow<'_>) -> Option<f64>),
    /// Milliseconds since 1970.
    Time(fn(&EventRow<'_>) -> Option<i64>),
    Flag(fn(&EventRow<'_>) -> Option<bool>),
}

/// What a later copy of an event may do to a stored value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeRule {
    /// Nothing.
    Fixed,
    /// Fill it, if the copy is from the same session and agent. A fork has its own.
    Local,
    /// Fill it, or replace it if the copy is more complete.
    Fact,
    /// Fill it, or replace it with a later time.
    Latest,
    /// As a fact, except that the counts of two copies that differ are never mixed.
    Tokens,
    /// As the tokens, except that the same tokens take the price of the latest export.
    Price,
    /// Fill it, or lengthen it if it was cut. A [`MergeRule::Cut`] column says whether it was.
    Content,
    /// Set it along with the content that it describes.
    Cut,
    /// Fill it, or clear it: a row that was once read with its whole session stays so.
    Doubt,
}

pub struct ExportColumn {
    pub name: &'static str,
    pub rule: MergeRule,
    pub source: ColumnSource,
}

impl ExportColumn {
    pub fn parquet_type(&self) -> Result<Type> {
        let (physical, logical) = match self.source {
            Name(_) | Text(_) | Rendered(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Count(_) | Integer(_) => (Physical::INT64, None),
            Real(_) => (Physical::DOUBLE, None),
            Time(_) => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))),
            Flag(_) => (Physical::BOOLEAN, None),
        };
        let field = Type::primitive_type_builder(self.name, physical);
        field.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()
    }
}

use ColumnSource::{Count, Flag, Integer, Name, Real, Rendered, Text, Time};
use MergeRule::{Content, Cut, Doubt, Fact, Fixed, Latest, Local, Price, Tokens};

pub const COLUMNS: &[ExportColumn] = &[
    column("id", Fixed, Text(|e| Some(&e.id))),
    column("session_id", Fixed, Name(|e| Some(e.session_id))),
    column("agent_id", Fixed, Name(|e| e.agent_id)),
    column("kind", Fixed, Name(|e| Some(e.kind))),
    column("timestamp", Fixed, Time(|e| Some(e.timestamp?.0.millis()))),
    column("workspace", Local, Name(|e| e.facts.workspace)),
    column("branch", Local, Name(|e| e.facts.branch)),
    column("model", Fact, Name(|e| e.facts.model)),
    column("input_tokens", Tokens, Count(|e| lanes(e).input)),
    column("output_tokens", Tokens, Count(|e| lanes(e).output)),
    column("cache_read_tokens", Tokens, Count(|e| lanes(e).cache_read)),
    column("cache_creation_tokens", Tokens, Count(|e| lanes(e).cache_creation)),
    column("reasoning_tokens", Tokens, Count(|e| lanes(e).reasoning)),
    column("cache_creation_1h_tokens", Tokens, Count(|e| lanes(e).cache_creation_1h)),
    column("context_tokens", Tokens, Count(|e| e.facts.context_tokens)),
    column("context_window", Fact, Count(|e| e.facts.context_window)),
    column("context_delta", Local, Integer(|e| e.facts.context_delta)),
    column("response_id", Local, Text(|e| e.facts.response_id)),
    column("basis", Fact, Name(|e| e.facts.basis)),
    column("stop_reason", Fact, Name(|e| e.facts.stop_reason)),
    column("speed", Fact, Name(|e| e.facts.speed)),
    column("service_tier", Fact, Name(|e| e.facts.service_tier)),
    column("purpose", Fact, Rendered(|e| e.facts.purpose.map(name_of))),
    column("call_id", Local, Text(|e| e.facts.call_id)),
    column("tool_name", Fact, Name(|e| e.facts.tool_name)),
    column("tool_kind", Fact, Rendered(|e| e.facts.tool_kind.map(name_of))),
    column("status", Fact, Name(|e| e.facts.status)),
    column("exit_code", Fact, Integer(|e| e.facts.exit_code)),
    column("status_code", Fact, Integer(|e| e.facts.status_code.map(i64::from))),
    column("duration_ms", Local, Count(|e| e.facts.duration_ms)),
    column("file_path", Fact, Text(|e| e.facts.file_path)),
    column("other_paths", Fact, Rendered(|e| json(e.facts.other_paths.as_ref()?))),
    column("skill", Fact, Name(|e| e.facts.skill)),
    column("mcp_server", Fact, Name(|e| e.facts.mcp_server)),
    column("subagent_type", Fact, Name(|e| e.facts.subagent_type)),
    column("child_agent_id", Local, Text(|e| e.facts.child_agent_id)),
    column("origin", Fact, Rendered(|e| e.facts.origin.map(name_of))),
    column("subtype", Fact, Name(|e| e.facts.subtype)),
    column("native_type", Fact, Name(|e| e.facts.native_type)),
    column("trigger", Fact, Name(|e| e.facts.trigger)),
    column("tokens_before", Fact, Count(|e| e.facts.tokens_before)),
    column("tokens_after", Fact, Count(|e| e.facts.tokens_after)),
    column("repository", Local, Name(|e| e.facts.repository)),
    column("harness_version", Local, Name(|e| e.facts.harness_version)),
    column("workspaces", Local, Rendered(|e| json(e.facts.workspaces.as_ref()?))),
    column("parent_session_id", Local, Text(|e| e.facts.parent_session_id)),
    column("parent_agent_id", Local, Text(|e| e.facts.parent_agent_id)),
    column("parent_call_id", Local, Text(|e| e.facts.parent_call_id)),
    column("agent_type", Local, Name(|e| e.facts.agent_type)),
    column("size", Fact, Count(|e| e.facts.size)),
    column("text", Content, Text(|e| e.facts.text)),
    column("text_truncated", Cut, Flag(|e| e.facts.text_truncated)),
    column("command", Content, Text(|e| e.facts.command)),
    column("command_truncated", Cut, Flag(|e| e.facts.command_truncated)),
    column("details", Content, Rendered(|e| json(&e.facts.details?))),
    column("details_truncated", Cut, Flag(|e| e.facts.details_truncated)),
    column("source_path", Fixed, Name(|e| Some(e.source.path))),
    column("source_line", Fixed, Count(|e| e.source.line)),
    column("source_pointer", Fixed, Text(|e| e.source.pointer)),
    column("provider", Fact, Name(|e| e.facts.provider)),
    column("cost_usd", Price, Real(|e| e.facts.cost_usd)),
    column("recorded_usd", Fact, Real(|e| e.facts.recorded_usd)),
    column("billed_model", Fact, Name(|e| e.facts.billed_model)),
    column("remote", Local, Name(|e| e.facts.remote)),
    column("workspace_sha256", Local, Name(|e| e.facts.workspace_sha256)),
    column("secondary", Fixed, Flag(|e| e.secondary.then_some(true))),
    // It is known only once the session has been read, so the export fills it in.
    column("partial", Doubt, Flag(|_| None)),
    column("span_start", Fact, Time(|e| Some(e.facts.span_start?.0.millis()))),
    column("span_end", Latest, Time(|e| Some(e.facts.span_end?.0.millis()))),
    column("duration_unknown", Fact, Flag(|e| e.facts.duration_unknown)),
    column("resume_id", Local, Text(|e| e.facts.resume_id)),
];

/// Where the column `name` is in [`COLUMNS`]. In a constant, a wrong name does not compile.
pub const fn position(name: &str) -> usize {
    let mut at = 0;
    while !COLUMNS[at].name.eq_ignore_ascii_case(name) {
        at += 1;
    }
    at
}

const fn column(name: &'static str, rule: MergeRule, source: ColumnSource) -> ExportColumn {
    ExportColumn { name, rule, source }
}

fn lanes(event: &EventRow<'_>) -> Lanes {
    event.facts.usage.unwrap_or_default()
}

fn json(value: &impl Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}
