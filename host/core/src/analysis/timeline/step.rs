//! One line of a timeline.
//!
//! A session can have a million, so names are shared, and what is large or rare is boxed.

use std::sync::Arc;

use harnesslens_adapter_api::event::{Body, Origin, Purpose, Status, ToolKind, ToolResult};
use harnesslens_adapter_api::{Str, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::{Lanes, Time};
use crate::price::Price;
use crate::privacy::Excerpt;
use crate::scan::{Names, Row};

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
    pub text: Option<Box<Excerpt>>,
    /// Its own time, or else that of the step that was read before it.
    #[serde(skip)]
    pub(super) sort_time: Option<Time>,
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
    ModelResponse(Box<Response>),
    UsageReport {
        model: Option<Arc<str>>,
        usage: Box<Lanes>,
        /// An estimate at list prices. `null` where there is no price.
        cost_usd: Option<f64>,
    },
    /// A call with its result, or an action that the harness recorded beside the calls.
    Tool(Box<Tool>),
    Compaction(Box<Compaction>),
    /// A model call of which the transcript has no usage. It is in no figure.
    UnrecordedCall {
        not_recorded: Arc<str>,
    },
    System {
        subtype: Arc<str>,
        /// Whether it is a prompt that a person sent in the middle of a turn.
        queued_prompt: bool,
    },
    Unknown {
        native_type: Arc<str>,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Response {
    pub model: Option<Arc<str>>,
    pub usage: Lanes,
    /// An estimate at list prices. `null` where there is no price.
    pub cost_usd: Option<f64>,
    /// The dollars that each prompt token which missed the cache cost more than a hit.
    #[serde(skip)]
    pub(super) miss_penalty: Option<f64>,
    /// The three prompt lanes together. `null` if one is missing that the agent's other calls have.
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

#[derive(Debug, Serialize, JsonSchema)]
pub struct Compaction {
    pub trigger: Option<Arc<str>>,
    /// As the harness counts.
    pub tokens_before: Option<u64>,
    /// As the harness counts, which may leave out the system prompt and the tools.
    pub tokens_after: Option<u64>,
    /// The context of the agent's call before it.
    pub context_before: Option<u64>,
    /// The context of the agent's call after it.
    pub context_after: Option<u64>,
}

/// The two sizes that are shown for a compaction. They are always of one measure.
#[derive(Debug, PartialEq, Serialize)]
pub struct Fall {
    pub before: Option<u64>,
    pub after: Option<u64>,
    /// Whether they are the harness's own counts, and not the contexts of calls.
    pub by_harness: bool,
}

impl Compaction {
    /// By the measure that has more of the two sizes, and by the harness's if they are even.
    pub fn fall(&self) -> Fall {
        let own = Fall { before: self.tokens_before, after: self.tokens_after, by_harness: true };
        let calls =
            Fall { before: self.context_before, after: self.context_after, by_harness: false };
        let known = |fall: &Fall| fall.before.iter().chain(&fall.after).count();
        if known(&calls) > known(&own) { calls } else { own }
    }
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Tool {
    pub call_id: Option<Box<str>>,
    /// `null` for a result that answers no recorded call.
    pub tool_name: Option<Arc<str>>,
    #[schemars(with = "Option<String>")]
    pub tool_kind: Option<ToolKind>,
    pub file_path: Option<Arc<str>>,
    /// Any further files that it changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_paths: Vec<Arc<str>>,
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
    pub child_agent_id: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Box<Excerpt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_text: Option<Box<Excerpt>>,
}

impl Step {
    pub(super) fn new(time: Option<Timestamp>, kind: StepKind) -> Self {
        Self { timestamp: time.map(Time), kind, size: None, text: None, sort_time: None }
    }
}

impl Tool {
    pub fn failed(&self) -> bool {
        self.status == status_name(Status::Failed)
    }

    pub(super) fn new(row: &Row<'_>, call_id: Option<&str>, names: &mut Names) -> Self {
        Self {
            call_id: call_id.map(Box::from),
            tool_name: row.call.map(|call| Arc::clone(&call.name)),
            tool_kind: row.call.map(|call| call.kind),
            file_path: row
                .call
                .and_then(|call| call.file_path.as_deref())
                .map(|path| names.get(path)),
            command: row.content.command.clone().map(Box::new),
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
        self.child_agent_id = result.child_agent_id.as_deref().map(Arc::from);
        self.result_text = row.content.text.clone().map(Box::new);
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
    pub(super) fn from_row(row: &Row<'_>, names: &mut Names) -> Option<Self> {
        Some(match &row.event.body {
            Body::UserMessage(message) => Self::UserMessage { origin: message.origin },
            Body::AssistantMessage(_) => Self::AssistantMessage,
            Body::Thinking(_) => Self::Thinking,
            Body::ModelResponse(response) => Self::ModelResponse(Box::new(Response {
                model: shared(&response.model, names),
                usage: response.usage.into(),
                cost_usd: row.cost_usd(),
                miss_penalty: match &row.price {
                    Some(Price::Known(_, rates)) => rates.miss_penalty(response.usage),
                    _ => None,
                },
                context_tokens: row.context.tokens,
                context_window: response.context_window,
                context_delta: row.context.delta,
                after_compaction: false,
                purpose: response.purpose,
                duration_ms: response.duration_ms,
            })),
            // An empty report is no step. Adapters send one only so that its copies are not counted.
            Body::UsageReport(report) if report.usage.total() > Some(0) => Self::UsageReport {
                model: shared(&report.model, names),
                usage: Box::new(report.usage.into()),
                cost_usd: row.cost_usd(),
            },
            Body::ToolCall(call) => Self::Tool(Box::new(Tool {
                other_paths: call.other_paths.iter().map(|path| names.get(path)).collect(),
                ..Tool::new(row, Some(&call.call_id), names)
            })),
            Body::Compaction(compaction) => Self::Compaction(Box::new(Compaction {
                trigger: shared(&compaction.trigger, names),
                tokens_before: compaction.tokens_before,
                tokens_after: compaction.tokens_after,
                context_before: None,
                context_after: None,
            })),
            Body::System(action) if action.tool_kind.is_some() => Self::Tool(Box::new(Tool {
                tool_name: Some(names.get(&action.subtype)),
                tool_kind: action.tool_kind,
                file_path: shared(&action.file_path, names),
                nested: true,
                answered: true,
                status: action.status.and_then(status_name),
                exit_code: action.exit_code,
                ..Tool::new(row, action.call_id.as_deref(), names)
            })),
            Body::System(system) => Self::System {
                subtype: names.get(&system.subtype),
                queued_prompt: row.event.body.is_human_prompt(),
            },
            Body::Unknown(unknown) => {
                Self::Unknown { native_type: names.get(&unknown.native_type) }
            }
            _ => return None,
        })
    }

    /// Whether it is a model call that may have answered in the conversation.
    pub(super) fn is_reply(&self) -> bool {
        match self {
            Self::ModelResponse(call) => call.purpose.is_none(),
            other => matches!(other, Self::UnrecordedCall { .. }),
        }
    }

    pub(super) fn is_part_of_response(&self) -> bool {
        match self {
            Self::Tool(tool) => tool.tool_name.is_some(),
            other => matches!(other, Self::AssistantMessage | Self::Thinking),
        }
    }
}

fn shared(name: &Option<Str<'_>>, names: &mut Names) -> Option<Arc<str>> {
    name.as_deref().map(|name| names.get(name))
}
