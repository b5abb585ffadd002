//! The lines of a stream, as far as they are used.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{self, Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Timestamp};
use serde::{Deserialize, Deserializer};

use crate::record::{Message, Tokens};

#[derive(Deserialize)]
pub(super) struct Line<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub subtype: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,

    // `system`
    pub cwd: Option<Str<'a>>,
    pub claude_code_version: Option<Str<'a>>,
    pub compact_metadata: Option<CompactMetadata<'a>>,

    // `assistant` and `user`. Some `system` lines have a `message` of text.
    #[serde(default, deserialize_with = "object")]
    pub message: Option<Message<'a>>,
    pub parent_tool_use_id: Option<Str<'a>>,
    pub subagent_type: Option<Str<'a>>,
    pub request_id: Option<Str<'a>>,
    pub tool_use_result: Option<Raw<'a>>,

    // `result`
    pub result: Option<Raw<'a>>,
    pub is_error: Option<bool>,
    pub written_at: Option<Timestamp>,
    /// Of the main agent alone.
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
    /// It goes on from that of the last result, and so does the cost.
    #[serde(rename = "modelUsage")]
    pub model_usage: Option<ByModel<'a>>,
    pub total_cost_usd: Option<f64>,
    pub model_usage_since_last_result: Option<ByModel<'a>>,
}

fn object<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Message<'de>>, D::Error> {
    Ok(match Option::<TextOr<'de, Message<'de>>>::deserialize(input)? {
        Some(TextOr::Other(message)) => Some(message),
        _ => None,
    })
}

pub(super) type ByModel<'a> = BTreeMap<Str<'a>, Spanned<'a, ModelUsage<'a>>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ModelUsage<'a> {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation_ephemeral1h_input_tokens: Option<u64>,
    #[serde(rename = "costUSD")]
    pub cost_usd: Option<f64>,
    #[serde(borrow)]
    pub canonical_model: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(super) struct CompactMetadata<'a> {
    #[serde(borrow)]
    pub trigger: Option<Str<'a>>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
}

/// Whether `line` is of a stream or of a transcript, if it tells. Other harnesses imitate the
/// stream, so each test is of something that they leave out.
pub(super) fn is_from_stream(line: &str) -> Option<bool> {
    let has = |key| json::has(line, &[key]);
    if has("sessionId") {
        return Some(false);
    }
    let is_own = match &*json::find_str(line, &["type"])? {
        "system" => has("claude_code_version") || (has("permissionMode") && has("tools")),
        "assistant" => json::find_str(line, &["message", "id"])?.starts_with("msg_"),
        "result" => has("total_cost_usd"),
        _ => false,
    };
    (is_own && has("session_id")).then_some(true)
}

/// Whether lines of this type only show progress, or steer the run.
pub(super) fn is_bookkeeping(kind: &str) -> bool {
    matches!(
        kind,
        "stream_event"
            | "tool_progress"
            | "tool_use_summary"
            | "rate_limit_event"
            | "auth_status"
            | "prompt_suggestion"
            | "keep_alive"
            | "control_request"
            | "control_response"
            | "control_cancel_request"
    )
}
