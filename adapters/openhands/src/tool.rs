//! Tool calls and their results.

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{ActionEvent, ResultEvent, text_of};

/// The exit code of a command that has not ended yet.
const STILL_RUNNING: i64 = -1;

#[derive(Default, Deserialize)]
pub struct Action<'a> {
    #[serde(borrow)]
    kind: Option<Str<'a>>,
    command: Option<Text<'a>>,
    #[serde(alias = "file_path")]
    path: Option<Str<'a>>,
    patch: Option<Text<'a>>,
    name: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    prompt: Option<Text<'a>>,
    resume: Option<Str<'a>>,
}

impl<'a> Action<'a> {
    pub fn of(event: &ActionEvent<'a>) -> Self {
        event.action.and_then(|action| action.parse().ok()).unwrap_or_default()
    }

    /// The task that it gives to a new subagent.
    pub fn new_task(&self) -> Option<&Text<'a>> {
        let is_new = self.kind.as_deref() == Some("TaskAction") && self.resume.is_none();
        self.prompt.as_ref().filter(|_| is_new)
    }

    fn tool_kind(&self, name: &str) -> ToolKind {
        // A tool of an MCP server can have any name.
        if self.kind.as_deref() == Some("MCPToolAction") {
            return ToolKind::Other;
        }
        match name {
            "terminal" | "execute_bash" => ToolKind::Execute,
            "file_editor" | "planning_file_editor" | "str_replace_editor" => match &self.command {
                Some(command) if command.starts_with("view") => ToolKind::Read,
                Some(_) => ToolKind::Edit,
                None => ToolKind::Other,
            },
            "read_file" => ToolKind::Read,
            "write_file" | "edit" | "apply_patch" => ToolKind::Edit,
            "glob" | "grep" | "list_directory" => ToolKind::Search,
            "think" | "task_tracker" => ToolKind::Think,
            "browser_navigate" => ToolKind::Fetch,
            _ => ToolKind::Other,
        }
    }
}

pub fn call<'a>(event: &ActionEvent<'a>, action: &Action<'a>) -> ToolCall<'a> {
    let kind = action.tool_kind(&event.tool_name);
    let call = ToolCall::new(event.tool_call_id.clone(), event.tool_name.clone(), kind);
    match kind {
        ToolKind::Execute => call.command(action.command.clone()),
        ToolKind::Read | ToolKind::Edit => match &action.patch {
            Some(patch) => call.files_of_patch(&patch.decode()),
            None => call.file_path(action.path.clone()),
        },
        _ if action.new_task().is_some() => call.subagent_type(action.subagent_type.clone()),
        _ if event.tool_name == "invoke_skill" => call.skill(action.name.clone()),
        _ => call,
    }
}

pub fn result(event: ResultEvent<'_>) -> (ToolResult<'_>, Option<Text<'_>>) {
    let Some(observation) = event.observation else {
        let status = if event.error.is_some() { Status::Failed } else { Status::Unobserved };
        return (ToolResult::new(event.tool_call_id, status), event.error);
    };
    let status = match (observation.is_error, observation.exit_code) {
        (Some(true), _) => Status::Failed,
        (_, Some(STILL_RUNNING)) | (None, None) => Status::Unobserved,
        (_, Some(code)) if code != 0 => Status::Failed,
        // The browser records no HTTP status, so a page that was not found looks like any other.
        _ if event.tool_name.as_deref() == Some("browser_navigate") => Status::Unobserved,
        _ => Status::Ok,
    };
    let exit_code = observation.exit_code.filter(|&code| code != STILL_RUNNING);
    let result = ToolResult::new(event.tool_call_id, status).exit_code(exit_code);
    (result, observation.content.and_then(text_of))
}
