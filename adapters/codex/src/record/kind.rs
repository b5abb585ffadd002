//! The types of record, told from their tags alone.

use harnesslens_adapter_api::{Record, Str, json, skip_reason};

/// What a record means. Releases name the same thing differently, so this goes by shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    SessionMeta,
    TurnContext,
    TurnStart,
    TurnEnd,
    TurnAborted,
    Message,
    /// A message from one agent to another.
    Mail,
    /// Telemetry that marks a message as a prompt.
    Prompt(Wrapping),
    Reasoning,
    Call,
    /// A call that the provider runs itself, so that no output follows.
    HostedCall(Hosted),
    Output,
    /// Telemetry about an output that no call asked for.
    UnaskedOutput,
    Activity(Activity, Wrapping),
    UsageRecord,
    TokenCount,
    Settings,
    Compacted,
    /// Something that the harness did, and its name.
    Notice(&'static str),
    /// A line that records state beside the conversation, and that older exports hold as unknown.
    SideState,
    /// A record that gives no event, and the reason.
    Skipped(&'static str),
    Unknown,
}

/// Where telemetry keeps its facts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wrapping {
    /// In the payload.
    Legacy,
    /// In the `item` of an `item_completed`.
    Item,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hosted {
    WebSearch,
    ImageGeneration,
}

/// What a tool did, as telemetry reports it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    Command,
    Patch,
    WebSearch,
    ImageView,
    Subagent,
    OtherTool,
    /// A tool that is not part of Codex's core. Its `kind` names it.
    Extension,
}

/// A line of the earliest releases, which have no envelope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bare {
    Header,
    State,
    Message,
    Reasoning,
    Call,
    HostedCall,
    Output,
}

impl Bare {
    pub fn from_line(line: &str) -> Option<Self> {
        if json::has(line, &["payload"]) {
            return None;
        }
        match json::find_str(line, &["type"]).map(|tag| Kind::from_response_item(&tag)) {
            Some(Kind::Message) => Some(Self::Message),
            Some(Kind::Reasoning) => Some(Self::Reasoning),
            Some(Kind::Call) => Some(Self::Call),
            Some(Kind::HostedCall(_)) => Some(Self::HostedCall),
            Some(Kind::Output) => Some(Self::Output),
            None if json::find_str(line, &["record_type"]).is_some_and(|it| it == "state") => {
                Some(Self::State)
            }
            None if ["id", "timestamp"]
                .iter()
                .all(|key| json::find_str(line, &[key]).is_some()) =>
            {
                Some(Self::Header)
            }
            _ => None,
        }
    }
}

/// Repeats what another record says.
const ECHO: Kind = Kind::Skipped(skip_reason::ECHO);
const BOOKKEEPING: Kind = Kind::Skipped(skip_reason::BOOKKEEPING);

const NOTICES: [&str; 8] = [
    "error",
    "warning",
    "stream_error",
    "thread_rolled_back",
    "entered_review_mode",
    "exited_review_mode",
    "undo_completed",
    "guardian_assessment",
];

impl Kind {
    pub fn from_record(record: Record<'_>) -> Self {
        if let Some((tag, payload)) = usual_start(record.raw().as_str()) {
            return Self::from_tags(tag, |path| json::find_str(payload, &path[1..]));
        }
        Self::from_tags(&record.find_str(&["type"]).unwrap_or_default(), |path| {
            record.find_str(path)
        })
    }

