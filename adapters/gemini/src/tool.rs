//! What each tool does, and how its failures show.

use harnesslens_adapter_api::event::{Status, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{Call, CallStatus, FunctionResponse};

/// Enough of the end of a command's output, as written, to hold the lines that the harness adds.
const TRAILER_BYTES: usize = 1 << 10;

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    file_path: Option<Str<'a>>,
    /// The name of `file_path` in older releases.
    absolute_path: Option<Str<'a>>,
    command: Option<Text<'a>>,
    name: Option<Str<'a>>,
    agent_name: Option<Str<'a>>,
}

impl<'a> Arguments<'a> {
    fn from_call(call: &Call<'a>) -> Self {
        call.args.and_then(|args| args.parse().ok()).unwrap_or_default()
    }
}

/// The type of the subagent that `call` starts, if it is a call that starts one.
pub fn agent_type<'a>(call: &Call<'a>) -> Option<Str<'a>> {
    match &*call.name {
        "invoke_agent" | "delegate_to_agent" => Arguments::from_call(call).agent_name,
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Tool(ToolKind);

impl Tool {
    pub fn from_name(name: &str) -> Self {
        Self(match name {
            "read_file" | "read_many_files" | "get_internal_docs" | "read_mcp_resource" => {
                ToolKind::Read
            }
            "replace" | "write_file" => ToolKind::Edit,
            "glob"
            | "grep_search"
            | "search_file_content"
            | "list_directory"
            | "google_web_search" => ToolKind::Search,
            "run_shell_command" => ToolKind::Execute,
            "web_fetch" => ToolKind::Fetch,
            "write_todos" | "save_memory" | "update_topic" => ToolKind::Think,
            "enter_plan_mode" | "exit_plan_mode" => ToolKind::SwitchMode,
            _ => ToolKind::Other,
        })
    }

    pub fn call<'c>(self, call: &'c Call<'_>) -> ToolCall<'c> {
        let body = ToolCall::new(&call.id, &call.name, self.0);
        let arguments = Arguments::from_call(call);
        match self.0 {
            ToolKind::Read | ToolKind::Edit => {
                body.file_path(arguments.file_path.or(arguments.absolute_path))
            }
            ToolKind::Execute => body.command(arguments.command),
            _ if call.name == "activate_skill" => body.skill(arguments.name),
            _ => body.subagent_type(agent_type(call)).mcp_server(mcp_server(&call.name)),
        }
    }

    /// The result, and its text. `status` is absent where only the response is recorded.
    pub fn result<'r>(
        self,
        call_id: &'r str,
        status: Option<CallStatus>,
        response: Option<&FunctionResponse<'r>>,
    ) -> (ToolResult<'r>, Option<Text<'r>>) {
        let response = response.and_then(|it| it.response.as_ref());
        let error = response.and_then(|it| it.error);
        let output = response.map(|it| error.or(it.output).unwrap_or(it.raw));
        let text = output.map(Raw::to_text);

        let ending =
            output.filter(|_| self.0 == ToolKind::Execute).map(Ending::parse).unwrap_or_default();
        let fetched = text.as_ref().filter(|_| self.0 == ToolKind::Fetch);
        let status_code = fetched.and_then(|text| refusal(text, error.is_some()));
        let failed = matches!(status, Some(CallStatus::Error | CallStatus::Cancelled))
            || error.is_some()
            || ending.is_failure()
            || status_code.is_some();
        let status = match (failed, status.is_some() || output.is_some()) {
            (true, _) => Status::Failed,
            (false, true) => Status::Ok,
            (false, false) => Status::Unobserved,
        };
        (ToolResult::new(call_id, status).exit_code(ending.code).status_code(status_code), text)
    }
}

/// `mcp_<server>_<tool>`, or `<server>__<tool>` in older releases.
fn mcp_server(name: &str) -> Option<&str> {
    let qualified = name.strip_prefix("mcp_").and_then(|rest| rest.split_once('_'));
    qualified
        .or_else(|| name.split_once("__"))
        .map(|(server, _)| server)
        .filter(|it| !it.is_empty())
}

/// The HTTP status of a fetch that was refused. A page that only mentions one does not count.
fn refusal(text: &Text<'_>, is_error: bool) -> Option<u16> {
    let head = text.head(512);
    let (before, after) = head.split_once("Request failed with status ")?;
    if !is_error && !matches!(before.trim(), "" | "<untrusted_context>") {
        return None;
    }
    after.trim_start_matches("code ").get(..3)?.parse().ok()
}

/// How a command ended, which only the last lines of its output tell.
#[derive(Default)]
struct Ending {
    code: Option<i64>,
    signalled: bool,
}

impl Ending {
    fn parse(output: Raw<'_>) -> Self {
        let mut ending = Self::default();
        let mut ran = false;
        for line in trailer(output).lines().rev() {
            match line.split_once(": ") {
                Some(("Process Group PGID", _)) if !ran => ran = true,
                Some(("Background PIDs", _)) => {}
                Some(("Signal", signal)) => ending.signalled = !matches!(signal, "(none)" | "0"),
                Some(("Exit Code", code)) => return Self { code: code.parse().ok(), ..ending },
                None if matches!(line, "" | "</untrusted_context>") && !ran => {}
                _ => break,
            }
        }
        // The harness leaves the line out on exit 0.
        if ran && !ending.signalled {
            ending.code = Some(0);
        }
        ending
    }

    fn is_failure(&self) -> bool {
        self.signalled || self.code.is_some_and(|code| code != 0)
    }
}

/// The end of a JSON string, decoded without the rest.
fn trailer(output: Raw<'_>) -> String {
    let Some(quoted) = output.as_str().strip_prefix('"') else { return String::new() };
    let cut = quoted.floor_char_boundary(quoted.len().saturating_sub(TRAILER_BYTES));
    // Cutting before a run of backslashes keeps each with the character that it escapes.
    let start = quoted[..cut].trim_end_matches('\\').len();
    json::parse::<Str<'_>>(&format!("\"{}", &quoted[start..])).map(String::from).unwrap_or_default()
}
