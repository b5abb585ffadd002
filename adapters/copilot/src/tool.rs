//! Tool calls: their kinds, their files, and how they ended.

use std::collections::BTreeMap;

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Key, Sink, Str, Text};

use crate::record::{Arguments, ToolEnd, ToolRequest};
use crate::stamp::Stamp;

/// Enough of an output's end to hold its status line, even with every character escaped.
const TAIL_BYTES: usize = 512;

/// One agent's calls that have no result yet, by the key of their id.
#[derive(Default)]
pub(crate) struct Calls(BTreeMap<Key, Open>);

struct Open {
    kind: ToolKind,
    by_user: bool,
    held: Option<Box<Held>>,
}

/// A call that is emitted late, because a later record completes it. The start of its execution
/// may name an MCP server, and its result tells whether an activation will name the skill.
struct Held {
    stamp: Stamp,
    call: ToolCall<'static>,
    input: Option<Text<'static>>,
    skill: Option<Str<'static>>,
}

impl Held {
    fn emit(self, status: Status, out: &mut Sink<'_>) {
        let call = self.call.skill(self.skill.filter(|_| status == Status::Failed));
        self.stamp.emit(call, self.input, out);
    }
}

impl Calls {
    pub(crate) fn request(
        &mut self,
        stamp: Stamp,
        request: &ToolRequest<'_>,
        response_id: Option<&str>,
        out: &mut Sink<'_>,
    ) {
        let stamp = stamp.and(&request.tool_call_id);
        let (call, skill) = describe(request);
        let (kind, input) = (call.kind, request.arguments.map(Raw::to_text));
        // An MCP tool is named `<server>-<tool>`, and no built-in tool has a dash.
        let held = if skill.is_some() || (call.mcp_server.is_none() && call.name.contains('-')) {
            let call = ToolCall::new(call.call_id.into_owned(), call.name.into_owned(), kind)
                .response_id(response_id.map(str::to_owned));
            let (input, skill) = (input.map(|input| out.keep(&input)), skill.map(Str::into_owned));
            Some(Box::new(Held { stamp, call, input, skill }))
        } else {
            stamp.emit(call.response_id(response_id), input, out);
            None
        };
        self.open(request, Open { kind, by_user: false, held }, out);
    }

    /// A command that the user ran with `!`. It is no tool call of the model's.
    pub(crate) fn user_request(
        &mut self,
        stamp: Stamp,
        name: &str,
        request: &ToolRequest<'_>,
        out: &mut Sink<'_>,
    ) {
        let (call, _) = describe(request);
        self.open(request, Open { kind: call.kind, by_user: true, held: None }, out);
        let action = System::new(name)
            .tool_kind(Some(call.kind))
            .call_id(Some(call.call_id))
            .file_path(call.file_path)
            .command(call.command);
        stamp.emit(action, request.arguments.map(Raw::to_text), out);
    }

    fn open(&mut self, request: &ToolRequest<'_>, open: Open, out: &mut Sink<'_>) {
        let unanswered = self.0.insert(Key::new(&request.tool_call_id), open);
        if let Some(held) = unanswered.and_then(|open| open.held) {
            held.emit(Status::Unobserved, out);
        }
    }

    pub(crate) fn start(&mut self, stamp: Stamp, start: ToolRequest<'_>, out: &mut Sink<'_>) {
        let Some(open) = self.0.get_mut(&Key::new(&start.tool_call_id)) else {
            return self.request(stamp, &start, None, out);
        };
        out.skip(stamp.at, "echo");
        if let Some(mut held) = open.held.take_if(|held| held.skill.is_none()) {
            held.call.mcp_server = start.mcp_server_name.map(Str::into_owned);
            held.emit(Status::Unobserved, out);
        }
    }

    pub(crate) fn end(
        &mut self,
        stamp: Stamp,
        name: &str,
        end: ToolEnd<'_>,
        child_agent_id: Option<String>,
        out: &mut Sink<'_>,
    ) {
        let Open { kind, by_user, held } = self
            .0
            .remove(&Key::new(&end.tool_call_id))
            .unwrap_or(Open { kind: ToolKind::Other, by_user: false, held: None });
        let (result, output) = outcome(end, kind);
        if let Some(held) = held {
            held.emit(result.status, out);
        }
        if by_user {
            let action = System::new(name).call_id(Some(result.call_id));
            stamp.emit(action.status(Some(result.status)).exit_code(result.exit_code), output, out);
        } else {
            stamp.emit(result.child_agent_id(child_agent_id), output, out);
        }
    }

