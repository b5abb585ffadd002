//! One line of a timeline.

use harnesslens_adapter_api::Str;
use harnesslens_adapter_api::event::{Body, Origin, Purpose, Status, ToolKind, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::{Lanes, Time};
use crate::privacy::{self, Excerpt};
use crate::scan::Row;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Step {
    pub timestamp: Option<Time>,
    #[serde(flatten)]
    pub kind: StepKind,
    /// Of its text, in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Present only if a content flag asks for it. A tool's is its input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Excerpt>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum StepKind {
    UserMessage {
        #[schemars(with = "String")]
        origin: Origin,
    },
    AssistantMessage,
    Thinking,
    ModelResponse(Response),
    UsageReport {
        model: Option<String>,
        usage: Lanes,
    },
    /// A call with its result, or an action that the harness recorded beside the calls.
    Tool(Box<Tool>),
    Compaction {
        trigger: Option<String>,
        tokens_before: Option<u64>,
        tokens_after: Option<u64>,
    },
    System {
        subtype: String,
        /// Whether it is a prompt that a person sent in the middle of a turn.
        queued_prompt: bool,
    },
    Unknown {
        native_type: String,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Response {
    pub model: Option<String>,
    pub usage: Lanes,
    /// The three prompt lanes together.
    pub context_tokens: Option<u64>,
    pub context_window: Option<u64>,
    /// The change since the agent's previous call.
    pub context_delta: Option<i64>,
    /// Whether a recorded compaction lies between the two. A shrink without one is unexplained.
    pub after_compaction: bool,
    /// Set for a call outside the conversation.
    #[schemars(with = "Option<String>")]
    pub purpose: Option<Purpose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Tool {
    pub call_id: Option<String>,
    /// `null` for a result that answers no recorded call.
    pub tool_name: Option<String>,
    #[schemars(with = "Option<String>")]
    pub tool_kind: Option<ToolKind>,
    pub file_path: Option<String>,
    /// Any further files that it changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_paths: Vec<String>,
    /// Whether it is no call of the model's, such as a command inside a script.
    pub nested: bool,
    pub answered: bool,
    /// `ok` or `failed`, or `null` where the record cannot tell.
    pub status: Option<&'static str>,
    pub exit_code: Option<i64>,
    pub status_code: Option<u16>,
    pub duration_ms: Option<u64>,
    pub result_size: Option<u64>,
    pub result_timestamp: Option<Time>,
    pub child_agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_text: Option<Excerpt>,
}

impl Tool {
    pub fn failed(&self) -> bool {
        self.status == status_name(Status::Failed)
    }

    pub(super) fn new(row: &Row<'_>, call_id: Option<&str>) -> Self {
        Self {
            call_id: call_id.map(str::to_owned),
            tool_name: row.call.map(|call| call.name.to_string()),
            tool_kind: row.call.map(|call| call.kind),
            file_path: row.call.and_then(|call| call.file_path.as_deref()).map(str::to_owned),
            command: row.content.command.clone(),
            ..Self::default()
        }
    }

    pub(super) fn answer(&mut self, row: &Row<'_>, result: &ToolResult<'_>) {
        self.answered = true;
        self.status = status_name(result.status);
        self.exit_code = result.exit_code;
        self.status_code = result.status_code;
        self.duration_ms = row.tool_duration_ms();
        self.result_size = row.event.size;
        self.result_timestamp = row.event.time.map(Time);
        self.child_agent_id = owned(&result.child_agent_id);
        self.result_text = row.content.text.clone();
    }
}

/// A status as results show it.
pub fn status_name(status: Status) -> Option<&'static str> {
    match status {
        Status::Ok => Some("ok"),
        Status::Failed => Some("failed"),
        _ => None,
    }
}

impl StepKind {
    pub(super) fn from_row(row: &Row<'_>) -> Option<Self> {
        Some(match &row.event.body {
            Body::UserMessage(message) => Self::UserMessage { origin: message.origin },
            Body::AssistantMessage(_) => Self::AssistantMessage,
            Body::Thinking(_) => Self::Thinking,
            Body::ModelResponse(response) => Self::ModelResponse(Response {
                model: owned(&response.model),
                usage: response.usage.into(),
                context_tokens: response.usage.prompt(),
                context_window: response.context_window,
                context_delta: row.context_delta,
                after_compaction: false,
                purpose: response.purpose,
                duration_ms: response.duration_ms,
            }),
            // An empty report is no step. Adapters send one only so that its copies are not counted.
            Body::UsageReport(report) if report.usage.total() > Some(0) => {
                Self::UsageReport { model: owned(&report.model), usage: report.usage.into() }
            }
            Body::ToolCall(call) => Self::Tool(Box::new(Tool {
                other_paths: call.other_paths.iter().map(|path| path.to_string()).collect(),
                ..Tool::new(row, Some(&call.call_id))
            })),
            Body::Compaction(compaction) => Self::Compaction {
                trigger: owned(&compaction.trigger),
                tokens_before: compaction.tokens_before,
                tokens_after: compaction.tokens_after,
            },
            Body::System(action) if action.tool_kind.is_some() => Self::Tool(Box::new(Tool {
                tool_name: Some(privacy::name(&action.subtype).into()),
                tool_kind: action.tool_kind,
                file_path: owned(&action.file_path),
                nested: true,
                answered: true,
                status: action.status.and_then(status_name),
                exit_code: action.exit_code,
                ..Tool::new(row, action.call_id.as_deref())
            })),
            Body::System(system) => Self::System {
                subtype: privacy::name(&system.subtype).into(),
                queued_prompt: row.event.body.is_human_prompt(),
            },
            Body::Unknown(unknown) => {
                Self::Unknown { native_type: privacy::name(&unknown.native_type).into() }
            }
            _ => return None,
        })
    }

    pub(super) fn is_part_of_response(&self) -> bool {
        match self {
            Self::Tool(tool) => tool.tool_name.is_some(),
            other => matches!(other, Self::AssistantMessage | Self::Thinking),
        }
    }
}

fn owned(name: &Option<Str<'_>>) -> Option<String> {
    name.as_deref().map(str::to_owned)
}
