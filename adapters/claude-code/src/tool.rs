//! Tool calls, and how they ended.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Kind, Status, ToolCall, ToolKind, ToolResult, mcp_server};
use harnesslens_adapter_api::json::{self, Raw, Skim};
use harnesslens_adapter_api::{Emitter, Key, Sink, Str, Text};
use serde::Deserialize;

use crate::agent_id;
use crate::outcome::{Outcome, Spawn, was_interrupted};
use crate::record::{self, Block, Row};

/// The most unanswered calls that are remembered.
const REMEMBERED_TOOL_CALLS: usize = 256;

fn kind_of(name: &str) -> ToolKind {
    match name {
        "Read" | "NotebookRead" | "LS" | "ReadMcpResourceTool" => ToolKind::Read,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => ToolKind::Edit,
        "Grep" | "Glob" | "WebSearch" | "ToolSearch" | "web_search" => ToolKind::Search,
        "Bash" | "PowerShell" | "Monitor" => ToolKind::Execute,
        "WebFetch" | "web_fetch" => ToolKind::Fetch,
        "TodoWrite" | "TaskCreate" | "TaskUpdate" | "advisor" => ToolKind::Think,
        "EnterPlanMode" | "ExitPlanMode" => ToolKind::SwitchMode,
        _ => ToolKind::Other,
    }
}

#[derive(Default, Deserialize, Skim)]
struct Input<'a> {
    #[serde(borrow)]
    file_path: Option<Str<'a>>,
    notebook_path: Option<Str<'a>>,
    command: Option<Text<'a>>,
    skill: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    server: Option<Str<'a>>,
}

impl<'a> Input<'a> {
    /// Empty if the call's input is absent or of another shape.
    fn parse(call: &Block<'a>) -> Self {
        let Some(input) = call.input else { return Self::default() };
        json::skim(input.as_str()).unwrap_or_default()
    }
}

/// The kind of an unanswered call, which decides what is read from its `toolUseResult`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Fetch,
    Spawn,
    Command,
    /// A read or edit of a path with a subagent's label. Earlier exports hold that label.
    LabelledFile,
    /// Its `toolUseResult` only repeats the output and may hold any keys, so it is not read.
    Other,
}

impl Awaited {
    /// The kind of call, for a result that is written before its call. `Command` is a safe default,
    /// because it only causes a search for the `interrupted` flag.
    fn infer(outcome: &Outcome<'_>) -> Self {
        if outcome.agent_id.is_some() {
            Self::Spawn
        } else if outcome.is_from_fetch() {
            Self::Fetch
        } else {
            Self::Command
        }
    }
}

/// What the row of a result says about it. A tool that runs on the server has no such row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ending<'a> {
    pub outcome: Option<Raw<'a>>,
    pub is_denied: bool,
}

impl<'a> Ending<'a> {
    pub(crate) fn of(row: &Row<'a>) -> Self {
        Self { outcome: row.tool_use_result, is_denied: row.tool_denial_kind.is_some() }
    }
}

#[derive(Default)]
pub(crate) struct Tools {
    awaited: VecDeque<(Key, Awaited)>,
}

