//! Tool kinds, the arguments worth naming, and how a call ended.

use harnesslens_adapter_api::event::{self, Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Str, Text};
use harnesslens_pi::format::{self, Message};
use serde::Deserialize;

pub const SPAWN: &str = "sessions_spawn";

/// The values of `details.status` that OpenClaw takes for a failure.
const FAILURES: &[&str] = &[
    "aborted",
    "approval-unavailable",
    "blocked",
    "canceled",
    "cancelled",
    "denied",
    "disabled",
    "error",
    "failed",
    "failure",
    "forbidden",
    "invalid",
    "killed",
    "timed_out",
    "timeout",
    "unavailable",
];

fn kind(name: &str) -> ToolKind {
    match name {
        "read" | "memory_get" | "image" | "pdf" => ToolKind::Read,
        "edit" | "write" | "apply_patch" => ToolKind::Edit,
        "grep" | "find" | "ls" | "web_search" | "x_search" | "memory_search" => ToolKind::Search,
        "exec" | "bash" | "process" => ToolKind::Execute,
        "web_fetch" => ToolKind::Fetch,
        "update_plan" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

pub fn call<'a>(call_id: Str<'a>, name: &'a str, arguments: Option<Raw<'a>>) -> ToolCall<'a> {
    let kind = kind(name);
    let argument = |key| arguments?.get_str(&[key]);
    // OpenClaw names a server's tools `<server>__<tool>`.
    let server = event::mcp_server(name).or(name.split_once("__").map(|(server, _)| server));
    let call = format::call_of_kind(call_id, name, kind, arguments).mcp_server(server);
    match kind {
        ToolKind::Read | ToolKind::Edit if call.file_path.is_none() => {
            call.file_path(argument("file_path"))
        }
        _ if name == SPAWN => call.subagent_type(argument("agentId")),
        _ => call,
    }
}

/// What the tools that run a command keep beside their result.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    exit_code: Option<i64>,
    duration_ms: Option<u64>,
}

pub fn result<'a>(
    call_id: &'a str,
    message: &Message<'_>,
    output: Option<&Text<'_>>,
) -> ToolResult<'a> {
    let kind = kind(message.tool_name.as_deref().unwrap_or_default());
    let run = message.details.filter(|_| kind == ToolKind::Execute);
    let run: Run = run.and_then(|details| details.parse().ok()).unwrap_or_default();
    let stated = message.details.and_then(|details| details.get_str(&["status"]));
    let stated = stated.as_deref().unwrap_or_default();
    // A command that exits nonzero has no `isError`.
    let has_failed = FAILURES.contains(&stated) || run.exit_code.is_some_and(|code| code != 0);
    let status = match message.is_error {
        _ if has_failed => Status::Failed,
        Some(true) => Status::Failed,
        _ if kind == ToolKind::Execute && matches!(stated, "running" | "approval-pending") => {
            Status::Unobserved
        }
        Some(false) => Status::Ok,
        None => Status::Unobserved,
    };
    let status_code = if kind == ToolKind::Fetch { http_status(message, output) } else { None };
    ToolResult::new(call_id, status)
        .exit_code(run.exit_code)
        .status_code(status_code)
        .duration_ms(run.duration_ms)
}

/// A fetch that fails has its status only in the error's message.
fn http_status(message: &Message<'_>, output: Option<&Text<'_>>) -> Option<u16> {
    let stated = message.details.and_then(|details| details.get(&["status"])?.parse().ok());
    stated.or_else(|| output?.head(200).split_once("Web fetch failed (")?.1.get(..3)?.parse().ok())
}
