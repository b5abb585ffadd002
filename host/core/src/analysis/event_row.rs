//! Makes the row that `events` prints and `export` stores.

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Amount, Str};

use crate::analysis::timeline::status_name;
use crate::privacy::{self, Excerpt};
use crate::scan::Row;
use crate::store::{EventRow, EventSource, Facts, SCHEMA, Time};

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
            secondary: row.secondary,
            partial: row.partial,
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
                self.remote = meta.remote.as_deref();
                self.workspace_sha256 = meta.workspace_sha256.as_deref();
                self.parent_session_id = meta.parent_session_id.as_deref();
                self.parent_agent_id = meta.parent_agent_id.as_deref();
                self.parent_call_id = meta.parent_call_id.as_deref();
                self.agent_type = meta.agent_type.as_deref();
                self.resume_id = meta.resume_id.as_deref();
            }
            Body::UserMessage(message) => self.origin = Some(message.origin),
            Body::AssistantMessage(message) => self.response_id = message.response_id.as_deref(),
            Body::Thinking(thinking) => self.response_id = thinking.response_id.as_deref(),
            Body::ModelResponse(response) => {
                self.response_id = response.response_id.as_deref();
                self.model = response.model.as_deref();
                self.billed_model = response.billed_model.as_deref();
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
                self.span_start = report.span_start.map(Time);
                self.span_end = report.span_end.map(Time);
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
                self.duration_unknown = result.duration_unknown;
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
                self.mcp_server = system.mcp_server.as_deref();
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