impl Tools {
    /// Emits a call, and returns its id if it can start a subagent.
    pub(crate) fn call<'b>(
        &mut self,
        emitter: Emitter<'static>,
        response: Option<&str>,
        block: &'b Block<'_>,
        out: &mut Sink<'_>,
    ) -> Option<&'b str> {
        let Some(id) = block.id.as_deref() else {
            out.missing(emitter.at, "message.content.id");
            return None;
        };
        let Some(name) = block.name.as_deref() else {
            out.missing(emitter.at, "message.content.name");
            return None;
        };
        let id_key = Key::new(id);
        let emitter = if is_unique(id) { emitter.key(id_key) } else { emitter.and(id) };
        let kind = kind_of(name);
        let mut hides_label = false;
        let call = ToolCall::new(id, name, kind).response_id(response);
        let call = match (name, kind) {
            ("Agent" | "Task", _) => call.subagent_type(Input::parse(block).subagent_type),
            ("Skill", _) => call.skill(Input::parse(block).skill),
            ("ReadMcpResourceTool" | "ListMcpResourcesTool", _) => {
                call.mcp_server(Input::parse(block).server)
            }
            (_, ToolKind::Read | ToolKind::Edit) => {
                let input = Input::parse(block);
                let path = input.file_path.or(input.notebook_path);
                let without_label = path.as_deref().and_then(agent_id::path_without_label);
                hides_label = without_label.is_some();
                if hides_label {
                    emitter.retract(Kind::ToolCall, out);
                }
                call.file_path(without_label.map(Str::from).or(path))
            }
            (_, ToolKind::Execute) if out.wants().any_text() => {
                call.command(Input::parse(block).command)
            }
            _ => call.mcp_server(mcp_server(name)),
        };
        emitter.emit(call, block.input.map(Raw::to_text), out);

        let awaited = match name {
            "WebFetch" => Awaited::Fetch,
            "Agent" | "Task" | "Skill" => Awaited::Spawn,
            _ if kind == ToolKind::Execute => Awaited::Command,
            _ if hides_label => Awaited::LabelledFile,
            _ => Awaited::Other,
        };
        if self.awaited.len() == REMEMBERED_TOOL_CALLS {
            self.awaited.pop_front();
        }
        self.awaited.push_back((id_key, awaited));
        if awaited == Awaited::Spawn { Some(id) } else { None }
    }

    /// Emits a result, and returns the subagent that its call started.
    pub(crate) fn result(
        &mut self,
        emitter: Emitter<'static>,
        block: &Block<'_>,
        ending: Ending<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Spawn> {
        let Some(id) = block.tool_use_id.as_deref() else {
            out.missing(emitter.at, "message.content.tool_use_id");
            return None;
        };
        let id_key = Key::new(id);
        let emitter = if is_unique(id) { emitter.key(id_key) } else { emitter.and(id) };
        let recorded = ending.outcome;
        let (awaited, outcome) = self.close_call(id_key, recorded);

        let text = block.content.and_then(output);
        let flagged = block.is_error == Some(true) || block.content.is_some_and(is_server_error);
        let error = match &text {
            Some(text) if flagged => text.head(64),
            _ => "".into(),
        };
        // 2.0.77 has the status of a refused fetch in the error text, and later releases in `code`.
        let status_code = match awaited {
            Awaited::Fetch => {
                outcome.code.or(number_after(&error, "Request failed with status code "))
            }
            _ => None,
        };
        let was_stopped = ending.is_denied
            || (awaited == Awaited::Command && recorded.is_some_and(was_interrupted));
        let failed = flagged || was_stopped || status_code.is_some_and(|code| code >= 400);
        let result = ToolResult::new(id, if failed { Status::Failed } else { Status::Ok })
            .exit_code(number_after::<i64>(&error, "Exit code "))
            .status_code(status_code)
            .duration_ms(outcome.duration_ms.or(outcome.total_duration_ms))
            .child_agent_id(outcome.agent_id.as_deref().map(agent_id::shown));
        // Earlier exports hold the label. `Sink::formerly` misses a subagent that has no file.
        if result.child_agent_id != outcome.agent_id || awaited == Awaited::LabelledFile {
            emitter.retract(Kind::ToolResult, out);
        }
        emitter.emit(result, text, out);
        outcome.into_spawn(id)
    }

    /// Closes the call `id`, and reads its `toolUseResult` if that tells anything.
    fn close_call<'a>(&mut self, id: Key, recorded: Option<Raw<'a>>) -> (Awaited, Outcome<'a>) {
        let index = self.awaited.iter().rposition(|(call, _)| *call == id);
        let awaited = match index.and_then(|index| self.awaited.remove(index)) {
            Some((_, awaited)) => awaited,
            None => Awaited::infer(&Outcome::parse(recorded)),
        };
        match awaited {
            Awaited::Fetch | Awaited::Spawn => (awaited, Outcome::parse(recorded)),
            _ => (awaited, Outcome::default()),
        }
    }
}

pub(crate) fn starts_subagent(call: &Block<'_>) -> bool {
    matches!(call.name.as_deref(), Some("Agent" | "Task"))
}

/// Anthropic's ids are unique, but a gateway may number the calls afresh in every response.
fn is_unique(id: &str) -> bool {
    id.starts_with("toolu_") || id.starts_with("srvtoolu_")
}

/// The text in a result's content: a string, a list of blocks, or a server tool's object.
fn output(content: Raw<'_>) -> Option<Text<'_>> {
    let json = content.as_str();
    match json.as_bytes().first()? {
        b'[' => record::text(&json::skim(json).ok()?),
        b'{' => Some(content.get(&["text"]).unwrap_or(content).to_text()),
        _ => Some(content.to_text()),
    }
}

fn is_server_error(content: Raw<'_>) -> bool {
    content.as_str().starts_with('{')
        && content.get_str(&["type"]).is_some_and(|kind| kind.ends_with("_error"))
}

fn number_after<N: std::str::FromStr>(text: &str, prefix: &str) -> Option<N> {
    text.strip_prefix(prefix)?.split_whitespace().next()?.parse().ok()
}
