//! An event as `events` prints it: one flat object, which repeats its session's facts.

use harnesslens_adapter_api::event::{Body, Origin, Purpose, ToolKind};
use harnesslens_adapter_api::{Amount, Str};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use crate::analysis::timeline::status_name;
use crate::analysis::{Lanes, Time};
use crate::privacy::{self, Excerpt};
use crate::scan::Row;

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
    pub branch: Option<&'a str>,
    pub harness_version: Option<&'a str>,
    pub workspaces: Option<Vec<&'a str>>,
    pub parent_session_id: Option<&'a str>,
    pub parent_agent_id: Option<&'a str>,
    pub parent_call_id: Option<&'a str>,
    pub agent_type: Option<&'a str>,
    /// `human`, `harness` or `agent`.
    #[schemars(with = "Option<String>")]
    pub origin: Option<Origin>,
    pub subtype: Option<&'a str>,
    pub native_type: Option<&'a str>,
    pub response_id: Option<&'a str>,
    pub model: Option<&'a str>,
    pub usage: Option<Lanes>,
    /// An estimate at list prices, in US dollars. Absent where there is no price.
    pub cost_usd: Option<f64>,
    /// The cost that the harness itself recorded.
    pub recorded_usd: Option<f64>,
    pub provider: Option<&'a str>,
    /// Where a report's figure comes from.
    pub basis: Option<&'a str>,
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

impl<'a> EventRow<'a> {
    pub fn new(row: &'a Row<'_>) -> Self {
        let content = &row.content;
        let mut facts = Facts {
            workspace: row.session.workspaces.first().map(|workspace| &**workspace),
            branch: row.agent.branch.as_deref(),
            tool_name: row.call.map(|call| &*call.name),
            tool_kind: row.call.map(|call| call.kind),
            file_path: row.call.and_then(|call| call.file_path.as_deref()),
            cost_usd: row.cost_usd(),
            recorded_usd: row.recorded_usd().map(Amount::to_f64),
            size: row.event.size,
            text: content.text.as_ref().map(|text| text.value().as_str()),
            text_truncated: truncated(&content.text),
            command: content.command.as_ref().map(|command| command.value().as_str()),
            command_truncated: truncated(&content.command),
            details: content.details.as_ref().map(|details| &**details.value()),
            details_truncated: truncated(&content.details),
            ..Facts::default()
        };
        facts.add_kind(row);
        Self {
            schema: SCHEMA,
            id: row.id.to_string(),
            harness: row.harness,
            session_id: &row.session.id,
            agent_id: row.agent.id.as_deref(),
            kind: if facts.native_type.is_some() { "unknown" } else { row.event.body.tag() },
            timestamp: row.event.time.map(Time),
            replayed: row.replayed,
            facts,
            source: EventSource {
                path: row.path,
                line: row.place.line,
                pointer: row.place.pointer.as_deref(),
            },
        }
    }
}

impl<'a> Facts<'a> {
    fn add_kind(&mut self, row: &'a Row<'_>) {
        match &row.event.body {
            Body::SessionMeta(meta) => {
                self.harness_version = meta.harness_version.as_deref();
                self.workspaces = non_empty(&meta.workspaces);
                self.repository = meta.repository.as_deref();
                self.parent_session_id = meta.parent_session_id.as_deref();
                self.parent_agent_id = meta.parent_agent_id.as_deref();
                self.parent_call_id = meta.parent_call_id.as_deref();
                self.agent_type = meta.agent_type.as_deref();
            }
            Body::UserMessage(message) => self.origin = Some(message.origin),
            Body::AssistantMessage(message) => self.response_id = message.response_id.as_deref(),
            Body::Thinking(thinking) => self.response_id = thinking.response_id.as_deref(),
            Body::ModelResponse(response) => {
                self.response_id = response.response_id.as_deref();
                self.model = response.model.as_deref();
                self.usage = Some(response.usage.into());
                self.context_tokens = row.context.tokens;
                self.context_window = response.context_window;
                self.context_delta = row.context.delta;
                self.stop_reason = response.stop_reason.as_deref();
                self.speed = response.speed.as_deref();
                self.service_tier = response.service_tier.as_deref();
                self.provider = response.provider.as_deref();
                self.purpose = response.purpose;
                self.duration_ms = response.duration_ms;
            }
            Body::UsageReport(report) => {
                self.model = report.model.as_deref();
                self.usage = Some(report.usage.into());
                self.basis = Some(&report.basis);
                self.provider = report.provider.as_deref();
                self.speed = report.speed.as_deref();
                self.service_tier = report.service_tier.as_deref();
            }
            Body::CostReport(report) => self.basis = Some(&report.basis),
            Body::ToolCall(call) => {
                self.call_id = Some(&call.call_id);
                self.response_id = call.response_id.as_deref();
                self.other_paths = non_empty(&call.other_paths);
                self.skill = call.skill.as_deref();
                self.mcp_server = call.mcp_server.as_deref();
                self.subagent_type = call.subagent_type.as_deref();
            }
            Body::ToolResult(result) => {
                self.call_id = Some(&result.call_id);
                self.status = status_name(result.status);
                self.exit_code = result.exit_code;
                self.status_code = result.status_code;
                self.duration_ms = row.tool_duration_ms();
                self.child_agent_id = result.child_agent_id.as_deref();
            }
            Body::Compaction(compaction) => {
                self.trigger = compaction.trigger.as_deref();
                self.tokens_before = compaction.tokens_before;
                self.tokens_after = compaction.tokens_after;
            }
            Body::System(system) => {
                self.subtype = Some(&system.subtype);
                self.origin = system.origin;
                self.skill = system.skill.as_deref();
                self.tool_kind = system.tool_kind;
                self.call_id = system.call_id.as_deref();
                self.file_path = system.file_path.as_deref();
                self.status = system.status.and_then(status_name);
                self.exit_code = system.exit_code;
            }
            Body::Unknown(unknown) => self.native_type = Some(&unknown.native_type),
            newer => self.native_type = Some(privacy::name(newer.tag())),
        }
    }
}

/// `Some(true)` or `None`, since the key is left out unless the text was cut.
fn truncated<T>(excerpt: &Option<Excerpt<T>>) -> Option<bool> {
    if excerpt.as_ref()?.is_cut() { Some(true) } else { None }
}

fn non_empty<'a>(names: &'a [Str<'_>]) -> Option<Vec<&'a str>> {
    (!names.is_empty()).then(|| names.iter().map(|name| &**name).collect())
}
