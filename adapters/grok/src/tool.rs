//! What a tool call does, and how it ended.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;

use crate::record::Update;

/// The harness's own class for the tool. Names differ from one set of tools to another.
pub fn class(update: &Update<'_>) -> String {
    update.meta.tool.and_then(|tool| tool.get_str(&["kind"])).map(String::from).unwrap_or_default()
}

pub fn call<'a>(id: &'a str, update: &'a Update<'a>) -> ToolCall<'a> {
    let argument = |key| update.input?.get_str(&[key]);
    // The title of a tool that the model's server runs is a phrase, which may hold its input.
    let title = update.title.as_deref().filter(|title| !title.contains(' '));
    let name = update.meta.tool.and_then(|tool| tool.get_str(&["name"]));
    let name = name.or(title.map(Into::into)).or(argument("variant")).unwrap_or("unnamed".into());
    let class = class(update);
    let kind = kind(&class);
    let call = ToolCall::new(id, name.clone(), kind);
    match (kind, class.as_str()) {
        (ToolKind::Read | ToolKind::Edit | ToolKind::Delete, _) => call.file_path(
            ["target_file", "file_path", "filePath", "path"].into_iter().find_map(argument),
        ),
        (ToolKind::Execute, _) => call.command(command(update)),
        (_, "task") => call.subagent_type(argument("subagent_type")),
        (_, "skill") => call.skill(argument("skill").or(argument("name"))),
        (_, "use_tool") => call.mcp_server(argument("tool_name").as_deref().and_then(mcp_server)),
        _ => call.mcp_server(mcp_server(&name)),
    }
}

pub fn command<'a>(update: &Update<'a>) -> Option<Text<'a>> {
    update.input?.get(&["command"]).map(Raw::to_text)
}

fn kind(class: &str) -> ToolKind {
    match class {
        "read" => ToolKind::Read,
        "edit" | "write" => ToolKind::Edit,
        "delete" => ToolKind::Delete,
        "move" => ToolKind::Move,
        "list" | "list_dir" | "search" | "web_search" => ToolKind::Search,
        "execute" => ToolKind::Execute,
        "plan" => ToolKind::Think,
        "web_fetch" => ToolKind::Fetch,
        "enter_plan" | "exit_plan" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

fn mcp_server(tool_name: &str) -> Option<String> {
    tool_name.split_once("__").map(|(server, _tool)| server.to_owned())
}

/// The result, if this update ends its call.
pub fn result<'a>(id: &'a str, update: &Update<'a>) -> Option<ToolResult<'a>> {
    let field = |path: &[&str]| update.output?.get(path);
    let word = |key| update.output?.get_str(&[key]);
    if word("signal").is_some_and(|signal| signal == "backgrounded") {
        return Some(ToolResult::new(id, Status::Unobserved));
    }
    let mut result = match update.status.as_deref()? {
        "completed" => ToolResult::new(id, Status::Ok),
        "failed" => ToolResult::new(id, Status::Failed),
        _ => return None,
    };
    // A search has an exit code too, which is 1 if nothing matches.
    match word("type").as_deref() {
        Some("Bash") => result.exit_code = field(&["exit_code"]).and_then(|it| it.parse().ok()),
        Some("WebFetch") => {
            result.status_code = field(&["Content", "status_code"]).and_then(|it| it.parse().ok());
        }
        _ => {}
    }
    if result.exit_code.is_some_and(|code| code != 0) || result.status_code >= Some(400) {
        result.status = Status::Failed;
    }
    Some(result)
}

/// What the model was given, or else what the terminal showed, or else the output as JSON.
pub fn output<'a>(update: &Update<'a>) -> Option<Text<'a>> {
    let paths: [&[&str]; 2] = [&["output_for_prompt"], &["EditsApplied", "tool_output_for_prompt"]];
    if let Some(given) = paths.into_iter().find_map(|path| update.output?.get(path)) {
        return Some(given.to_text());
    }
    let blocks: Vec<Raw<'a>> = update.content.and_then(|it| it.parse().ok()).unwrap_or_default();
    let shown = blocks.into_iter().filter_map(|block| block.get(&["content", "text"]));
    Text::join(shown.map(Raw::to_text)).or(update.output.map(Raw::to_text))
}
