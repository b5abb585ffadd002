//! Tool calls: their kinds, their files, and how they ended.

use std::collections::{BTreeSet, HashMap, HashSet};

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Emitter, Key, Sink, Str, Text, skip_reason};

use crate::mend;
use crate::record::{Arguments, ToolEnd, ToolRequest};

/// Enough of an output's end to hold its status line, even with every character escaped.
const TAIL_BYTES: usize = 512;

/// One agent's calls, by the key of their id. A call's three records may come in any order.
#[derive(Default)]
pub(crate) struct Calls {
    /// Those that have no result yet.
    open: HashMap<Key, Open>,
    /// Those that have been held in the present run.
    held: BTreeSet<Key>,
    /// How many of the open ones have given each task.
    tasks: HashMap<Key, usize>,
    /// Those whose start came before their request, and gave the event.
    unrequested: HashSet<Key>,
    /// Those whose result came before their start, or that never ran.
    unstarted: HashSet<Key>,
}

#[derive(Default)]
struct Open {
    /// `None` until the request has been seen.
    kind: Option<ToolKind>,
    by_user: bool,
    has_started: bool,
    /// The task that a subagent in VS Code is given.
    task: Option<Key>,
    held: Option<Box<Held>>,
}

/// A call that is emitted late, because a later record completes it. The start of its execution
/// may name an MCP server, and its result tells whether an activation will name the skill.
struct Held {
    emitter: Emitter<'static>,
    call: ToolCall<'static>,
    input: Option<Text<'static>>,
    skill: Option<Str<'static>>,
}

impl Held {
    fn emit(self, status: Status, out: &mut Sink<'_>) {
        let call = self.call.skill(self.skill.filter(|_| status == Status::Failed));
        self.emitter.emit(call, self.input, out);
    }
}

impl Calls {
    pub(crate) fn request(
        &mut self,
        emitter: Emitter<'static>,
        request: &ToolRequest<'_>,
        response_id: Option<&str>,
        out: &mut Sink<'_>,
    ) {
        let emitter = emitter.and(&request.tool_call_id);
        if !self.unrequested.is_empty() && self.unrequested.remove(&Key::new(&request.tool_call_id))
        {
            return mend::repeated_tool_call(emitter, out);
        }
        let unquoted = unquoted_arguments(request);
        let arguments = arguments(request, unquoted.as_deref());
        let task = arguments.prompt.as_ref().filter(|_| request.name == "runSubagent");
        let task = task.map(|task| Key::new(&task.decode()));
        let (call, skill) = describe(request, arguments);
        let kind = call.kind;
        let input = request.arguments.map(Raw::to_text);
        // An MCP tool is named `<server>-<tool>`, and no built-in tool has a dash.
        let held = if skill.is_some() || (call.mcp_server.is_none() && call.name.contains('-')) {
            let call = ToolCall::new(call.call_id.into_owned(), call.name.into_owned(), kind)
                .response_id(response_id.map(str::to_owned));
            let input = input.map(|input| out.keep(&input));
            let skill = skill.map(Str::into_owned);
            Some(Box::new(Held { emitter, call, input, skill }))
        } else {
            emitter.emit(call.response_id(response_id), input, out);
            None
        };
        self.open(request, Open { kind: Some(kind), task, held, ..Open::default() }, out);
    }

    /// Whether `text` is the task of a subagent that is running. VS Code does not mark one.
    pub(crate) fn is_task(&self, text: &Text<'_>) -> bool {
        self.tasks.get(&Key::new(&text.decode())).is_some_and(|&calls| calls > 0)
    }

    /// A command that the user ran with `!`. It is no tool call of the model's.
    pub(crate) fn user_request(
        &mut self,
        emitter: Emitter<'static>,
        name: &str,
        request: &ToolRequest<'_>,
        out: &mut Sink<'_>,
    ) {
        let (call, _) = describe(request, arguments(request, None));
        self.open(request, Open { kind: Some(call.kind), by_user: true, ..Open::default() }, out);
        let action = System::new(name)
            .tool_kind(Some(call.kind))
            .call_id(Some(call.call_id))
            .file_path(call.file_path)
            .command(call.command);
        emitter.emit(action, request.arguments.map(Raw::to_text), out);
    }

    fn open(&mut self, request: &ToolRequest<'_>, open: Open, out: &mut Sink<'_>) {
        let key = Key::new(&request.tool_call_id);
        if let Some(held) = self.close(key).and_then(|unanswered| unanswered.held) {
            held.emit(Status::Unobserved, out);
        }
        if open.held.is_some() {
            self.held.insert(key);
        }
        if let Some(task) = open.task {
            *self.tasks.entry(task).or_default() += 1;
        }
        self.open.insert(key, open);
    }

    fn close(&mut self, key: Key) -> Option<Open> {
        let open = self.open.remove(&key)?;
        if let Some(calls) = open.task.and_then(|task| self.tasks.get_mut(&task)) {
            *calls -= 1;
        }
        Some(open)
    }

    pub(crate) fn start(
        &mut self,
        emitter: Emitter<'static>,
        start: ToolRequest<'_>,
        out: &mut Sink<'_>,
    ) {
        let key = Key::new(&start.tool_call_id);
        emitter.skip(skip_reason::ECHO, out);
        if !self.open.contains_key(&key) {
            if self.unstarted.remove(&key) {
                return mend::repeated_tool_call(emitter.and(&start.tool_call_id), out);
            }
            self.unrequested.remove(&key);
            self.request(emitter, &start, None, out);
            self.unrequested.insert(key);
        }
        let Some(open) = self.open.get_mut(&key) else { return };
        open.has_started = true;
        if let Some(mut held) = open.held.take_if(|held| held.skill.is_none()) {
            held.call.mcp_server = start.mcp_server_name.map(Str::into_owned);
            held.emit(Status::Unobserved, out);
        }
    }

