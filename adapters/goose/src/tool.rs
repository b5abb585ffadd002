//! Tool calls and their results.

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Str, Text};

use crate::record::Outcome;

/// The extensions that come with Goose. Any other is an MCP server.
const BUILT_IN: [&str; 17] = [
    "analyze",
    "apps",
    "autovisualiser",
    "chatrecall",
    "code_execution",
    "computercontroller",
    "developer",
    "dynamic_task",
    "extensionmanager",
    "memory",
    "platform",
    "recipe",
    "skills",
    "subagent",
    "summon",
    "todo",
    "tutorial",
];

/// A call, and its input.
pub fn call<'a>(id: &'a str, request: &Outcome<'a>) -> (ToolCall<'a>, Option<Text<'a>>) {
    let Some(name) = request.value.and_then(|value| value.get_str(&["name"])) else {
        // Goose keeps only its error for a call that it could not parse.
        return (ToolCall::new(id, "invalid", ToolKind::Other), request.error.map(Raw::to_text));
    };
    let arguments = request.value.and_then(|value| value.get(&["arguments"]));
    let argument = |key| arguments?.get_str(&[key]);
    let (extension, tool) = name.split_once("__").unwrap_or(("developer", &name));
    let call = |kind| ToolCall::new(id, name.clone(), kind);
    let call = match tool {
        _ if !BUILT_IN.contains(&extension) => {
            call(ToolKind::Other).mcp_server(Some(extension.to_owned()))
        }
        "shell" => {
            let command = arguments.and_then(|arguments| arguments.get(&["command"]));
            call(ToolKind::Execute).command(command.map(Raw::to_text))
        }
        "read" => call(ToolKind::Read).file_path(argument("path")),
        "text_editor" if argument("command").as_deref() == Some("view") => {
            call(ToolKind::Read).file_path(argument("path"))
        }
        "edit" | "write" | "text_editor" => call(ToolKind::Edit).file_path(argument("path")),
        "read_image" => call(ToolKind::Read),
        "analyze" | "tree" => call(ToolKind::Search),
        "automation_script" | "execute_code" | "execute_typescript" => call(ToolKind::Execute),
        "web_scrape" => call(ToolKind::Fetch),
        "todo_write" => call(ToolKind::Think),
        "load_skill" => call(ToolKind::Other).skill(argument("name")),
        "delegate" => call(ToolKind::Other).subagent_type(argument("source")),
        _ => call(ToolKind::Other),
    };
    (call, arguments.map(Raw::to_text))
}

/// A result, and its output.
pub fn result<'a>(id: &'a str, response: &Outcome<'a>) -> (ToolResult<'a>, Option<Text<'a>>) {
    let Some(value) = response.value else {
        let status = if response.error.is_some() { Status::Failed } else { Status::Unobserved };
        return (ToolResult::new(id, status), response.error.map(Raw::to_text));
    };
    let exit_code = value.get(&["structuredContent", "exit_code"]).and_then(|it| it.parse().ok());
    let is_error = value.get(&["isError"]).and_then(|flag| flag.parse().ok());
    // Early releases store only the list of content, also for a command that failed.
    let content = value.get(&["content"]);
    let status = if is_error == Some(true) || exit_code.is_some_and(|code: i64| code != 0) {
        Status::Failed
    } else if content.is_some() {
        Status::Ok
    } else {
        Status::Unobserved
    };
    let result = ToolResult::new(id, status)
        .exit_code(exit_code)
        .child_agent_id(value.get_str(&["_meta", "subagent_session_id"]));
    let items: Vec<Raw<'_>> = content.unwrap_or(value).parse().unwrap_or_default();
    (result, Text::join(items.into_iter().filter_map(text_for_model)))
}

/// Some tools give their output twice: once for the model, and once for the user.
fn text_for_model(item: Raw<'_>) -> Option<Text<'_>> {
    let audience = item.get(&["annotations", "audience"]);
    let audience: Option<Vec<Str<'_>>> = audience.and_then(|roles| roles.parse().ok());
    if audience.is_some_and(|roles| !roles.contains(&"assistant".into())) {
        return None;
    }
    item.get(&["text"]).or_else(|| item.get(&["resource", "text"])).map(Raw::to_text)
}
