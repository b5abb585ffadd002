//! What a tool call does.

use harnesslens_adapter_api::event::{ToolCall, ToolKind};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

/// The arguments that say what a call acts on.
#[derive(Default, Deserialize)]
pub struct Arguments<'a> {
    #[serde(borrow, alias = "target_file", alias = "file_path", alias = "target_notebook")]
    pub path: Option<Str<'a>>,
    pub command: Option<Text<'a>>,
    pub patch: Option<Text<'a>>,
    pub server: Option<Str<'a>>,
    pub namespace: Option<Str<'a>>,
    pub subagent_type: Option<Str<'a>>,
    pub prompt: Option<Text<'a>>,
    pub resume: Option<Str<'a>>,
}

pub fn starts_subagent(name: &str, arguments: &Arguments<'_>) -> bool {
    matches!(name, "Task" | "Subagent") && arguments.resume.is_none()
}

pub fn call<'a>(id: &'a str, name: &'a str, arguments: &Arguments<'a>) -> ToolCall<'a> {
    let kind = kind(name);
    let call = ToolCall::new(id, name, kind);
    match kind {
        ToolKind::Execute => call.command(arguments.command.clone()),
        ToolKind::Read | ToolKind::Edit | ToolKind::Delete => match &arguments.patch {
            Some(patch) => call.files_of_patch(&patch.decode()),
            None => call.file_path(arguments.path.clone()),
        },
        _ if name == "CallMcpTool" => call.mcp_server(arguments.server.clone()),
        // Some of Cursor's own tools are called this way too.
        _ if name == "CallDynamicTool" => {
            call.mcp_server(arguments.namespace.clone().filter(|it| *it != "cursor"))
        }
        _ if starts_subagent(name, arguments) => {
            call.subagent_type(arguments.subagent_type.clone())
        }
        _ => call,
    }
}

/// The names differ between models and between releases.
fn kind(name: &str) -> ToolKind {
    match name.strip_prefix("functions.").unwrap_or(name) {
        "Read" | "ReadFile" | "ReadLints" | "read_file" | "read_lints" => ToolKind::Read,
        "Write" | "StrReplace" | "ApplyPatch" | "EditNotebook" | "write" | "search_replace"
        | "apply_patch" | "edit_file" | "edit_notebook" => ToolKind::Edit,
        "Delete" | "delete_file" => ToolKind::Delete,
        "Grep" | "Glob" | "LS" | "SemanticSearch" | "WebSearch" | "rg" | "grep" | "list_dir"
        | "glob_file_search" | "codebase_search" | "web_search" => ToolKind::Search,
        "Shell" | "run_terminal_cmd" => ToolKind::Execute,
        "TodoWrite" | "CreatePlan" | "todo_write" | "create_plan" => ToolKind::Think,
        "WebFetch" => ToolKind::Fetch,
        "SwitchMode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}
