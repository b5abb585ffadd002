//! The native format.

use harnesslens_adapter_api::json::{Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp, Usage};
use serde::Deserialize;

/// `<id>.json`, which has the facts about a session.
#[derive(Deserialize, Default)]
pub struct SessionFile<'a> {
    pub started_at: Option<Timestamp>,
    #[serde(borrow)]
    pub status: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub workspace_root: Option<Str<'a>>,
    pub metadata: Option<SessionMetadata<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct SessionMetadata<'a> {
    #[serde(borrow)]
    pub title: Option<Text<'a>>,
    pub git: Option<Git<'a>>,
    /// The sum of the lead's messages, copied ones included.
    pub usage: Option<Metrics>,
    pub imported_from: Option<Import>,
    fork: Option<Fork<'a>>,
    restored_from_session_id: Option<Str<'a>>,
}

impl SessionMetadata<'_> {
    /// The session whose messages this one begins with.
    pub fn parent(&self) -> Option<&str> {
        let forked_from = self.fork.as_ref().and_then(|it| it.forked_from_session_id.as_deref());
        forked_from.or(self.restored_from_session_id.as_deref())
    }
}

#[derive(Deserialize, Default)]
pub struct Git<'a> {
    #[serde(borrow)]
    pub branch: Option<Str<'a>>,
    pub url: Option<Str<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    pub imported_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fork<'a> {
    #[serde(borrow)]
    forked_from_session_id: Option<Str<'a>>,
}

/// `*.messages.json`, which has the conversation of one agent.
#[derive(Deserialize)]
pub struct MessagesFile<'a> {
    #[serde(borrow)]
    pub agent: Option<Str<'a>>,
    pub origin: Option<FileOrigin<'a>>,
    pub messages: Vec<Raw<'a>>,
}

#[derive(Deserialize, Default)]
pub struct FileOrigin<'a> {
    #[serde(borrow)]
    pub mode: Option<Str<'a>>,
    pub version: Option<Str<'a>>,
}

/// `<id>.compaction.json`, which has what the model is sent in place of the first messages.
#[derive(Deserialize)]
pub struct CompactionFile<'a> {
    pub updated_at: Option<Timestamp>,
    pub source_message_count: Option<usize>,
    #[serde(borrow)]
    pub source_prefix_hash: Option<Str<'a>>,
    pub messages: Vec<KeptMessage<'a>>,
}

#[derive(Deserialize)]
pub struct KeptMessage<'a> {
    #[serde(borrow)]
    pub metadata: Option<Notes<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub role: Str<'a>,
    pub ts: Option<Timestamp>,
    pub content: TextOr<'a, Vec<Block<'a>>>,
    pub model_info: Option<ModelInfo<'a>>,
    pub metrics: Option<Spanned<'a, Metrics>>,
    pub metadata: Option<Notes<'a>>,
}

#[derive(Deserialize)]
pub struct ModelInfo<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub provider: Option<Str<'a>>,
}

/// The `metadata` of a message.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Notes<'a> {
    #[serde(borrow)]
    pub kind: Option<Str<'a>>,
    pub reason: Option<Str<'a>>,
    pub display_role: Option<Str<'a>>,
    pub display_only: Option<bool>,
    /// How many prompts the message stands for.
    pub user_run_span: Option<u64>,
    pub tokens_before: Option<u64>,
    pub generated_at: Option<Timestamp>,
    pub model_tool_activities: Option<Vec<ProviderTool<'a>>>,
}

/// A tool that the provider ran within one reply.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProviderTool<'a> {
    #[serde(borrow)]
    pub tool_call_id: Str<'a>,
    pub tool_name: Str<'a>,
    pub input: Option<Raw<'a>>,
    pub output: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}

#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub input: Option<Raw<'a>>,
    pub tool_use_id: Option<Str<'a>>,
    pub content: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    /// Includes both cache lanes, whatever the provider.
    pub input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    pub cost: Option<f64>,
}

impl Metrics {
    pub fn lanes(&self) -> Usage {
        Usage::new()
            .output(self.output_tokens)
            .cache_read(self.cache_read_tokens)
            .cache_creation(self.cache_write_tokens)
            .input_with_cache(self.input_tokens)
    }
}
