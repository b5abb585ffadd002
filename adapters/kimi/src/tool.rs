//! What a tool call does, and how it ended.

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult, mcp_server};
use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{Str, Text};

use crate::record::{Outcome, text_of};

pub fn call<'a>(id: Str<'a>, name: &'a str, args: Option<Raw<'a>>) -> ToolCall<'a> {
    let argument = |key| args?.get_str(&[key]);
    let kind = kind(name);
    let call = ToolCall::new(id, name, kind).mcp_server(mcp_server(name));
    match (kind, name) {
        (ToolKind::Read | ToolKind::Edit, _) => call.file_path(argument("path")),
        (ToolKind::Execute, _) => {
            call.command(args.and_then(|args| args.get(&["command"])).map(Raw::to_text))
        }
        (_, "Skill") => call.skill(argument("skill")),
        (_, "Agent" | "AgentSwarm") => call.subagent_type(argument("subagent_type")),
        _ => call,
    }
}

fn kind(name: &str) -> ToolKind {
    match name {
        "Read" | "ReadMediaFile" => ToolKind::Read,
        "Edit" | "Write" => ToolKind::Edit,
        "Glob" | "Grep" | "WebSearch" => ToolKind::Search,
        "Bash" => ToolKind::Execute,
        "FetchURL" => ToolKind::Fetch,
        "TodoList" => ToolKind::Think,
        "EnterPlanMode" | "ExitPlanMode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

/// The result of a call of this `kind`, and its text.
pub fn result<'a>(
    id: Str<'a>,
    kind: Option<ToolKind>,
    outcome: Outcome<'a>,
) -> (ToolResult<'a>, Option<Text<'a>>) {
    let output = outcome.output.and_then(|output| match output {
        TextOr::Text(text) => Some(text),
        TextOr::Other(parts) => text_of(Some(parts)),
    });
    let status = if outcome.is_error == Some(true) { Status::Failed } else { Status::Ok };
    let mut result = ToolResult::new(id, status).duration_ms(outcome.duration_ms);
    match (status, kind, &output) {
        (Status::Failed, Some(ToolKind::Execute), Some(output)) => {
            result.exit_code = exit_code(&output.decode());
        }
        (Status::Failed, Some(ToolKind::Fetch), Some(output)) => {
            result.status_code = status_code(&output.head(64));
        }
        _ => {}
    }
    (result, Text::join(output.into_iter().chain(outcome.note)))
}

/// The harness's sentence follows what the command printed, which may hold the same words.
fn exit_code(output: &str) -> Option<i64> {
    let (_, rest) = output.rsplit_once("Command failed with exit code: ")?;
    rest.split_once('.')?.0.parse().ok()
}

fn status_code(output: &str) -> Option<u16> {
    output.strip_prefix("Failed to fetch URL. Status: ")?.split_once('.')?.0.parse().ok()
}
