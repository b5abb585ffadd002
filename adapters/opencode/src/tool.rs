//! Tool parts, each of which holds a call and, once there is one, its result.

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Key, Sink, Str, Text};
use serde::Deserialize;

use crate::read::{Launch, Parsed, Session, Turn};
use crate::record::{Part, State};

/// Who ran a tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Model,
    /// The user, with a shell escape or a command. It is stored just like the model's calls.
    User,
}

#[derive(Default, Deserialize)]
struct Input<'a> {
    #[serde(borrow, rename = "filePath")]
    file_path: Option<Str<'a>>,
    command: Option<Text<'a>>,
    name: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    exit: Option<i64>,
    #[serde(borrow, rename = "sessionId")]
    session_id: Option<Str<'a>>,
    files: Option<Vec<Input<'a>>>,
}

/// A call, with the fields that only the built-in tool of that name gives a meaning to.
struct Call<'a> {
    name: &'a str,
    kind: ToolKind,
    state: &'a State<'a>,
    paths: Vec<Str<'a>>,
    command: Option<Text<'a>>,
    exit_code: Option<i64>,
    skill: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    child: Option<Str<'a>>,
}

impl<'a> Call<'a> {
    fn new(name: &'a str, state: &'a State<'a>) -> Self {
        let kind = kind(name);
        let has_file = matches!(kind, ToolKind::Read | ToolKind::Edit);
        let (runs, delegates) = (kind == ToolKind::Execute, name == "task");
        let input: Input<'a> = lenient(state.input);
        // Other tools' metadata repeats whole files, and is not worth a second pass.
        let telling = runs || delegates || (has_file && input.file_path.is_none());
        let metadata: Metadata<'a> = lenient(state.metadata.filter(|_| telling));
        let patched = metadata.files.into_iter().flatten().filter_map(|file| file.file_path);
        Self {
            name,
            kind,
            state,
            paths: input.file_path.into_iter().chain(patched).filter(|_| has_file).collect(),
            command: input.command.filter(|_| runs),
            exit_code: metadata.exit.filter(|_| runs),
            skill: input.name.filter(|_| name == "skill"),
            subagent_type: input.subagent_type.filter(|_| delegates),
            child: metadata.session_id.filter(|_| delegates),
        }
    }

    /// How it ended, or `None` while it has not.
    fn status(&self) -> Option<Status> {
        Some(match (&*self.state.status, self.exit_code) {
            ("pending" | "running", _) => return None,
            ("error", _) => Status::Failed,
            // A call that names no tool, or has bad arguments, is turned into one of `invalid`.
            ("completed", _) if self.name == "invalid" => Status::Failed,
            // A command is `completed` however it exits, and has no code if it was killed.
            ("completed", None) if self.kind == ToolKind::Execute => Status::Unobserved,
            ("completed", None | Some(0)) => Status::Ok,
            ("completed", Some(_)) => Status::Failed,
            _ => Status::Unobserved,
        })
    }

    fn output(&self) -> Option<Text<'a>> {
        self.state.error.or(self.state.output).map(Raw::to_text)
    }

    /// The status in a failed fetch's message: `... status code: 404`, or `... status code (404`.
    fn status_code(&self) -> Option<u16> {
        let error = self.state.error.filter(|_| self.kind == ToolKind::Fetch)?.to_text();
        let head = error.head(120);
        let (_, rest) = head.split_once("status code")?;
        rest.trim_start_matches([':', ' ', '(']).get(..3)?.parse().ok()
    }

    fn request(&'a self, call_id: &'a str) -> ToolCall<'a> {
        ToolCall::new(call_id, self.name, self.kind)
            .file_path(self.paths.first())
            .other_paths(self.paths.iter().skip(1))
            .command(self.command.as_ref())
            .skill(self.skill.as_ref())
            .subagent_type(self.subagent_type.as_ref())
    }

    fn user_action(&'a self) -> System<'a> {
        System::new("user_tool")
            .tool_kind(Some(self.kind))
            .command(self.command.as_ref())
            .status(self.status())
            .exit_code(self.exit_code)
    }
}

fn lenient<'a, T: Default + Deserialize<'a>>(raw: Option<Raw<'a>>) -> T {
    raw.and_then(|raw| json::parse(raw.as_str()).ok()).unwrap_or_default()
}

fn kind(name: &str) -> ToolKind {
    match name {
        "read" | "lsp" => ToolKind::Read,
        "edit" | "multiedit" | "write" | "patch" | "apply_patch" => ToolKind::Edit,
        "grep" | "glob" | "list" | "websearch" | "codesearch" => ToolKind::Search,
        "bash" | "shell" => ToolKind::Execute,
        "webfetch" => ToolKind::Fetch,
        "todowrite" | "todoread" => ToolKind::Think,
        "plan_enter" | "plan_exit" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

pub fn read(
    turn: &Turn<'_>,
    key: Key,
    parsed: &Parsed<'_, Part<'_>>,
    caller: Caller,
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) {
    let part = &parsed.value;
    let (name, call_id, state) = match (&part.tool, &part.call_id, &part.state) {
        (Some(name), Some(call_id), Some(state)) => (name, call_id, state),
        (None, ..) => return out.reject(parsed.at, &json::Error::missing("tool")),
        (_, None, _) => return out.reject(parsed.at, &json::Error::missing("callID")),
        (.., None) => return out.reject(parsed.at, &json::Error::missing("state")),
    };
    let (call, call_id) = (Call::new(name, state), session.unique_call_id(call_id));
    if !matches!(&*state.status, "pending" | "running" | "completed" | "error") {
        out.unknown(parsed.at, key, turn.created, &format!("tool/{}", state.status));
    }
    // A copied call still names the original's subagent, which belongs to that other session.
    let child = call.child.as_ref().filter(|_| !turn.is_copy);
    if let Some(child) = child {
        let agent_type = call.subagent_type.as_deref().map(str::to_owned);
        if !session.launch(child, Launch { call_id: call_id.clone(), agent_type }) {
            out.not_recorded(parsed.at, "the usage of a subagent whose session is gone");
        }
    }
    if caller == Caller::User {
        let action = turn.part_event(key, part, call.user_action());
        return parsed.emit(action.text(call.output()), out);
    }
    let request = turn.part_event(key, part, call.request(&call_id).response_id(Some(turn.id)));
    parsed.emit(request.text(state.input.map(Raw::to_text)), out);

    let Some(status) = call.status() else { return };
    let end = state.time.and_then(|time| time.end);
    let result = ToolResult::new(&call_id, status)
        .exit_code(call.exit_code)
        .status_code(call.status_code())
        .duration_ms(end.zip(part.start()).and_then(|(end, start)| end.since(start)))
        .child_agent_id(child);
    parsed.emit(turn.event(key, result).time(end.or(turn.created)).text(call.output()), out);
}
