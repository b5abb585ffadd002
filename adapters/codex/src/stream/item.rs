//! One thing that the model said or did in a headless run.

use harnesslens_adapter_api::event::{
    AssistantMessage, Status, System, Thinking, ToolCall, ToolKind, ToolResult,
};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Sink, Str, Text};
use serde::Deserialize;

use crate::tool::SPAWN;

#[derive(Deserialize)]
pub(super) struct Item<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    #[serde(rename = "type")]
    kind: Str<'a>,
    status: Option<Str<'a>>,
    text: Option<Text<'a>>,
    message: Option<Text<'a>>,

    // `command_execution`
    command: Option<Text<'a>>,
    aggregated_output: Option<Text<'a>>,
    exit_code: Option<i64>,

    // `file_change`
    changes: Option<Vec<Change<'a>>>,

    // `mcp_tool_call` and `collab_tool_call`
    server: Option<Str<'a>>,
    tool: Option<Str<'a>>,
    arguments: Option<Raw<'a>>,
    prompt: Option<Text<'a>>,
    result: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
    agents_states: Option<Raw<'a>>,

    // `web_search` and `todo_list`
    query: Option<Text<'a>>,
    items: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Change<'a> {
    #[serde(borrow)]
    path: Str<'a>,
}

impl Item<'_> {
    pub(super) fn emit(self, emitter: Emitter<'_>, has_ended: bool, out: &mut Sink<'_>) {
        let (id, kind) = (&*self.id, &*self.kind);
        let tool = self.tool.as_deref().unwrap_or(kind);
        let (call, input) = match kind {
            "agent_message" | "plan" => {
                return emitter.emit(AssistantMessage::new(), self.text, out);
            }
            "reasoning" => return emitter.emit(Thinking::new(), self.text, out),
            "error" => return emitter.emit(System::new(kind), self.message, out),
            "command_execution" => {
                let call = ToolCall::new(id, kind, ToolKind::Execute);
                (call.command(self.command.clone()), self.command)
            }
            "file_change" => {
                let mut paths = self.changes.iter().flatten().map(|change| &change.path);
                let call = ToolCall::new(id, kind, ToolKind::Edit);
                (call.file_path(paths.next()).other_paths(paths), None)
            }
            "mcp_tool_call" => {
                let call = ToolCall::new(id, tool, ToolKind::Other);
                (call.mcp_server(self.server.as_ref()), self.arguments.map(Raw::to_text))
            }
            "collab_tool_call" => (ToolCall::new(id, tool, ToolKind::Other), self.prompt),
            "web_search" => (ToolCall::new(id, kind, ToolKind::Search), self.query),
            "todo_list" => (ToolCall::new(id, kind, ToolKind::Think), self.items.map(Raw::to_text)),
            other => return emitter.unknown(other, out),
        };
        emitter.emit(call, input, out);
        if kind == "collab_tool_call" && tool == SPAWN {
            out.not_recorded(emitter.at, "the work of a headless run's subagent");
        }
        let status = match self.status.as_deref() {
            _ if !has_ended => return,
            Some("failed" | "declined") => Status::Failed,
            _ if self.exit_code.is_some_and(|code| code != 0) => Status::Failed,
            Some("completed") => Status::Ok,
            _ => Status::Unobserved,
        };
        let structured = self.error.or(self.result).or(self.agents_states);
        let output = self.aggregated_output.or(structured.map(Raw::to_text));
        emitter.emit(ToolResult::new(id, status).exit_code(self.exit_code), output, out);
    }
}
