//! An event as `events` prints it: one flat object, which repeats its session's facts.

use harnesslens_adapter_api::event::{Origin, Purpose, ToolKind};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::units::{Lanes, Time};

/// The version of every JSON result. Within one, keys are only ever added.
pub const SCHEMA: u32 = 1;

/// One event. Beyond the keys that every event has, what was not recorded is absent.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EventRow<'a> {
    pub schema: u32,
    /// The same in every copy of the event, on every machine.
    pub id: String,
    pub harness: &'a str,
    pub session_id: &'a str,
    /// `null` for the main agent.
    pub agent_id: Option<&'a str>,
    pub kind: &'a str,
    pub timestamp: Option<Time>,
    /// Whether it is a copy of an earlier event, and so counts for nothing.
    pub replayed: bool,
    /// Present, and `true`, if it is from a second record of its session, such as headless output.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secondary: bool,
    /// Present, and `true`, on the last event of a transcript that is known to lack a part, and on
    /// any event that was stored so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(flatten)]
    pub facts: Facts<'a>,
    pub source: EventSource<'a>,
}

/// Where an event was recorded.
#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Place")]
pub struct EventSource<'a> {
    pub path: &'a str,
    pub line: Option<u64>,
    /// A JSON pointer, or `/table/id` in a database.
    pub pointer: Option<&'a str>,
}

/// The keys that depend on an event's kind.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Facts<'a> {
    /// The first that its session recorded.
    pub workspace: Option<&'a str>,
    pub repository: Option<&'a str>,
    /// The repository's remote, where `repository` is a folder.
    pub remote: Option<&'a str>,
    /// The SHA-256 of the workspace's path, where only that is recorded.
    pub workspace_sha256: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub harness_version: Option<&'a str>,
    pub workspaces: Option<Vec<&'a str>>,
    pub parent_session_id: Option<&'a str>,
    pub parent_agent_id: Option<&'a str>,
    pub parent_call_id: Option<&'a str>,
    pub agent_type: Option<&'a str>,
    /// The id by which the harness resumes the session, where that is another.
    pub resume_id: Option<&'a str>,
    /// `human`, `harness` or `agent`.
    #[schemars(with = "Option<String>")]
    pub origin: Option<Origin>,
    pub subtype: Option<&'a str>,
    pub native_type: Option<&'a str>,
    pub response_id: Option<&'a str>,
    pub model: Option<&'a str>,
    /// The name under which `model` is priced, where that is another.
    pub billed_model: Option<&'a str>,
    pub usage: Option<Lanes>,
    /// An estimate at list prices, in US dollars. Absent where there is no price.
    pub cost_usd: Option<f64>,
    /// The cost that the harness itself recorded.
    pub recorded_usd: Option<f64>,
    pub provider: Option<&'a str>,
    /// Where a report's figure comes from.
    pub basis: Option<&'a str>,
    /// The time of the first call whose tokens a report holds.
    pub span_start: Option<Time>,
    /// The time of the last.
    pub span_end: Option<Time>,
    /// The three prompt lanes together.
    pub context_tokens: Option<u64>,
    pub context_window: Option<u64>,
    /// The change in `context_tokens` since the agent's previous call.
    pub context_delta: Option<i64>,
    pub stop_reason: Option<&'a str>,
    pub speed: Option<&'a str>,
    pub service_tier: Option<&'a str>,
    /// `compaction` or `other`, for a call outside the conversation.
    #[schemars(with = "Option<String>")]
    pub purpose: Option<Purpose>,
    pub call_id: Option<&'a str>,
    pub tool_name: Option<&'a str>,
    /// One of the Agent Client Protocol's kinds.
    #[schemars(with = "Option<String>")]
    pub tool_kind: Option<ToolKind>,
    pub file_path: Option<&'a str>,
    pub other_paths: Option<Vec<&'a str>>,
    pub skill: Option<&'a str>,
    pub mcp_server: Option<&'a str>,
    pub subagent_type: Option<&'a str>,
    /// `ok` or `failed`.
    pub status: Option<&'static str>,
    pub exit_code: Option<i64>,
    /// A fetch's HTTP status.
    pub status_code: Option<u16>,
    pub duration_ms: Option<u64>,
    /// `true` if the time from a call to this result is not how long the tool took.
    pub duration_unknown: Option<bool>,
    pub child_agent_id: Option<&'a str>,
    pub trigger: Option<&'a str>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    /// Of the whole text, in UTF-8 bytes.
    pub size: Option<u64>,
    pub text: Option<&'a str>,
    pub text_truncated: Option<bool>,
    pub command: Option<&'a str>,
    pub command_truncated: Option<bool>,
    /// The native record.
    #[schemars(with = "Option<Value>")]
    pub details: Option<&'a RawValue>,
    pub details_truncated: Option<bool>,
}