    fn from_tags<'a>(outer: &str, find: impl Fn(&[&str]) -> Option<Str<'a>>) -> Self {
        const PAYLOAD_TYPE: &[&str] = &["payload", "type"];
        match outer {
            "response_item" => Self::from_response_item(&find(PAYLOAD_TYPE).unwrap_or_default()),
            "event_msg" => match &*find(PAYLOAD_TYPE).unwrap_or_default() {
                "item_completed" => Self::from_completed_item(
                    &find(&["payload", "item", "type"]).unwrap_or_default(),
                ),
                tag => Self::from_event(tag),
            },
            "session_meta" => Self::SessionMeta,
            "turn_context" => Self::TurnContext,
            "token_usage_record" => Self::UsageRecord,
            "compacted" => Self::Compacted,
            "inter_agent_communication" => Self::Mail,
            "world_state" | "inter_agent_communication_metadata" => BOOKKEEPING,
            "retained_context"
            | "dynamic_tools_updated"
            | "security_risk_score"
            | "realtime_item" => Self::SideState,
            _ => Self::Unknown,
        }
    }

    fn from_response_item(tag: &str) -> Self {
        match tag {
            "message" => Self::Message,
            "agent_message" => Self::Mail,
            "reasoning" => Self::Reasoning,
            "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call" => {
                Self::Call
            }
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                Self::Output
            }
            "web_search_call" => Self::HostedCall(Hosted::WebSearch),
            "image_generation_call" => Self::HostedCall(Hosted::ImageGeneration),
            "compaction" | "compaction_summary" | "context_compaction" => ECHO,
            "additional_tools" | "configuration_update" | "ghost_snapshot" => BOOKKEEPING,
            _ => Self::Unknown,
        }
    }

    fn from_event(tag: &str) -> Self {
        match tag {
            "token_count" => Self::TokenCount,
            "task_started" | "turn_started" => Self::TurnStart,
            "task_complete" | "turn_complete" => Self::TurnEnd,
            "turn_aborted" => Self::TurnAborted,
            "user_message" => Self::Prompt(Wrapping::Legacy),
            "exec_command_end" => Self::Activity(Activity::Command, Wrapping::Legacy),
            "patch_apply_end" => Self::Activity(Activity::Patch, Wrapping::Legacy),
            "web_search_end" => Self::Activity(Activity::WebSearch, Wrapping::Legacy),
            "view_image_tool_call" => Self::Activity(Activity::ImageView, Wrapping::Legacy),
            "sub_agent_activity" | "collab_agent_spawn_end" => {
                Self::Activity(Activity::Subagent, Wrapping::Legacy)
            }
            "mcp_tool_call_end" => Self::Activity(Activity::OtherTool, Wrapping::Legacy),
            "agent_message"
            | "agent_reasoning"
            | "agent_reasoning_raw_content"
            | "context_compacted"
            | "image_generation_end"
            | "collab_agent_interaction_end"
            | "collab_waiting_end"
            | "collab_close_end"
            | "collab_resume_end"
            | "dynamic_tool_call_request"
            | "dynamic_tool_call_response" => ECHO,
            "thread_settings_applied" => Self::Settings,
            "thread_name_updated" | "thread_goal_updated" => BOOKKEEPING,
            _ => NOTICES.into_iter().find(|name| *name == tag).map_or(Self::Unknown, Self::Notice),
        }
    }

    fn from_completed_item(tag: &str) -> Self {
        match tag {
            "UserMessage" => Self::Prompt(Wrapping::Item),
            "CommandExecution" => Self::Activity(Activity::Command, Wrapping::Item),
            "FileChange" => Self::Activity(Activity::Patch, Wrapping::Item),
            "WebSearch" => Self::Activity(Activity::WebSearch, Wrapping::Item),
            "ImageView" => Self::Activity(Activity::ImageView, Wrapping::Item),
            "SubAgentActivity" => Self::Activity(Activity::Subagent, Wrapping::Item),
            "CollabAgentToolCall" | "McpToolCall" | "DynamicToolCall" => {
                Self::Activity(Activity::OtherTool, Wrapping::Item)
            }
            "Extension" => Self::Activity(Activity::Extension, Wrapping::Item),
            "FunctionCallOutput" => Self::UnaskedOutput,
            "EnteredReviewMode" => Self::Notice("entered_review_mode"),
            "ExitedReviewMode" => Self::Notice("exited_review_mode"),
            "AgentMessage" | "Reasoning" | "ContextCompaction" | "Plan" | "HookPrompt"
            | "ImageGeneration" => ECHO,
            _ => Self::Unknown,
        }
    }
}

/// The type of a line that starts as Codex writes it, and all from its payload on. That saves
/// searching the line from its start for each tag.
fn usual_start(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = line.strip_prefix(r#"{"timestamp":""#)?.split_at_checked(24)?;
    let mut rest = rest.strip_prefix('"').filter(|_| !time.contains('"'))?;
    if let Some(ordinal) = rest.strip_prefix(r#","ordinal":"#) {
        rest =
            ordinal.split_at_checked(ordinal.bytes().position(|byte| !byte.is_ascii_digit())?)?.1;
    }
    let rest = rest.strip_prefix(r#","type":""#)?;
    let (tag, rest) =
        rest.split_at_checked(rest.bytes().position(|byte| !matches!(byte, b'_'..=b'z'))?)?;
    Some((tag, rest.strip_prefix(r#"","payload":"#)?))
}

/// A record's tags from the outside in, such as `event_msg/item_completed/FileChange`.
pub(crate) fn native_type(record: Record<'_>) -> String {
    let paths: [&[&str]; 3] = [&["type"], &["payload", "type"], &["payload", "item", "type"]];
    let tags: Vec<_> = paths.into_iter().filter_map(|path| record.find_str(path)).collect();
    if tags.is_empty() { "untyped".to_owned() } else { tags.join("/") }
}
