//! The native format, as borrowed types.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Header<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub cwd: Option<Str<'a>>,
    parent_session: Option<Str<'a>>,
    /// What format 1 calls `parentSession`.
    pub branched_from: Option<Str<'a>>,
}

impl Header<'_> {
    /// The path of the file that this one was forked from.
    pub fn parent(&self) -> Option<&str> {
        self.parent_session.as_deref().or(self.branched_from.as_deref())
    }
}

/// What every entry has. Format 1 has no `id`.
#[derive(Deserialize, Skim)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
}

#[derive(Deserialize, Skim)]
pub struct MessageEntry<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub message: Message<'a>,
}

/// A `compaction` or a `branch_summary`.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct SummaryEntry<'a> {
    #[serde(borrow)]
    pub summary: Option<Text<'a>>,
    pub tokens_before: Option<u64>,
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
    /// An extension wrote the summary, with or without a model.
    pub from_hook: Option<bool>,
}

#[derive(Deserialize, Skim)]
pub struct UsageEntry<'a> {
    #[serde(borrow)]
    pub kind: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub provider: Option<Str<'a>>,
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
}

/// A `custom_message` or a `context_edit`.
#[derive(Deserialize, Skim)]
pub struct ContextEntry<'a> {
    #[serde(borrow)]
    pub content: Option<Content<'a>>,
    pub replacement: Option<Raw<'a>>,
}

/// A message of any role. Each role has only some of the fields.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Str<'a>,
    pub content: Option<Content<'a>>,
    /// For a reply, the start of its request.
    pub timestamp: Option<Timestamp>,
    pub duration_ms: Option<u64>,
    pub usage: Option<Spanned<'a, Tokens<'a>>>,

    pub model: Option<Str<'a>>,
    pub provider: Option<Str<'a>>,
    pub response_model: Option<Str<'a>>,
    pub response_id: Option<Str<'a>>,
    pub stop_reason: Option<Str<'a>>,

    pub tool_call_id: Option<Str<'a>>,
    pub tool_name: Option<Str<'a>>,
    pub is_error: Option<bool>,
    pub details: Option<Raw<'a>>,
    pub nested_calls: Option<NestedCalls<'a>>,

    pub command: Option<Text<'a>>,
    pub output: Option<Text<'a>>,
    pub exit_code: Option<i64>,
    pub cancelled: Option<bool>,

    pub sections: Option<BTreeMap<Str<'a>, Option<Text<'a>>>>,
    pub summary: Option<Text<'a>>,
}

pub type Content<'a> = TextOr<'a, Vec<Block<'a>>>;

#[derive(Deserialize, Skim)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub arguments: Option<Raw<'a>>,
}

/// The calls that a tool made to other tools.
#[derive(Deserialize, Skim)]
pub struct NestedCalls<'a> {
    #[serde(borrow)]
    pub calls: Vec<NestedCall<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct NestedCall<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub arguments: Option<Raw<'a>>,
    pub status: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Tokens<'a> {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    pub cache_write_1h: Option<u64>,
    pub reasoning: Option<u64>,
    pub total_tokens: Option<u64>,
    /// Dollars by lane with their `total`, or for a subagent just that number.
    #[serde(borrow)]
    pub cost: Option<Raw<'a>>,
}