    pub(crate) fn end(
        &mut self,
        emitter: Emitter<'static>,
        name: &str,
        end: ToolEnd<'_>,
        child_agent_id: Option<String>,
        out: &mut Sink<'_>,
    ) {
        let key = Key::new(&end.tool_call_id);
        let Open { kind, by_user, has_started, held, .. } = self.close(key).unwrap_or_default();
        if kind.is_some() && !has_started {
            self.unstarted.insert(key);
        }
        let (result, output) = outcome(end, kind);
        if let Some(held) = held {
            held.emit(result.status, out);
        }
        if by_user {
            let action = System::new(name).call_id(Some(result.call_id));
            emitter.emit(
                action.status(Some(result.status)).exit_code(result.exit_code),
                output,
                out,
            );
        } else {
            emitter.emit(result.child_agent_id(child_agent_id), output, out);
        }
    }

    /// Emits the calls that are still held. They stay open, since a resume may answer them.
    pub(crate) fn flush(&mut self, out: &mut Sink<'_>) {
        for key in std::mem::take(&mut self.held) {
            if let Some(held) = self.open.get_mut(&key).and_then(|open| open.held.take()) {
                held.emit(Status::Unobserved, out);
            }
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
        _ => kind_in_vscode(name),
    }
}

fn kind_in_vscode(name: &str) -> ToolKind {
    match name {
        "read_file" | "view_image" => ToolKind::Read,
        "create_file"
        | "edit_notebook_file"
        | "insert_edit_into_file"
        | "multi_replace_string_in_file"
        | "replace_string_in_file" => ToolKind::Edit,
        "file_search" | "grep_search" | "list_dir" | "semantic_search" => ToolKind::Search,
        "get_terminal_output" | "run_in_terminal" | "send_to_terminal" => ToolKind::Execute,
        "fetch_webpage" => ToolKind::Fetch,
        "manage_todo_list" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

/// VS Code writes the arguments of a request as JSON inside a string.
fn unquoted_arguments<'a>(request: &ToolRequest<'a>) -> Option<Str<'a>> {
    let quoted = request.arguments.filter(|raw| raw.as_str().starts_with("\"{"))?;
    quoted.parse().ok()
}

fn arguments<'a>(request: &ToolRequest<'a>, unquoted: Option<&'a str>) -> Arguments<'a> {
    let text = unquoted.or(request.arguments.map(Raw::as_str));
    text.and_then(|text| json::parse(text).ok()).unwrap_or_default()
}

/// The call, and the skill that it asks for.
fn describe<'a>(
    request: &'a ToolRequest<'_>,
    arguments: Arguments<'a>,
) -> (ToolCall<'a>, Option<Str<'a>>) {
    let id = &request.tool_call_id;
    let name = &request.name;
    if let Some(server) = &request.mcp_server_name {
        return (ToolCall::new(id, name, ToolKind::Other).mcp_server(Some(server)), None);
    }

    let call = match (&**name, kind(name)) {
        ("skill", kind) => return (ToolCall::new(id, name, kind), arguments.skill),
        ("task" | "runSubagent", kind) => {
            ToolCall::new(id, name, kind).subagent_type(arguments.agent_type)
        }
        ("str_replace_editor", _) if arguments.command.as_ref().is_some_and(is_view) => {
            ToolCall::new(id, name, ToolKind::Read).file_path(arguments.path)
        }
        ("apply_patch", kind) => {
            let patch = arguments.patch.or(request.arguments.map(Raw::to_text));
            let patch = patch.as_ref().map(Text::decode).unwrap_or_default();
            ToolCall::new(id, name, kind).files_of_patch(&patch)
        }
        (_, kind @ (ToolKind::Read | ToolKind::Edit)) => {
            ToolCall::new(id, name, kind).file_path(arguments.path)
        }
        (_, kind @ ToolKind::Execute) => ToolCall::new(id, name, kind).command(arguments.command),
        (_, kind) => ToolCall::new(id, name, kind),
    };
    (call, None)
}

fn is_view(command: &Text<'_>) -> bool {
    command.starts_with("view")
}

fn outcome(end: ToolEnd<'_>, kind: Option<ToolKind>) -> (ToolResult<'_>, Option<Text<'_>>) {
    let succeeded =
        if end.success.is_none() && end.error.is_some() { Some(false) } else { end.success };
    let error = end.error.and_then(|error| error.message);
    let output = end.result.and_then(|result| result.content).or(error);
    // Releases without `shellExecution` tell the exit code only in the output's last line.
    let exit_code = end.shell_execution.and_then(|shell| shell.exit_code).or_else(|| {
        let output = output.filter(|_| kind.is_none_or(|kind| kind == ToolKind::Execute))?;
        closing_number(output, " with exit code ", ">")
    });
    let fetch_error = error.filter(|_| kind == Some(ToolKind::Fetch));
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
    let (_, tail) = (escaped.len().saturating_sub(TAIL_BYTES)..escaped.len())
        .filter_map(|cut| escaped.split_at_checked(cut))
        .find(|(head, _)| !head.ends_with('\\'))?;
    let quoted = format!("\"{tail}");
    let tail: Str<'_> = json::parse(&quoted).ok()?;
    tail.trim_end().strip_suffix(after)?.rsplit_once(before)?.1.parse().ok()
}
