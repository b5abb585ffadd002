//! What a tool call does, and how it ended.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::{self, Raw};
use serde::Deserialize;

pub const SPAWN: &str = "spawn_agent";

/// The outcome of one command, file or URL. A call may have several.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    success: Option<bool>,
    #[serde(borrow)]
    error: Option<Text<'a>>,
    /// An MCP server's own flag.
    is_error: Option<bool>,
}

fn kind(name: &str) -> ToolKind {
    match name {
        "read_files" => ToolKind::Read,
        "editor" | "apply_patch" => ToolKind::Edit,
        "run_commands" => ToolKind::Execute,
        "search_codebase" | "web_search" => ToolKind::Search,
        "fetch_web_content" => ToolKind::Fetch,
        "switch_to_act_mode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

pub fn call<'a>(id: &'a str, name: &'a str, input: Option<Raw<'a>>) -> ToolCall<'a> {
    let server = name.split_once("__").map(|(server, _tool)| server);
    let call = ToolCall::new(id, name, kind(name)).mcp_server(server);
    let Some(input) = input else { return call };
    match name {
        "editor" => call.file_path(input.get_str(&["path"])),
        "skills" => call.skill(input.get_str(&["skill"])),
        "read_files" => {
            let files = strings(input, &["files", "file_paths", "paths"], "path");
            call.file_path(files.first().map(|path| path.decode().into_owned()))
        }
        "run_commands" => call.command(Text::join(strings(input, &["commands"], "command"))),
        "apply_patch" => {
            let patch = input.get(&["input"]).unwrap_or(input).to_text();
            call.files_of_patch(&patch.decode())
        }
        _ => call,
    }
}

/// Cline takes one item or a list, bare or under one of `lists`. An item is a string, or an object
/// that has it under `key`.
fn strings<'a>(input: Raw<'a>, lists: &[&str], key: &str) -> Vec<Text<'a>> {
    let list = lists.iter().find_map(|name| input.get(&[name])).unwrap_or(input);
    let items: Vec<Raw<'a>> = list.parse().unwrap_or_else(|_| vec![list]);
    items.into_iter().filter_map(|item| item.get(&[key]).unwrap_or(item).parse().ok()).collect()
}

/// `is_error` is set only where a tool could not run. Other failures are inside the content.
pub fn result<'a>(
    id: &'a str,
    name: &str,
    is_error: Option<bool>,
    content: Option<Raw<'_>>,
) -> ToolResult<'a> {
    // A single outcome is JSON inside a string.
    let text = content.map(Raw::to_text);
    let text = text.as_ref().map(Text::decode).unwrap_or_default();
    let outcomes: Vec<Outcome<'_>> =
        json::parse(&text).unwrap_or_else(|_| json::parse(&text).into_iter().collect());

    let kind = kind(name);
    // In the output of any other tool, `success` is that tool's own data.
    let is_built_in = kind != ToolKind::Other;
    let failure = outcomes
        .iter()
        .find(|it| it.is_error == Some(true) || (is_built_in && it.success == Some(false)));
    let has_failed = is_error == Some(true) || failure.is_some();
    let result = ToolResult::new(id, if has_failed { Status::Failed } else { Status::Ok });

    let error = failure.and_then(|it| it.error.as_ref());
    let error = error.map(|error| error.head(200)).unwrap_or_default();
    match kind {
        ToolKind::Execute => {
            result.exit_code(word_after(&error, "exited with code ").parse::<i64>().ok())
        }
        ToolKind::Fetch => result.status_code(word_after(&error, "HTTP ").parse::<u16>().ok()),
        _ => result,
    }
}

fn word_after<'t>(text: &'t str, marker: &str) -> &'t str {
    let rest = text.split_once(marker).map_or("", |(_, rest)| rest);
    rest.split([':', ' ', '\n']).next().unwrap_or_default()
}
