//! What Auggie's tools do, and how their results tell a failure.

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::{Str, Text, json};
use serde::Deserialize;

use crate::record::{ToolResultNode, ToolUse};

/// The exit code comes after a sentence or two, and before the output.
const HEADER_BYTES: usize = 512;

/// The arguments that say what a call acts on.
#[derive(Default, Deserialize)]
pub(crate) struct Input<'a> {
    #[serde(borrow)]
    path: Option<Str<'a>>,
    file_paths: Option<Vec<Str<'a>>>,
    command: Option<Text<'a>>,
    action: Option<Str<'a>>,
    /// What the model calls the subagent that it starts.
    pub name: Option<Str<'a>>,
}

impl<'a> Input<'a> {
    pub fn parse(json: &'a str) -> Self {
        json::parse(json).unwrap_or_default()
    }
}

fn kind(name: &str) -> ToolKind {
    match name {
        "view" | "view-range-untruncated" => ToolKind::Read,
        "str-replace-editor" | "save-file" | "apply_patch" => ToolKind::Edit,
        "remove-files" => ToolKind::Delete,
        "codebase-retrieval" | "git-commit-retrieval" | "grep-search" => ToolKind::Search,
        "search-untruncated" | "web-search" => ToolKind::Search,
        "launch-process" | "read-process" | "write-process" | "kill-process" => ToolKind::Execute,
        "add_tasks" | "update_tasks" | "view_tasklist" | "reorganize_tasklist" => ToolKind::Think,
        "web-fetch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

pub(crate) fn call<'a>(tool: &'a ToolUse<'_>, input: &'a Input<'_>) -> ToolCall<'a> {
    let call = ToolCall::new(&tool.tool_use_id, &tool.tool_name, kind(&tool.tool_name));
    match call.kind {
        ToolKind::Read | ToolKind::Edit | ToolKind::Delete => {
            let mut paths = input.path.iter().chain(input.file_paths.iter().flatten());
            call.file_path(paths.next()).other_paths(paths)
        }
        ToolKind::Execute => call.command(input.command.as_ref()),
        _ => {
            let starts_one = input.action.as_ref().is_none_or(|action| *action == "run");
            call.subagent_type(tool.tool_name.strip_prefix("sub-agent-").filter(|_| starts_one))
        }
    }
}

/// The result of a call to a tool of this `kind`.
pub(crate) fn result<'a>(node: &'a ToolResultNode<'_>, kind: ToolKind) -> ToolResult<'a> {
    let exit_code = node.content.as_ref().filter(|_| kind == ToolKind::Execute).and_then(exit_code);
    let status = match (node.is_error, exit_code) {
        (Some(true), _) => Status::Failed,
        (_, Some(code)) if code != 0 => Status::Failed,
        // A 404 is recorded exactly as a page is.
        _ if kind == ToolKind::Fetch => Status::Unobserved,
        (None, None) => Status::Unobserved,
        _ => Status::Ok,
    };
    ToolResult::new(&node.tool_use_id, status).exit_code(exit_code).duration_ms(node.duration_ms)
}

fn exit_code(content: &Text<'_>) -> Option<i64> {
    let head = content.head(HEADER_BYTES);
    let header = head.split("<output>").next()?;
    let (_, rest) = header.split_once("<return-code>")?;
    rest.split_once("</return-code>")?.0.trim().parse().ok()
}
