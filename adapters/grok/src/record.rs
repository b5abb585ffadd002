//! The native format, as borrowed types.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned};
use harnesslens_adapter_api::{Key, Str, Text, Timestamp};
use serde::Deserialize;

/// `summary.json`.
#[derive(Default, Deserialize)]
pub struct Summary<'a> {
    #[serde(borrow)]
    pub info: Option<Info<'a>>,
    pub created_at: Option<Timestamp>,
    pub num_messages: Option<u64>,
    pub session_kind: Option<Str<'a>>,
    pub parent_session_id: Option<Str<'a>>,
    pub git_root_dir: Option<Str<'a>>,
    pub head_branch: Option<Str<'a>>,
    pub generated_title: Option<Text<'a>>,
    pub session_summary: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Info<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub cwd: Option<Str<'a>>,
}

/// A line of `updates.jsonl`.
#[derive(Deserialize, Skim)]
pub struct Line<'a> {
    /// In seconds. A fork gives its copies the time of forking.
    timestamp: Option<i64>,
    #[serde(borrow)]
    pub params: Params<'a>,
}

impl Line<'_> {
    pub fn written(&self) -> Option<Timestamp> {
        Timestamp::from_millis(self.timestamp?.checked_mul(1000)?)
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.params.meta.agent_timestamp_ms.or(self.written())
    }

    /// The number in an `eventId` starts again in each run, so the time is needed too.
    pub fn key(&self) -> Key {
        let id = self.params.meta.event_id.as_deref().unwrap_or(self.params.update.raw.as_str());
        Key::new(id).nth(self.time().map_or(0, |time| time.millis().cast_unsigned()))
    }
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Params<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
    pub update: Spanned<'a, Update<'a>>,
    #[serde(default, rename = "_meta")]
    pub meta: LineMeta<'a>,
}

#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct LineMeta<'a> {
    #[serde(borrow)]
    pub event_id: Option<Str<'a>>,
    agent_timestamp_ms: Option<Timestamp>,
    pub prompt_id: Option<Str<'a>>,
    pub stream_start_ms: Option<u64>,
}

/// Its kind decides which of these it has.
#[derive(Deserialize, Skim)]
pub struct Update<'a> {
    #[serde(borrow, rename = "sessionUpdate")]
    pub kind: Str<'a>,
    #[serde(default, rename = "_meta")]
    pub meta: UpdateMeta<'a>,
    /// One block in a message, and a list in a tool's result.
    pub content: Option<Raw<'a>>,
    #[serde(rename = "toolCallId")]
    pub tool_call_id: Option<Str<'a>>,
    pub title: Option<Str<'a>>,
    pub status: Option<Str<'a>>,
    #[serde(rename = "rawInput")]
    pub input: Option<Raw<'a>>,
    #[serde(rename = "rawOutput")]
    pub output: Option<Raw<'a>>,
    pub prompt_id: Option<Str<'a>>,
    pub usage: Option<Spanned<'a, Tokens>>,
    pub child_session_id: Option<Str<'a>>,
    pub parent_prompt_id: Option<Str<'a>>,
    pub subagent_type: Option<Str<'a>>,
    pub description: Option<Text<'a>>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
}

impl<'a> Update<'a> {
    pub fn text(&self) -> Option<Text<'a>> {
        self.content?.get(&["text"]).map(Raw::to_text)
    }
}

#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct UpdateMeta<'a> {
    #[serde(borrow)]
    pub model_id: Option<Str<'a>>,
    pub prompt_index: Option<u64>,
    pub hide_from_scrollback: Option<bool>,
    /// Set on a command such as `/compact`, and on its output.
    pub host_turn: Option<bool>,
    pub interjection: Option<bool>,
    /// Set on a command that the user ran with `!`.
    #[serde(rename = "bash_mode")]
    pub bash_mode: Option<bool>,
    #[serde(rename = "x.ai/tool")]
    pub tool: Option<Raw<'a>>,
}

/// The usage of a turn, or of one model in it.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub cached_read_tokens: Option<u64>,
    pub cache_creation_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub cost_usd_ticks: Option<u64>,
    /// The calls of the agent and its subagents.
    pub model_calls: Option<u64>,
    /// The calls of the agent itself.
    pub num_turns: Option<u64>,
    pub usage_is_incomplete: Option<bool>,
}

pub type TokensByModel<'a> = BTreeMap<Str<'a>, Spanned<'a, Tokens>>;

#[rustfmt::skip]
const BOOKKEEPING_PREFIXES: &[&str] = &[
    "auto_continue_", "auto_recovery_", "hook_", "image_", "memory_", "plan_", "scheduled_task_",
];

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "auto_compact_cancelled", "auto_compact_failed", "auto_compact_started",
    "available_commands_update", "background_tasks", "config_option_update", "current_mode_update",
    "diff_review", "feedback_request", "goal_updated", "hooks_changed", "model_auto_switched",
    "model_changed", "monitor_event", "plan", "plugin_updates_installed", "plugins_changed",
    "relay_sync_status", "retry_state", "served_model", "session_info_update", "session_recap",
    "session_recap_unavailable", "session_summary_generated", "subagent_finished",
    "subagent_progress", "task_backgrounded", "task_completed", "workflow_updated",
];

/// Whether updates of this kind hold only the harness's own state.
pub fn is_bookkeeping(kind: &str) -> bool {
    BOOKKEEPING.contains(&kind) || BOOKKEEPING_PREFIXES.iter().any(|it| kind.starts_with(it))
}
