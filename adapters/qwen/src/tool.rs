//! What each tool does, and how its failures show.

use std::borrow::Cow;

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult, mcp_server};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{CallStatus, FunctionResponse, Telemetry};

const EXIT_CODE: &str = "Exit Code: ";

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow, alias = "absolute_path", alias = "notebook_path")]
    file_path: Option<Str<'a>>,
    command: Option<Text<'a>>,
    skill: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
}

fn kind(name: &str) -> ToolKind {
    match name {
        "read_file" | "read_many_files" | "zoom_image" | "read_mcp_resource" => ToolKind::Read,
        "edit" | "replace" | "write_file" | "notebook_edit" => ToolKind::Edit,
        "glob" | "grep_search" | "search_file_content" | "list_directory" => ToolKind::Search,
        "web_search" | "tool_search" | "lsp" => ToolKind::Search,
        "run_shell_command" | "exec" | "monitor" => ToolKind::Execute,
        "web_fetch" => ToolKind::Fetch,
        "todo_write" | "save_memory" => ToolKind::Think,
        "enter_plan_mode" | "exit_plan_mode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

/// `task` is the tool's name in older releases.
pub fn starts_subagent(name: &str) -> bool {
    matches!(name, "agent" | "task")
}

pub fn call<'a>(id: &'a str, name: &'a str, args: Option<Raw<'a>>) -> ToolCall<'a> {
    let call = ToolCall::new(id, name, kind(name));
    let args: Arguments<'_> = args.and_then(|it| it.parse().ok()).unwrap_or_default();
    match call.kind {
        ToolKind::Read | ToolKind::Edit => call.file_path(args.file_path),
        ToolKind::Execute => call.command(args.command),
        _ if name == "skill" => call.skill(args.skill),
        _ if starts_subagent(name) => call.subagent_type(args.subagent_type),
        _ => call.mcp_server(mcp_server(name)),
    }
}

/// A result, and its text. A subagent's file records no `status`.
pub fn result<'a>(
    id: &'a str,
    status: Option<CallStatus>,
    response: Option<&FunctionResponse<'a>>,
) -> (ToolResult<'a>, Option<Text<'a>>) {
    let name = response.and_then(|it| it.name.as_deref()).unwrap_or_default();
    let response = response.and_then(|it| it.response.as_ref());
    let error = response.and_then(|it| it.error);
    let output = response.map(|it| error.or(it.output).unwrap_or(it.raw));
    let status = match status {
        _ if error.is_some() => Status::Failed,
        Some(CallStatus::Other) | None if output.is_some() => Status::Ok,
        status => recorded(status),
    };
    (with_codes(ToolResult::new(id, status), name, output), output.map(Raw::to_text))
}

/// The result of a call that is known only from telemetry.
pub fn result_of_event<'a>(id: &'a str, name: &str, event: &Telemetry<'_>) -> ToolResult<'a> {
    // Releases without `execution_status` log a nonzero exit as a success.
    let hides_exits = kind(name) == ToolKind::Execute && event.execution_status.is_none();
    let status = match recorded(event.status) {
        Status::Ok if hides_exits => Status::Unobserved,
        status => status,
    };
    with_codes(ToolResult::new(id, status).duration_ms(event.duration_ms), name, event.error)
}

pub fn recorded(status: Option<CallStatus>) -> Status {
    match status {
        Some(CallStatus::Success) => Status::Ok,
        Some(CallStatus::Error | CallStatus::Cancelled) => Status::Failed,
        Some(CallStatus::Other) | None => Status::Unobserved,
    }
}

/// Adds the exit code or HTTP status, which are recorded only in the tool's output.
fn with_codes<'a>(
    mut result: ToolResult<'a>,
    name: &str,
    output: Option<Raw<'_>>,
) -> ToolResult<'a> {
    let Some(output) = output else { return result };
    if name == "run_shell_command" {
        if let Some((code, signal)) = ending(output) {
            result.exit_code = code;
            if code.is_some_and(|code| code != 0) || signal {
                result.status = Status::Failed;
            }
        }
    } else if name == "web_fetch" && result.status == Status::Failed {
        let text = output.to_text();
        let head = text.head(1 << 10);
        result.status_code = head.split_once("status code ").and_then(|(_, rest)| number(rest));
    }
    result
}

/// A command's exit code, and whether a signal ended it. The harness adds both after the output.
fn ending(output: Raw<'_>) -> Option<(Option<i64>, bool)> {
    // The words need no escapes, so the output is rarely decoded.
    let written = output.as_str();
    let text = output.to_text();
    let output = if written.contains(EXIT_CODE) { Cow::Borrowed(written) } else { text.decode() };
    let (_, trailer) = output.rsplit_once(EXIT_CODE)?;
    let (code, signal) = trailer.split_once("Signal: ")?;
    Some((number(code), !signal.starts_with(['(', '0'])))
}

/// The number that `text` begins with.
fn number<N: std::str::FromStr>(text: &str) -> Option<N> {
    text.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
