//! Makes an event of a stored row.

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Compaction, CostReport, Event, ModelResponse, Origin, SessionMeta,
    Status, System, Thinking, ToolCall, ToolKind, ToolResult, Unknown, UsageReport, UserMessage,
};
use harnesslens_adapter_api::{Amount, Key, Str, Text, Timestamp, Usage, json};
use serde::Deserialize;
use serde::de::value::{BorrowedStrDeserializer, Error as NameError};

use super::column::{CellValue, position};
use super::stored_row::StoredRow;
use crate::privacy::Cuts;

/// The place of a column, found when the program is compiled.
macro_rules! at {
    ($name:literal) => {
        const { position($name) }
    };
}

/// Why a row gives no event. No variant can quote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadRow {
    #[error("the line is not a JSON object")]
    NoObject,
    #[error("the line is over the limit of a record")]
    TooLong,
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("`{key}` must be {expected}")]
    Invalid { key: &'static str, expected: &'static str },
}

/// How complete a copy of an event is: by its tokens, and then by whether it shows a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    tokens: u64,
    has_failed: bool,
}

impl Rank {
    pub fn of(body: &Body<'_>) -> Self {
        let tokens = match body {
            Body::ModelResponse(call) => call.usage.total(),
            Body::UsageReport(report) => report.usage.total(),
            _ => None,
        };
        let has_failed =
            matches!(body, Body::ToolResult(result) if result.status == Status::Failed);
        Self { tokens: tokens.unwrap_or(0), has_failed }
    }
}

impl StoredRow {
    /// The columns that tell whose an event is, when it happened, and its [`Rank`].
    pub const OUTLINE: [usize; 12] = [
        at!("id"),
        at!("session_id"),
        at!("kind"),
        at!("timestamp"),
        at!("input_tokens"),
        at!("output_tokens"),
        at!("cache_read_tokens"),
        at!("cache_creation_tokens"),
        at!("status"),
        at!("recorded_usd"),
        at!("secondary"),
        at!("partial"),
    ];

    pub fn id(&self) -> Option<Key> {
        Key::from_hex(self.text(at!("id"))?)
    }

    pub fn session_id(&self) -> &str {
        self.text(at!("session_id")).unwrap_or_default()
    }

    pub fn agent_id(&self) -> Option<&str> {
        self.text(at!("agent_id")).filter(|id| !id.is_empty())
    }

    pub fn kind(&self) -> &str {
        self.text(at!("kind")).unwrap_or_default()
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.instant(at!("timestamp"))
    }

    pub fn is_secondary(&self) -> bool {
        self.flag(at!("secondary")) == Some(true)
    }

    /// Whether its session was known to lack a part. `None` where that was not stored.
    pub fn partial(&self) -> Option<bool> {
        self.flag(at!("partial"))
    }

    pub fn rank(&self) -> Rank {
        let tokens = self.tokens().and_then(|tokens| tokens.try_into().ok());
        Rank { tokens: tokens.unwrap_or(0), has_failed: self.status() == Some(Status::Failed) }
    }

    /// The estimate that it was stored with.
    pub fn cost_usd(&self) -> Option<Amount> {
        self.amount(at!("cost_usd"))
    }

    pub fn recorded_usd(&self) -> Option<Amount> {
        self.amount(at!("recorded_usd"))
    }

    pub fn cuts(&self) -> Cuts {
        Cuts {
            text: self.flag(at!("text_truncated")) == Some(true),
            command: self.flag(at!("command_truncated")) == Some(true),
            details: self.flag(at!("details_truncated")) == Some(true),
        }
    }

