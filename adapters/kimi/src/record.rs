//! The native format, as borrowed types.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

/// `state.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    /// What earlier releases call `cwd`.
    pub work_dir: Option<Str<'a>>,
    pub created_at: Option<Timestamp>,
    pub forked_from: Option<Str<'a>>,
    pub title: Option<Text<'a>>,
    pub agents: Option<BTreeMap<Str<'a>, Raw<'a>>>,
}

/// A line of a wire. Its type decides which of these it has.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    pub time: Option<Timestamp>,
    #[serde(rename = "created_at")]
    pub created_at: Option<Timestamp>,
    #[serde(borrow)]
    pub event: Option<LoopEvent<'a>>,
    pub message: Option<Message<'a>>,
    pub input: Option<Vec<Part<'a>>>,
    pub origin: Option<PromptOrigin<'a>>,
    pub prompt_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub model_alias: Option<Str<'a>>,
    pub usage: Option<Spanned<'a, Tokens>>,
    pub usage_scope: Option<Str<'a>>,
    pub source: Option<Str<'a>>,
    pub summary: Option<Raw<'a>>,
    pub context_summary: Option<Text<'a>>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    pub subagent_id: Option<Str<'a>>,
    pub subagent_name: Option<Str<'a>>,
    pub parent_tool_call_id: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct LoopEvent<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub uuid: Option<Str<'a>>,
    pub part: Option<Part<'a>>,
    pub tool_call_id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub args: Option<Raw<'a>>,
    pub result: Option<Outcome<'a>>,
    pub usage: Option<Spanned<'a, Tokens>>,
    pub finish_reason: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Outcome<'a> {
    #[serde(borrow)]
    pub output: Option<TextOr<'a, Vec<Part<'a>>>>,
    pub note: Option<Text<'a>>,
    pub is_error: Option<bool>,
    pub duration_ms: Option<u64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Str<'a>,
    pub content: Option<Vec<Part<'a>>>,
    pub origin: Option<PromptOrigin<'a>>,
    pub tool_calls: Option<Vec<Raw<'a>>>,
    pub tool_call_id: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct Part<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub text: Option<Text<'a>>,
    pub think: Option<Text<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct PromptOrigin<'a> {
    #[serde(borrow)]
    pub kind: Str<'a>,
    pub name: Option<Str<'a>>,
    pub trigger: Option<Str<'a>>,
    pub skill_name: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input_other: Option<u64>,
    pub output: Option<u64>,
    pub input_cache_read: Option<u64>,
    pub input_cache_creation: Option<u64>,
}

#[rustfmt::skip]
const BOOKKEEPING_PREFIXES: &[&str] = &[
    "changeNotifier.", "cron.", "file_history.", "goal.", "interaction.", "interruptionReminder.",
    "mcp.", "micro_compaction.", "permission.", "plan.", "plan_mode.", "plugin.", "prompt.",
    "runtime.", "swarm_mode.", "task.", "token_counting.", "tools.", "tower_mode.",
];

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent.switched", "agent.turn.ended", "agent.turn.started", "config.update", "context.undone",
    "context.update_token_count", "forked", "full_compaction.cancel", "full_compaction.complete",
    "llm.tools_snapshot", "subagent.cancelled", "subagent.completed", "subagent.failed",
    "subagent.started", "turn.ended", "turn.step.interrupted", "turn.step.retrying",
];

/// Whether records of this type hold only the harness's own state.
pub fn is_bookkeeping(kind: &str) -> bool {
    BOOKKEEPING.contains(&kind) || BOOKKEEPING_PREFIXES.iter().any(|it| kind.starts_with(it))
}

/// The text of all `parts`.
pub fn text_of<'a>(parts: Option<Vec<Part<'a>>>) -> Option<Text<'a>> {
    Text::join(parts?.into_iter().filter_map(|part| part.text))
}
