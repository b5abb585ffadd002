//! Tool calls and their results.

use harnesslens_adapter_api::Str;
use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult, mcp_server};
use harnesslens_adapter_api::json::{self, Raw};

/// How a result begins when Hermes did not run the tool, or the tool raised an error.
const FAILURES: [&str; 5] =
    ["Error", "Skipped: ", "Tool '", "[Tool execution cancelled", "[Tool execution skipped"];

pub fn call<'a>(id: &'a str, name: &'a str, arguments: &'a str) -> ToolCall<'a> {
    let argument = |key| json::find_str(arguments, &[key]);
    let call = |kind| ToolCall::new(id, name, kind);
    match name {
        "terminal" => {
            call(ToolKind::Execute).command(json::find(arguments, &["command"]).map(Raw::to_text))
        }
        "execute_code" | "process" => call(ToolKind::Execute),
        "read_file" => call(ToolKind::Read).file_path(argument("path")),
        "write_file" | "patch" => {
            let patch = argument("patch").unwrap_or_default();
            call(ToolKind::Edit).file_path(argument("path")).files_of_patch(&patch)
        }
        "search_files" | "session_search" | "web_search" => call(ToolKind::Search),
        "browser_navigate" | "web_extract" => call(ToolKind::Fetch),
        "todo" => call(ToolKind::Think),
        "skill_view" => call(ToolKind::Other).skill(argument("name")),
        _ => call(ToolKind::Other).mcp_server(mcp_server(name)),
    }
}

/// The tasks that a call of `delegate_task` gives out. Each is the first prompt of a subagent.
pub fn goals(arguments: &str) -> impl Iterator<Item = Str<'_>> {
    let tasks = list(arguments, "tasks").into_iter().filter_map(|task| task.get_str(&["goal"]));
    tasks.chain(json::find_str(arguments, &["goal"]))
}

/// Hermes stores no flag for a failure. Most tools answer with a JSON object, which more text may
/// follow.
pub fn result<'a>(id: &'a str, output: &str) -> ToolResult<'a> {
    // What comes from the web or an MCP server has a paragraph of warning before it.
    let wrapped =
        output.strip_prefix("<untrusted_tool_result").and_then(|it| it.split_once("\n\n"));
    let output = wrapped.map_or(output, |(_, inner)| inner);
    if !output.starts_with('{') {
        let has_failed = FAILURES.iter().any(|start| output.starts_with(start));
        return ToolResult::new(id, if has_failed { Status::Failed } else { Status::Unobserved });
    }
    let exit_code: Option<i64> = json::find(output, &["exit_code"]).and_then(|it| it.parse().ok());
    let parts = list(output, "results");
    let has_failed = has_error(output)
        || exit_code.is_some_and(|code| code != 0)
        || json::find(output, &["success"]).is_some_and(|flag| flag.as_str() == "false")
        || (!parts.is_empty() && parts.iter().all(|part| has_error(part.as_str())));
    // -1 stands for a command that was not run.
    ToolResult::new(id, if has_failed { Status::Failed } else { Status::Ok })
        .exit_code(exit_code.filter(|&code| code != -1))
}

fn has_error(object: &str) -> bool {
    json::find(object, &["error"])
        .is_some_and(|it| !matches!(it.as_str(), "null" | "false" | "\"\""))
}

fn list<'a>(object: &'a str, key: &str) -> Vec<Raw<'a>> {
    json::find(object, &[key]).and_then(|items| items.parse().ok()).unwrap_or_default()
}
