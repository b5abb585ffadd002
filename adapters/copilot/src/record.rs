//! The native records, as far as they are used.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Envelope<'a, Data> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub agent_id: Option<Str<'a>>,
    pub data: Data,
}

/// `session.start` and `session.resume`. Only the first has an id and a version.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Launch<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
    pub copilot_version: Option<Str<'a>>,
    pub vscode_version: Option<IgnoredAny>,
    pub selected_model: Option<Str<'a>>,
    pub context: Option<Context<'a>>,
}

/// Where the session works. It is also the whole of `session.context_changed`.
#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Context<'a> {
    #[serde(borrow)]
    pub cwd: Option<Str<'a>>,
    pub git_root: Option<Str<'a>>,
    pub branch: Option<Str<'a>>,
    /// The remote, as `owner/name`.
    pub repository: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ModelChange<'a> {
    #[serde(borrow)]
    pub new_model: Option<Str<'a>>,
    pub previous_model: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Info<'a> {
    #[serde(borrow)]
    pub info_type: Option<Str<'a>>,
    pub message: Option<Text<'a>>,
}

/// The keys under which the many kinds of activity keep their text.
#[derive(Deserialize, Skim)]
pub(crate) struct Activity<'a> {
    #[serde(borrow)]
    pub content: Option<Raw<'a>>,
    pub message: Option<Raw<'a>>,
    pub summary: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Prompt<'a> {
    #[serde(borrow)]
    pub content: Option<Text<'a>>,
    pub transformed_content: Option<Text<'a>>,
    pub source: Option<Str<'a>>,
    pub is_autopilot_continuation: Option<bool>,
    pub attachments: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Reply<'a> {
    #[serde(borrow)]
    pub message_id: Option<Str<'a>>,
    pub api_call_id: Option<Str<'a>>,
    pub interaction_id: Option<IgnoredAny>,
    pub chunk_index: Option<u64>,
    pub model: Option<Str<'a>>,
    pub output_tokens: Option<u64>,
    pub content: Option<Text<'a>>,
    pub tool_requests: Option<Vec<ToolRequest<'a>>>,
    pub reasoning_text: Option<Text<'a>>,
    pub reasoning_opaque: Option<IgnoredAny>,
    pub reasoning_blocks: Option<ReasoningBlocks<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct ReasoningBlocks<'a> {
    #[serde(borrow)]
    pub blocks: Option<Vec<ReasoningBlock<'a>>>,
}

/// A block as the provider sent it.
#[derive(Deserialize, Skim)]
pub(crate) struct ReasoningBlock<'a> {
    #[serde(borrow, rename = "type")]
    pub shape: Option<Str<'a>>,
    pub thinking: Option<Text<'a>>,
    pub summary: Option<Vec<SummaryPart<'a>>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct SummaryPart<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Reasoning<'a> {
    #[serde(borrow)]
    pub content: Option<Text<'a>>,
}

/// An element of `toolRequests`, `tool.execution_start` or `tool.user_requested`.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolRequest<'a> {
    #[serde(borrow)]
    pub tool_call_id: Str<'a>,
    #[serde(alias = "toolName")]
    pub name: Str<'a>,
    pub arguments: Option<Raw<'a>>,
    pub mcp_server_name: Option<Str<'a>>,
}

/// The arguments of the built-in tools.
#[derive(Default, Deserialize, Skim)]
pub(crate) struct Arguments<'a> {
    #[serde(borrow, alias = "filePath")]
    pub path: Option<Str<'a>>,
    pub command: Option<Text<'a>>,
    #[serde(alias = "agentName")]
    pub agent_type: Option<Str<'a>>,
    pub prompt: Option<Text<'a>>,
    pub skill: Option<Str<'a>>,
    #[serde(alias = "input")]
    pub patch: Option<Text<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolEnd<'a> {
    #[serde(borrow)]
    pub tool_call_id: Str<'a>,
    /// The model that asked for the call.
    pub model: Option<Str<'a>>,
    pub success: Option<bool>,
    pub result: Option<ToolOutput<'a>>,
    pub error: Option<ToolError<'a>>,
    pub shell_execution: Option<ShellExecution>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct ToolOutput<'a> {
    #[serde(borrow)]
    pub content: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct ToolError<'a> {
    #[serde(borrow)]
    pub message: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShellExecution {
    pub exit_code: Option<i64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SubagentStart<'a> {
    #[serde(borrow)]
    pub tool_call_id: Option<Str<'a>>,
    /// The agent that started it, unless that is the main one.
    pub parent_id: Option<Str<'a>>,
    pub agent_type: Option<Str<'a>>,
    pub agent_name: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
}

/// `skill.invoked` has the body, and `skill.invoked_ref` its hash.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Skill<'a> {
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    pub content: Option<Text<'a>>,
    pub content_id: Option<Str<'a>>,
}

/// `skill.context_delivered` has the whole text, and its `_ref` form what stood around the body.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SkillDelivery<'a> {
    #[serde(borrow)]
    pub source: Option<Str<'a>>,
    pub content: Option<Str<'a>>,
    pub content_id: Option<Str<'a>>,
    pub prefix: Option<Str<'a>>,
    pub suffix: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct UsageRecord<'a> {
    #[serde(borrow)]
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
}

/// The usage of a call, of a compaction, or of a model at shutdown.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tokens<'a> {
    /// Includes both cache lanes.
    #[serde(alias = "input")]
    pub input_tokens: Option<u64>,
    #[serde(alias = "output")]
    pub output_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    /// Early compaction records have just this, `input` and `output`.
    pub cached_input: Option<u64>,
    #[serde(borrow)]
    pub model: Option<Str<'a>>,
    pub api_call_id: Option<Str<'a>>,
    pub max_prompt_tokens: Option<u64>,
    pub finish_reason: Option<Str<'a>>,
    pub duration: Option<f64>,
    pub interaction_type: Option<Str<'a>>,
    pub copilot_usage: Option<Billing<'a>>,
    /// Whether the call was made with the user's own key.
    pub is_byok: Option<bool>,
    pub model_provider: Option<Str<'a>>,
    pub quota_snapshots: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Billing<'a> {
    #[serde(borrow)]
    pub token_details: Option<Vec<BilledTokens<'a>>>,
    pub total_nano_aiu: Option<f64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BilledTokens<'a> {
    #[serde(borrow)]
    pub token_type: Option<Str<'a>>,
    pub token_count: Option<u64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Compacted<'a> {
    pub success: Option<bool>,
    #[serde(borrow)]
    pub trigger: Option<Str<'a>>,
    pub pre_compaction_tokens: Option<u64>,
    pub post_compaction_tokens: Option<u64>,
    pub token_limit: Option<u64>,
    pub compaction_tokens_used: Option<Spanned<'a, Tokens<'a>>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shutdown<'a> {
    #[serde(borrow)]
    pub model_metrics: Option<BTreeMap<Str<'a>, ModelMetrics<'a>>>,
    pub current_model: Option<Str<'a>>,
    pub total_nano_aiu: Option<f64>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct ModelMetrics<'a> {
    #[serde(rename = "totalNanoAiu")]
    pub nano_credits: Option<f64>,
    pub requests: Option<Requests>,
    #[serde(borrow)]
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Requests {
    pub count: Option<u64>,
}
