//! Tool calls. Both versions keep a call and, once there is one, its result in one record.

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Key, Sink, Str, Text, Timestamp};
use harnesslens_adapter_sqlite::Parsed;
use serde::Deserialize;

use crate::dialect::Dialect;
use crate::session::{Launch, MessageContext, Session};

/// Enough of an error's message for the status or the session that it names.
const ERROR_HEAD_BYTES: usize = 120;

/// Who ran a tool.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// The model, in the message with this id.
    Model(&'a str),
    /// The user, with a shell escape or a command. Version 1 stores it like the model's calls.
    User,
}

/// A call as far as it has come, in terms that fit both versions.
pub struct Invocation<'a> {
    pub caller: Caller<'a>,
    pub id: &'a str,
    pub name: &'a str,
    pub status: &'a str,
    pub input: Option<Raw<'a>>,
    pub metadata: Option<Raw<'a>>,
    /// What it returned, or else its error's message.
    pub output: Option<Text<'a>>,
    /// The HTTP status of its error, where that has a field.
    pub http_status: Option<u16>,
    pub requested: Option<Timestamp>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
}

/// Where a field has two names, version 1's comes first.
#[derive(Default, Deserialize)]
struct Input<'a> {
    #[serde(borrow, rename = "filePath")]
    file_path: Option<Str<'a>>,
    path: Option<Str<'a>>,
    command: Option<Text<'a>>,
    name: Option<Str<'a>>,
    id: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    agent: Option<Str<'a>>,
    description: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    exit: Option<i64>,
    #[serde(borrow)]
    signal: Option<Str<'a>>,
    timeout: Option<bool>,
    /// Whether a script failed.
    error: Option<bool>,
    #[serde(rename = "sessionId", alias = "sessionID")]
    session_id: Option<Str<'a>>,
    files: Option<Vec<Patched<'a>>>,
}

#[derive(Deserialize)]
struct Patched<'a> {
    #[serde(borrow, rename = "filePath")]
    file_path: Option<Str<'a>>,
    file: Option<Str<'a>>,
}

/// A call, with the fields that only the built-in tool of that name gives a meaning to.
struct Call<'a> {
    record: &'a Invocation<'a>,
    kind: ToolKind,
    paths: Vec<Str<'a>>,
    command: Option<Text<'a>>,
    exit_code: Option<i64>,
    /// Whether it is `completed`, and its metadata shows that it failed all the same.
    has_failed: bool,
    skill: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    subagent_title: Option<Text<'a>>,
    child: Option<Str<'a>>,
}

impl<'a> Call<'a> {
    fn new(record: &'a Invocation<'a>, dialect: &Dialect) -> Self {
        let kind = kind(record.name, dialect);
        let has_file = matches!(kind, ToolKind::Read | ToolKind::Edit);
        let runs = kind == ToolKind::Execute;
        let delegates = matches!(record.name, "task" | "subagent");
        let input: Input<'a> = parse_or_default(record.input);
        let path = input.file_path.or(input.path);
        // Other tools' metadata repeats whole files, and is not worth a second pass.
        let needs_metadata = runs || delegates || (has_file && path.is_none());
        let metadata: Metadata<'a> = parse_or_default(record.metadata.filter(|_| needs_metadata));
        let files = metadata.files.into_iter().flatten();
        let patched = files.filter_map(|file| file.file_path.or(file.file));
        let was_killed = metadata.signal.is_some() || metadata.timeout == Some(true);
        Self {
            record,
            kind,
            paths: path.into_iter().chain(patched).filter(|_| has_file).collect(),
            command: input.command.filter(|_| runs),
            exit_code: metadata.exit.filter(|_| runs),
            has_failed: runs && (was_killed || metadata.error == Some(true)),
            skill: input.name.or(input.id).filter(|_| record.name == "skill"),
            subagent_type: input.subagent_type.or(input.agent).filter(|_| delegates),
            subagent_title: input.description.filter(|_| delegates),
            child: metadata.session_id.filter(|_| delegates),
        }
    }

    /// How it ended, or `None` while it has not.
    fn status(&self) -> Option<Status> {
        match self.record.status {
            "pending" | "streaming" | "running" => None,
            "error" => Some(Status::Failed),
            "completed" => Some(self.completion()),
            _ => Some(Status::Unobserved),
        }
    }

    /// A command is `completed` however it ends.
    fn completion(&self) -> Status {
        match (self.record.name, self.exit_code) {
            _ if self.has_failed => Status::Failed,
            // A call that names no tool, or has bad arguments, is turned into one of `invalid`.
            ("invalid", _) => Status::Failed,
            ("bash" | "shell", None) => match &self.record.output {
                Some(output) if tells_of_a_kill(&output.decode()) => Status::Failed,
                _ => Status::Unobserved,
            },
            (_, None | Some(0)) => Status::Ok,
            (_, Some(_)) => Status::Failed,
        }
    }

