//! The native format, as borrowed types.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

/// The first record of a transcript.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Header<'a> {
    /// The session's id.
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    /// When the transcript was begun.
    pub timestamp: Option<Timestamp>,
    /// The working directory.
    pub cwd: Option<Str<'a>>,
    parent_session: Option<Str<'a>>,
    /// What format 1 calls `parentSession`.
    pub(crate) branched_from: Option<Str<'a>>,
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
    /// Its id.
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    /// When it was written.
    pub timestamp: Option<Timestamp>,
}

/// An entry of the type `message`.
#[derive(Deserialize, Skim)]
pub struct MessageEntry<'a> {
    /// The entry's id.
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    /// When it was written.
    pub timestamp: Option<Timestamp>,
    /// What it holds.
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
    /// Who it is from, such as `user`, `assistant` or `toolResult`.
    #[serde(borrow)]
    pub role: Str<'a>,
    /// What it says.
    pub content: Option<Content<'a>>,
    /// For a reply, the start of its request.
    pub timestamp: Option<Timestamp>,
    pub(crate) duration_ms: Option<u64>,
    /// The tokens of a reply.
    pub usage: Option<Spanned<'a, Tokens<'a>>>,

    pub(crate) model: Option<Str<'a>>,
    /// Who served a reply.
    pub provider: Option<Str<'a>>,
    pub(crate) response_model: Option<Str<'a>>,
    /// The provider's id for a reply.
    pub response_id: Option<Str<'a>>,
    pub(crate) stop_reason: Option<Str<'a>>,

    /// The call that a result answers.
    pub tool_call_id: Option<Str<'a>>,
    /// The tool that gave a result.
    pub tool_name: Option<Str<'a>>,
    /// Whether a result is marked as a failure.
    pub is_error: Option<bool>,
    /// What a tool keeps beside its result.
    pub details: Option<Raw<'a>>,
    pub(crate) nested_calls: Option<NestedCalls<'a>>,

    pub(crate) command: Option<Text<'a>>,
    pub(crate) output: Option<Text<'a>>,
    pub(crate) exit_code: Option<i64>,
    pub(crate) cancelled: Option<bool>,

    pub(crate) sections: Option<BTreeMap<Str<'a>, Option<Text<'a>>>>,
    pub(crate) summary: Option<Text<'a>>,
}

/// The content of a message: a string, or blocks.
pub type Content<'a> = TextOr<'a, Vec<Block<'a>>>;

/// A piece of content, of any type.
#[derive(Deserialize, Skim)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub(crate) kind: Str<'a>,
    /// The text of a `text` block.
    pub text: Option<Text<'a>>,
    pub(crate) thinking: Option<Text<'a>>,
    /// The id of a `toolCall`.
    pub id: Option<Str<'a>>,
    pub(crate) name: Option<Str<'a>>,
    pub(crate) arguments: Option<Raw<'a>>,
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

/// The usage of a call.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Tokens<'a> {
    pub(crate) input: Option<u64>,
    pub(crate) output: Option<u64>,
    pub(crate) cache_read: Option<u64>,
    pub(crate) cache_write: Option<u64>,
    pub(crate) cache_write_1h: Option<u64>,
    /// The part of the output that was reasoning.
    pub reasoning: Option<u64>,
    /// All its tokens.
    pub total_tokens: Option<u64>,
    /// Dollars by lane with their `total`, or for a subagent just that number.
    #[serde(borrow)]
    pub(crate) cost: Option<Raw<'a>>,
}