    /// Emits the calls that are still held. They stay open, since a resume may answer them.
    pub(crate) fn flush(&mut self, out: &mut Sink<'_>) {
        for held in self.0.values_mut().filter_map(|open| open.held.take()) {
            held.emit(Status::Unobserved, out);
        }
    }
}

fn kind(name: &str) -> ToolKind {
    match name {
        "view" | "show_file" => ToolKind::Read,
        "edit" | "create" | "str_replace" | "insert" | "str_replace_editor" | "apply_patch" => {
            ToolKind::Edit
        }
        "grep" | "rg" | "glob" | "web_search" => ToolKind::Search,
        "bash" | "read_bash" | "write_bash" | "local_shell" => ToolKind::Execute,
        "powershell" | "read_powershell" | "write_powershell" => ToolKind::Execute,
        "web_fetch" => ToolKind::Fetch,
        "report_intent" | "update_todo" => ToolKind::Think,
        "exit_plan_mode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

/// The call, and the skill that it asks for.
fn describe<'a>(request: &'a ToolRequest<'_>) -> (ToolCall<'a>, Option<Str<'a>>) {
    let call = |kind| ToolCall::new(&request.tool_call_id, &request.name, kind);
    if let Some(server) = &request.mcp_server_name {
        return (call(ToolKind::Other).mcp_server(Some(server)), None);
    }
    let parsed = request.arguments.and_then(|raw| json::parse(raw.as_str()).ok());
    let arguments: Arguments<'_> = parsed.unwrap_or_default();
    let views = || arguments.command.as_ref().is_some_and(|command| command.starts_with("view"));
    let call = match (&*request.name, kind(&request.name)) {
        ("skill", kind) => return (call(kind), arguments.skill),
        ("task", kind) => call(kind).subagent_type(arguments.agent_type),
        ("str_replace_editor", _) if views() => call(ToolKind::Read).file_path(arguments.path),
        ("apply_patch", kind) => {
            let patch = arguments.patch.or(request.arguments.map(Raw::to_text));
            let mut files = patch.iter().flat_map(patched_files);
            call(kind).file_path(files.next()).other_paths(files)
        }
        (_, kind @ (ToolKind::Read | ToolKind::Edit)) => call(kind).file_path(arguments.path),
        (_, kind @ ToolKind::Execute) => call(kind).command(arguments.command),
        (_, kind) => call(kind),
    };
    (call, None)
}

fn patched_files(patch: &Text<'_>) -> Vec<String> {
    const HEADERS: [&str; 4] =
        ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let file = |line: &str| HEADERS.iter().find_map(|it| Some(line.strip_prefix(it)?.to_owned()));
    patch.decode().lines().filter_map(file).collect()
}

fn outcome(end: ToolEnd<'_>, kind: ToolKind) -> (ToolResult<'_>, Option<Text<'_>>) {
    let succeeded = end.success.or(end.error.is_some().then_some(false));
    let error = end.error.and_then(|error| error.message);
    let output = end.result.and_then(|result| result.content).or(error);
    // Releases without `shellExecution` tell the exit code only in the output's last line.
    let exit_code = end.shell_execution.and_then(|shell| shell.exit_code).or_else(|| {
        closing_number(output.filter(|_| kind == ToolKind::Execute)?, " with exit code ", ">")
    });
    let fetch_error = error.filter(|_| kind == ToolKind::Fetch);
    let status_code: Option<u16> =
        fetch_error.and_then(|error| closing_number(error, " status code ", ""));
    // `success` says that a command ran, whatever its exit code.
    let status = match (succeeded, exit_code.map(|code| code == 0)) {
        (Some(false), _) | (_, Some(false)) => Status::Failed,
        (None, None) => Status::Unobserved,
        _ => Status::Ok,
    };
    let result = ToolResult::new(end.tool_call_id, status);
    (result.exit_code(exit_code).status_code(status_code), output.map(Raw::to_text))
}

/// The number between `before` and `after` at the very end of a JSON string.
fn closing_number<N: std::str::FromStr>(string: Raw<'_>, before: &str, after: &str) -> Option<N> {
    let escaped = string.as_str().strip_prefix('"')?;
    // A cut that follows a backslash could turn the rest of an escape into a quote.
    let tail = (escaped.len().saturating_sub(TAIL_BYTES)..escaped.len())
        .filter_map(|cut| escaped.split_at_checked(cut))
        .find_map(|(head, tail)| (!head.ends_with('\\')).then_some(tail))?;
    let quoted = format!("\"{tail}");
    let tail: Str<'_> = json::parse(&quoted).ok()?;
    tail.trim_end().strip_suffix(after)?.rsplit_once(before)?.1.parse().ok()
}