    /// What follows `marker` near the start of its error's message.
    fn in_error(&self, marker: &str) -> Option<String> {
        let message = self.record.output.as_ref().filter(|_| self.record.status == "error")?;
        Some(message.head(ERROR_HEAD_BYTES).split_once(marker)?.1.to_owned())
    }

    /// The status of a failed fetch: `... status code: 404`, or `... status code (404`.
    fn status_code(&self) -> Option<u16> {
        if self.kind != ToolKind::Fetch {
            return None;
        }
        self.record.http_status.or_else(|| {
            let rest = self.in_error("status code")?;
            rest.trim_start_matches([':', ' ', '(']).get(..3)?.parse().ok()
        })
    }

    /// The subagent that it names. Version 2 names one that failed only in the error's message.
    fn child(&self) -> Option<String> {
        if let Some(child) = &self.child {
            return Some(child.to_string());
        }
        let rest = self.in_error("(sessionID: ses_")?;
        let (id, _) = rest.split_once(')')?;
        id.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            .then(|| format!("ses_{id}"))
    }

    /// Links the call to the subagent that it started, and returns that one's id if it names it.
    fn link(
        &self,
        call_id: &str,
        at: At,
        session: &mut Session<'_>,
        out: &mut Sink<'_>,
    ) -> Option<String> {
        if self.child.is_none() && self.subagent_type.is_none() {
            return None;
        }
        let agent_type = self.subagent_type.as_deref().map(str::to_owned);
        let launch = Launch { call_id: call_id.to_owned(), agent_type };
        let Some(child) = self.child() else {
            // Version 2 does not name a subagent while it runs.
            session.launch_unnamed(&self.subagent_title.as_ref()?.decode(), launch);
            return None;
        };
        if !session.launch(&child, launch) {
            out.not_recorded(at, "the usage of a subagent whose session is gone");
        }
        Some(child)
    }

    fn request(&'a self, call_id: &'a str) -> ToolCall<'a> {
        ToolCall::new(call_id, self.record.name, self.kind)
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

/// Version 1 marks a command that was cancelled or timed out only by a note at the end of its output.
fn tells_of_a_kill(output: &str) -> bool {
    let mut lines = output.lines().rev();
    let last = lines.next().unwrap_or_default();
    if matches!(last, "</bash_metadata>" | "</shell_metadata>" | "</metadata>") {
        let note = lines.next().unwrap_or_default();
        return note == "User aborted the command"
            || note.contains("tool terminated command after");
    }
    last == "(Command was aborted)" || last.starts_with("(Command timed out after ")
}

fn parse_or_default<'a, T: Default + Deserialize<'a>>(raw: Option<Raw<'a>>) -> T {
    raw.and_then(|raw| raw.parse().ok()).unwrap_or_default()
}

fn kind(name: &str, dialect: &Dialect) -> ToolKind {
    match name {
        "read" | "lsp" => ToolKind::Read,
        "edit" | "multiedit" | "write" | "patch" | "apply_patch" => ToolKind::Edit,
        "grep" | "glob" | "list" | "websearch" | "codesearch" => ToolKind::Search,
        "bash" | "shell" | "execute" => ToolKind::Execute,
        "webfetch" => ToolKind::Fetch,
        "todowrite" | "todoread" => ToolKind::Think,
        "plan_enter" | "plan_exit" => ToolKind::SwitchMode,
        _ if dialect.search_tools.contains(&name) => ToolKind::Search,
        _ => ToolKind::Other,
    }
}

/// Emits the call that `parsed` records, and its result if it has one.
pub fn read<T>(
    record: &Invocation<'_>,
    key: Key,
    parsed: &Parsed<'_, T>,
    context: &MessageContext,
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) {
    let call = Call::new(record, session.dialect);
    let call_id = session.unique_call_id(record.id);
    let emitter = context.emitter(parsed).key(key);
    if !matches!(record.status, "pending" | "streaming" | "running" | "completed" | "error") {
        emitter.unknown(&format!("tool/{}", record.status), out);
    }
    // A copied call may still name the original's subagent, which belongs to that other session.
    let is_own = !context.is_copy || call.child().is_some_and(|child| session.has_copy_of(&child));
    let child = if is_own { call.link(&call_id, parsed.at, session, out) } else { None };
    let output = record.output.as_ref().map(Text::from);
    let Caller::Model(message_id) = record.caller else {
        return emitter.own_time(record.requested).emit(call.user_action(), output, out);
    };
    let request = call.request(&call_id).response_id(Some(message_id));
    emitter.own_time(record.requested).emit(request, record.input.map(Raw::to_text), out);

    let Some(status) = call.status() else { return };
    let result = ToolResult::new(&call_id, status)
        .exit_code(call.exit_code)
        .status_code(call.status_code())
        .duration_ms(record.ended.zip(record.started).and_then(|(end, start)| end.since(start)))
        .child_agent_id(child);
    emitter.own_time(record.ended).emit(result, output, out);
}
