//! The native format, as far as it is used.

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

/// What a row's `type` makes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    User,
    Assistant,
    System,
    Attachment,
    /// No part of the conversation, and skipped for this reason.
    Bookkeeping(&'static str),
    Unknown,
}

impl Kind {
    pub(crate) fn of(native: Option<&str>) -> Self {
        match native.unwrap_or_default() {
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "system" => Self::System,
            "attachment" => Self::Attachment,
            "api-request" | "api-request-blob" | "api-request-shape" | "api-request-route" => {
                Self::Bookkeeping("request_log")
            }
            "queue-operation" | "last-prompt" | "call-started" | "tools-used" | "progress" => {
                Self::Bookkeeping("echo")
            }
            // It is inherited by forks, written twice, and absent from a run that was killed.
            "cost-state" => Self::Bookkeeping("running_total"),
            "summary" | "ai-title" | "custom-title" | "tag" | "agent-name" | "agent-color"
            | "pr-link" => Self::Bookkeeping("label"),
            "mode" | "permission-mode" | "atis-latch" | "agent-setting" | "worktree-state" => {
                Self::Bookkeeping("setting")
            }
            "file-history-snapshot" | "file-history-delta" | "attribution-snapshot" => {
                Self::Bookkeeping("file_history")
            }
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_conversation(self) -> bool {
        !matches!(self, Self::Bookkeeping(_) | Self::Unknown)
    }
}

/// A line of any type. One struct serves them all because `type` follows the bulk of an
/// `assistant` or `attachment` row, so choosing a struct by it would scan those twice.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub parent_uuid: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub session_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub git_branch: Option<Str<'a>>,
    pub version: Option<Str<'a>>,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<Str<'a>>,
    pub forked_from: Option<Fork<'a>>,
    pub message: Option<Message<'a>>,

    // `assistant`
    pub request_id: Option<Str<'a>>,
    pub request_session_id: Option<Str<'a>>,
    pub is_api_error_message: Option<bool>,

    // `user`
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub prompt_source: Option<Str<'a>>,
    pub origin: Option<Raw<'a>>,
    pub tool_use_result: Option<Raw<'a>>,

    // `system`
    pub subtype: Option<Str<'a>>,
    pub content: Option<Raw<'a>>,
    pub compact_metadata: Option<CompactMetadata<'a>>,

    // `attachment`
    pub attachment: Option<Raw<'a>>,
    pub rendered: Option<Raw<'a>>,
    pub rendered_in_human_turn: Option<Raw<'a>>,
}

impl Row<'_> {
    /// The other session that this row of `session` says it was copied from.
    pub(crate) fn copied_from(&self, session: &str) -> Option<&str> {
        let forked = self.forked_from.as_ref().and_then(|fork| fork.session_id.as_deref());
        [forked, self.request_session_id.as_deref(), self.session_id.as_deref()]
            .into_iter()
            .flatten()
            .find(|id| *id != session)
    }
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fork<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Message<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub stop_reason: Option<Str<'a>>,
    pub content: Option<Content<'a>>,
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
}

pub(crate) type Content<'a> = TextOr<'a, Vec<Block<'a>>>;

/// The blocks of `content`, of which a plain string has none.
pub(crate) fn blocks<'c, 'a>(content: &'c Content<'a>) -> &'c [Block<'a>] {
    match content {
        TextOr::Text(_) => &[],
        TextOr::Other(blocks) => blocks,
    }
}

/// The pieces of plain text in `content`.
pub(crate) fn texts<'c, 'a>(content: &'c Content<'a>) -> impl Iterator<Item = &'c Text<'a>> {
    let whole = match content {
        TextOr::Text(text) => Some(text),
        TextOr::Other(_) => None,
    };
    whole.into_iter().chain(blocks(content).iter().filter_map(|block| block.text.as_ref()))
}

/// All the plain text in `content`.
pub(crate) fn text<'a>(content: &Content<'a>) -> Option<Text<'a>> {
    Text::join(texts(content).cloned())
}

#[derive(Deserialize, Skim)]
pub(crate) struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub input: Option<Raw<'a>>,
    pub tool_use_id: Option<Str<'a>>,
    pub content: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}

/// A usage object, or one of the iterations inside it.
#[derive(Deserialize, Skim)]
pub(crate) struct Tokens<'a> {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation: Option<CacheCreation>,
    pub output_tokens_details: Option<OutputDetails>,
    #[serde(borrow)]
    pub speed: Option<Str<'a>>,
    pub service_tier: Option<Str<'a>>,
    pub iterations: Option<Vec<Spanned<'a, Tokens<'a>>>>,
    #[serde(rename = "type")]
    pub kind: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
}

#[derive(Clone, Copy, Deserialize, Skim)]
pub(crate) struct CacheCreation {
    pub ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Clone, Copy, Deserialize, Skim)]
pub(crate) struct OutputDetails {
    pub thinking_tokens: Option<u64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CompactMetadata<'a> {
    #[serde(borrow)]
    pub trigger: Option<Str<'a>>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
}
