//! The rows of the database, as JSON records.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Str, Text, Timestamp, Usage};
use serde::Deserialize;

pub const SESSIONS: &str = "sessions";
pub const MESSAGES: &str = "messages";
pub const LEDGER: &str = "usage_ledger";
/// A value of `session_type`.
pub const SUBAGENT: &str = "sub_agent";

#[derive(Default, Deserialize)]
pub struct Session<'a> {
    #[serde(borrow)]
    pub name: Option<Text<'a>>,
    /// The title in early releases.
    pub description: Option<Text<'a>>,
    pub session_type: Option<Str<'a>>,
    pub parent_session_id: Option<Str<'a>>,
    pub working_dir: Option<Str<'a>>,
    pub created_at: Option<Str<'a>>,
    pub provider_name: Option<Str<'a>>,
    accumulated_input_tokens: Option<u64>,
    accumulated_output_tokens: Option<u64>,
    accumulated_cache_read_tokens: Option<u64>,
    accumulated_cache_write_tokens: Option<u64>,
    pub accumulated_cost: Option<f64>,
}

impl Session<'_> {
    pub fn usage(&self) -> Usage {
        Usage::new()
            .output(self.accumulated_output_tokens)
            .cache_read(self.accumulated_cache_read_tokens)
            .cache_creation(self.accumulated_cache_write_tokens)
            .input_with_cache(self.accumulated_input_tokens)
    }
}

/// A model call: a row of the ledger, or the `usage` of a message, whose keys are in camel case.
#[derive(Deserialize)]
pub struct Call<'a> {
    pub id: Option<u64>,
    pub created_timestamp: Option<i64>,
    #[serde(borrow)]
    pub model: Option<Str<'a>>,
    #[serde(alias = "inputTokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: Option<u64>,
    #[serde(alias = "totalTokens")]
    pub total_tokens: Option<u64>,
    #[serde(alias = "cacheReadTokens")]
    cache_read_tokens: Option<u64>,
    #[serde(alias = "cacheWriteTokens")]
    cache_write_tokens: Option<u64>,
    pub cost: Option<f64>,
    pub cost_source: Option<Str<'a>>,
    pub is_compaction: Option<u8>,
}

impl Call<'_> {
    pub fn usage(&self) -> Usage {
        Usage::new()
            .output(self.output_tokens)
            .cache_read(self.cache_read_tokens)
            .cache_creation(self.cache_write_tokens)
            .input_with_cache(self.input_tokens)
    }
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub message_id: Option<Str<'a>>,
    pub role: Str<'a>,
    pub content_json: Vec<Block<'a>>,
    pub created_timestamp: Option<i64>,
    pub metadata_json: Option<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    pub user_visible: Option<bool>,
    pub turn_context: Option<bool>,
    #[serde(borrow)]
    pub inference: Option<Inference<'a>>,
    pub usage: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inference<'a> {
    #[serde(borrow)]
    pub provider: Option<Str<'a>>,
    pub requested_model: Option<Str<'a>>,
    pub resolved_model: Option<Str<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub type_name: Str<'a>,
    pub id: Option<Str<'a>>,
    #[serde(alias = "thinking", alias = "msg", alias = "message")]
    pub text: Option<Text<'a>>,
    #[serde(alias = "toolCall", alias = "toolResult")]
    pub outcome: Option<Outcome<'a>>,
}

/// A tool call or its result. Either is an `error` if Goose could not make or run the call.
#[derive(Default, Deserialize)]
pub struct Outcome<'a> {
    #[serde(borrow)]
    pub value: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
}

/// Times are in seconds, apart from some imported ones, which are in milliseconds.
pub fn time(number: Option<i64>) -> Option<Timestamp> {
    let number = number?;
    Timestamp::from_millis(if number < 10_000_000_000 { number.checked_mul(1000)? } else { number })
}