    /// The facts of its session that every row repeats, and that no `session_meta` need give.
    pub fn surroundings(&self) -> SessionMeta<'_> {
        SessionMeta::new().workspaces(self.text(at!("workspace"))).branch(self.text(at!("branch")))
    }

    /// For a result: what it repeats of its call.
    pub fn answered_call(&self) -> Option<ToolCall<'_>> {
        if self.kind() == "tool_result" { self.tool_call().ok() } else { None }
    }

    /// The event, whose key is its id.
    pub fn event(&self) -> Result<Event<'_>, BadRow> {
        if self.session_id().is_empty() {
            return Err(BadRow::Missing("session_id"));
        }
        let id = self.id().ok_or(BadRow::Missing("id"))?;
        let text = self.text(at!("text"));
        let mut event = Event::new(id, self.body()?).time(self.time()).text(text);
        event.size = self.count(at!("size")).or(text.map(|text| text.len() as u64));
        event.details = self.text(at!("details")).map(Text::from);
        Ok(event)
    }

    fn body(&self) -> Result<Body<'_>, BadRow> {
        let response_id = self.text(at!("response_id"));
        Ok(match self.kind() {
            "" => return Err(BadRow::Missing("kind")),
            "session_meta" => self.session_meta().into(),
            "user_message" => {
                UserMessage::new(self.name::<Origin>(at!("origin")).unwrap_or(Origin::Human)).into()
            }
            "assistant_message" => AssistantMessage::new().response_id(response_id).into(),
            "thinking" => Thinking::new().response_id(response_id).into(),
            "model_response" => self.model_response().into(),
            "usage_report" => self.usage_report().into(),
            "cost_report" => {
                let usd = self.recorded_usd().ok_or(BadRow::Missing("recorded_usd"))?;
                CostReport::new(usd, self.basis()).into()
            }
            "tool_call" => self.tool_call()?.into(),
            "tool_result" => self.tool_result()?.into(),
            "compaction" => Compaction::new()
                .trigger(self.text(at!("trigger")))
                .tokens_before(self.count(at!("tokens_before")))
                .tokens_after(self.count(at!("tokens_after")))
                .into(),
            "system" => self.system().into(),
            "unknown" => Unknown::new(self.text(at!("native_type")).unwrap_or("unknown")).into(),
            _ => {
                return Err(BadRow::Invalid { key: "kind", expected: "one of the kinds of event" });
            }
        })
    }

    fn session_meta(&self) -> SessionMeta<'_> {
        SessionMeta::new()
            .workspaces(self.list(at!("workspaces")))
            .workspace_sha256(self.text(at!("workspace_sha256")))
            .harness_version(self.text(at!("harness_version")))
            .repository(self.text(at!("repository")))
            .remote(self.text(at!("remote")))
            .parent_session_id(self.text(at!("parent_session_id")))
            .parent_agent_id(self.text(at!("parent_agent_id")))
            .parent_call_id(self.text(at!("parent_call_id")))
            .agent_type(self.text(at!("agent_type")))
            .resume_id(self.text(at!("resume_id")))
    }

    fn model_response(&self) -> ModelResponse<'_> {
        let mut response = ModelResponse::new(self.usage());
        response.purpose = self.name(at!("purpose"));
        response
            .response_id(self.text(at!("response_id")))
            .model(self.text(at!("model")))
            .billed_model(self.text(at!("billed_model")))
            .provider(self.text(at!("provider")))
            .speed(self.text(at!("speed")))
            .service_tier(self.text(at!("service_tier")))
            .context_window(self.count(at!("context_window")))
            .stop_reason(self.text(at!("stop_reason")))
            .duration_ms(self.count(at!("duration_ms")))
            .recorded_usd(self.recorded_usd())
    }

    fn usage_report(&self) -> UsageReport<'_> {
        UsageReport::new(self.usage(), self.basis())
            .span_start(self.instant(at!("span_start")))
            .span_end(self.instant(at!("span_end")))
            .model(self.text(at!("model")))
            .provider(self.text(at!("provider")))
            .speed(self.text(at!("speed")))
            .service_tier(self.text(at!("service_tier")))
            .recorded_usd(self.recorded_usd())
    }

    fn tool_call(&self) -> Result<ToolCall<'_>, BadRow> {
        let name = self.text(at!("tool_name")).ok_or(BadRow::Missing("tool_name"))?;
        let kind: ToolKind = self.name(at!("tool_kind")).unwrap_or(ToolKind::Other);
        Ok(ToolCall::new(self.call_id()?, name, kind)
            .response_id(self.text(at!("response_id")))
            .file_path(self.text(at!("file_path")))
            .other_paths(self.list(at!("other_paths")))
            .skill(self.text(at!("skill")))
            .mcp_server(self.text(at!("mcp_server")))
            .subagent_type(self.text(at!("subagent_type")))
            .command(self.text(at!("command"))))
    }

    fn tool_result(&self) -> Result<ToolResult<'_>, BadRow> {
        Ok(ToolResult::new(self.call_id()?, self.status().unwrap_or(Status::Unobserved))
            .exit_code(self.0[at!("exit_code")].integer())
            .status_code(self.count(at!("status_code")).and_then(|code| u16::try_from(code).ok()))
            .duration_ms(self.count(at!("duration_ms")))
            .duration_unknown(self.flag(at!("duration_unknown")))
            .child_agent_id(self.text(at!("child_agent_id"))))
    }

    fn system(&self) -> System<'_> {
        let mut system = System::new(self.text(at!("subtype")).unwrap_or("system"));
        system.origin = self.name(at!("origin"));
        system.tool_kind = self.name(at!("tool_kind"));
        system
            .skill(self.text(at!("skill")))
            .mcp_server(self.text(at!("mcp_server")))
            .call_id(self.text(at!("call_id")))
            .file_path(self.text(at!("file_path")))
            .status(self.status())
            .exit_code(self.0[at!("exit_code")].integer())
            .command(self.text(at!("command")))
    }

    fn usage(&self) -> Usage {
        Usage::new()
            .input(self.count(at!("input_tokens")))
            .output(self.count(at!("output_tokens")))
            .cache_read(self.count(at!("cache_read_tokens")))
            .cache_creation(self.count(at!("cache_creation_tokens")))
            .reasoning(self.count(at!("reasoning_tokens")))
            .cache_creation_1h(self.count(at!("cache_creation_1h_tokens")))
    }

    fn call_id(&self) -> Result<&str, BadRow> {
        self.text(at!("call_id")).ok_or(BadRow::Missing("call_id"))
    }

    fn basis(&self) -> &str {
        self.text(at!("basis")).unwrap_or("total")
    }

    fn status(&self) -> Option<Status> {
        self.name(at!("status"))
    }

    fn text(&self, at: usize) -> Option<&str> {
        match &self.0[at] {
            CellValue::Bytes(bytes) => str::from_utf8(bytes.data()).ok(),
            _ => None,
        }
    }

    fn name<'r, T: Deserialize<'r>>(&'r self, at: usize) -> Option<T> {
        T::deserialize(BorrowedStrDeserializer::<NameError>::new(self.text(at)?)).ok()
    }

    fn list(&self, at: usize) -> Vec<Str<'_>> {
        self.text(at).and_then(|list| json::parse(list).ok()).unwrap_or_default()
    }

    fn count(&self, at: usize) -> Option<u64> {
        self.0[at].integer()?.try_into().ok()
    }

    fn instant(&self, at: usize) -> Option<Timestamp> {
        Timestamp::from_millis(self.0[at].integer()?)
    }

    fn amount(&self, at: usize) -> Option<Amount> {
        if let CellValue::Real(real) = self.0[at] { Amount::new(real) } else { None }
    }

    fn flag(&self, at: usize) -> Option<bool> {
        if let CellValue::Flag(flag) = self.0[at] { Some(flag) } else { None }
    }
}
