//! What a tool call does, told from its name and input.

use harnesslens_adapter_api::event::{self, ToolCall, ToolKind};
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{Call, Command};

/// The tool whose input is JavaScript that calls the other tools.
pub(crate) const SCRIPT: &str = "exec";

pub(crate) const SPAWN: &str = "spawn_agent";

#[derive(Deserialize, Skim, Default)]
struct Arguments<'a> {
    #[serde(borrow, alias = "cmd")]
    command: Option<Command<'a>>,
    #[serde(alias = "file_path")]
    path: Option<Str<'a>>,
    /// The patch, where `apply_patch` is a function.
    input: Option<Text<'a>>,
    agent_type: Option<Str<'a>>,
    /// What a hosted web search did.
    #[serde(rename = "type")]
    action: Option<Str<'a>>,
}

/// A built-in tool has no name but its record's type.
pub(crate) fn name<'c>(call: &'c Call<'_>) -> &'c str {
    call.name.as_deref().unwrap_or_else(|| call.tag.trim_end_matches("_call"))
}

/// `input` is the call's input, decoded.
pub(crate) fn describe<'c>(call: &'c Call<'_>, id: &'c str, input: &'c str) -> ToolCall<'c> {
    let name = name(call);

    if let Some(server) = mcp_server(call.namespace.as_deref().unwrap_or(name)) {
        return ToolCall::new(id, name, ToolKind::Other).mcp_server(Some(server));
    }

    match name {
        SCRIPT | "write_stdin" | "js_repl" => ToolCall::new(id, name, ToolKind::Execute),
        "exec_command" | "shell" | "shell_command" | "local_shell" | "container.exec" => {
            let line = arguments(input).command.map(|command| command.line());
            match line.as_ref().filter(|line| line.starts_with("apply_patch")) {
                Some(patch) => {
                    ToolCall::new(id, name, ToolKind::Edit).files_of_patch(&patch.decode())
                }
                None => ToolCall::new(id, name, ToolKind::Execute).command(line),
            }
        }
        "apply_patch" => match arguments(input).input {
            Some(patch) => ToolCall::new(id, name, ToolKind::Edit).files_of_patch(&patch.decode()),
            None => ToolCall::new(id, name, ToolKind::Edit).files_of_patch(input),
        },
        "read_file" | "view_image" => {
            ToolCall::new(id, name, ToolKind::Read).file_path(arguments(input).path)
        }
        "web_search" if arguments(input).action.as_deref() == Some("open_page") => {
            ToolCall::new(id, name, ToolKind::Fetch)
        }
        "web_search" | "grep_files" | "list_dir" | "tool_search" => {
            ToolCall::new(id, name, ToolKind::Search)
        }
        "update_plan" => ToolCall::new(id, name, ToolKind::Think),
        SPAWN => {
            ToolCall::new(id, name, ToolKind::Other).subagent_type(arguments(input).agent_type)
        }
        _ => ToolCall::new(id, name, ToolKind::Other),
    }
}

/// The server in the tool name `mcp__server__tool`, or in the namespace `mcp__server`.
fn mcp_server(name: &str) -> Option<&str> {
    event::mcp_server(name).or_else(|| name.strip_prefix("mcp__"))
}

fn arguments(input: &str) -> Arguments<'_> {
    json::skim(input).unwrap_or_default()
}
