//! Tool kinds, the arguments worth naming, and how a call ended.

use harnesslens_adapter_api::event::{self, Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{Message, NestedCall};

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    path: Option<Str<'a>>,
    command: Option<Text<'a>>,
}

/// Pi has no fetch or web search of its own. Those names are the ones that extensions use.
fn kind(name: &str) -> ToolKind {
    match name {
        "read" => ToolKind::Read,
        "edit" | "write" => ToolKind::Edit,
        "grep" | "find" | "ls" | "web_search" => ToolKind::Search,
        "bash" | "powershell" => ToolKind::Execute,
        "fetch" | "web_fetch" | "fetch_content" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

pub fn call<'a>(call_id: Str<'a>, name: &'a str, arguments: Option<Raw<'a>>) -> ToolCall<'a> {
    let agent = arguments.filter(|_| name == "subagent").and_then(|raw| raw.get_str(&["agent"]));
    call_of_kind(call_id, name, kind(name), arguments).subagent_type(agent)
}

/// A call with the file, skill, command and MCP server that Pi's conventions give it.
pub fn call_of_kind<'a>(
    call_id: Str<'a>,
    name: &'a str,
    kind: ToolKind,
    arguments: Option<Raw<'a>>,
) -> ToolCall<'a> {
    let arguments: Arguments<'a> = arguments.and_then(|raw| raw.parse().ok()).unwrap_or_default();
    let path = arguments.path.filter(|_| matches!(kind, ToolKind::Read | ToolKind::Edit));

    ToolCall::new(call_id, name, kind)
        .skill(path.as_deref().filter(|_| kind == ToolKind::Read).and_then(skill_at))
        .file_path(path)
        .command(arguments.command.filter(|_| kind == ToolKind::Execute))
        .mcp_server(event::mcp_server(name))
}

/// The model loads a skill by reading its `SKILL.md`, which lies in a folder of the skill's name.
fn skill_at(path: &str) -> Option<String> {
    let mut names = path.rsplit(['/', '\\']);
    names.next().filter(|&file| file == "SKILL.md")?;
    names.next().filter(|folder| !matches!(*folder, "" | "." | "..")).map(str::to_owned)
}

pub fn result<'a>(
    call_id: &'a str,
    message: &Message<'_>,
    output: Option<&Text<'_>>,
    subagents_failed: bool,
) -> ToolResult<'a> {
    let status = match message.is_error {
        Some(true) => Status::Failed,
        _ if subagents_failed => Status::Failed,
        Some(false) => Status::Ok,
        None => Status::Unobserved,
    };
    let is_command = message.tool_name.as_deref().map(kind) == Some(ToolKind::Execute);
    ToolResult::new(call_id, status)
        .exit_code(output.filter(|_| is_command && status == Status::Failed).and_then(exit_code))
        .duration_ms(message.duration_ms)
}

/// The code is only in the last line of a failed command's output, which Pi keeps short.
fn exit_code(output: &Text<'_>) -> Option<i64> {
    output.decode().lines().next_back()?.strip_prefix("Command exited with code ")?.parse().ok()
}

/// A command that the user ran with `!`.
pub fn user_command<'a>(message: &'a Message<'_>) -> System<'a> {
    let status = match message.exit_code {
        _ if message.cancelled == Some(true) => Some(Status::Failed),
        Some(0) => Some(Status::Ok),
        Some(_) => Some(Status::Failed),
        None => None,
    };
    System::new("user_command")
        .tool_kind(Some(ToolKind::Execute))
        .command(message.command.as_ref())
        .exit_code(message.exit_code)
        .status(status)
}

/// A call that the tool of `call_id` made by itself.
pub fn nested_call<'a>(nested: &'a NestedCall<'_>, call_id: &'a str) -> System<'a> {
    let status = match nested.status.as_deref() {
        Some("ok") => Status::Ok,
        Some("error") => Status::Failed,
        _ => Status::Unobserved,
    };
    let call = call(call_id.into(), &nested.name, nested.arguments);
    System::new("nested_call")
        .call_id(Some(call_id))
        .tool_kind(Some(call.kind))
        .file_path(call.file_path)
        .command(call.command)
        .status(Some(status))
}
