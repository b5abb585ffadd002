//! The native format, as far as it is used.

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

/// The model of a reply that the harness made up.
pub(crate) const SYNTHETIC: &str = "<synthetic>";

/// Stands for the type of a row or block that has none.
pub(crate) const UNTYPED: &str = "untyped";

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
    pub is_unmetered: Option<bool>,
    pub api_block_index: Option<u64>,

    // `user`
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub prompt_source: Option<Str<'a>>,
    pub origin: Option<Raw<'a>>,
    pub plan_content: Option<Raw<'a>>,
    pub tool_use_result: Option<Raw<'a>>,
    pub tool_denial_kind: Option<Raw<'a>>,

    // `system`
    pub subtype: Option<Str<'a>>,
    pub content: Option<Raw<'a>>,
    pub compact_metadata: Option<CompactMetadata<'a>>,

    // `attachment`
    pub attachment: Option<Raw<'a>>,
    pub rendered: Option<Raw<'a>>,
    pub rendered_in_human_turn: Option<Raw<'a>>,

    // `progress`
    pub data: Option<TextOr<'a, ProgressData<'a>>>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Option<Str<'a>>,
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

    /// The response that this reply is part of.
    pub(crate) fn response_id(&self) -> Option<&str> {
        let own = self.message.as_ref().and_then(|message| message.id.as_deref());
        self.cut_from().or(own).or(self.request_id.as_deref())
    }

    /// The response that this reply was cut from, and whose usage it repeats.
    pub(crate) fn cut_from(&self) -> Option<&str> {
        let id = self.message.as_ref()?.id.as_deref()?;
        if self.is_unmetered == Some(true) { id.strip_prefix("msg_cut_") } else { None }
    }

    /// The subagent whose row this `progress` row repeats, and that row.
    pub(crate) fn repeated_row(&self) -> Option<(&str, Raw<'_>)> {
        let Some(TextOr::Other(data)) = &self.data else { return None };
        match data.kind.as_deref()? {
            "agent_progress" | "skill_progress" => Some((data.agent_id.as_deref()?, data.message?)),
            _ => None,
        }
    }
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProgressData<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Str<'a>>,
    agent_id: Option<Str<'a>>,
    message: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fork<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
    pub message_uuid: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Message<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub stop_reason: Option<Str<'a>>,
    pub content: Option<Content<'a>>,
    pub usage: Option<Spanned<'a, Tokens<'a>>>,
    #[serde(rename = "pausedResponses")]
    pub paused_responses: Option<Vec<PausedResponse<'a>>>,
}

impl<'a> Message<'a> {
    pub(crate) fn iterations(&self) -> &[Spanned<'a, Tokens<'a>>] {
        self.usage.as_ref().and_then(|tokens| tokens.iterations.as_deref()).unwrap_or_default()
    }
}

#[derive(Deserialize, Skim)]
pub(crate) struct PausedResponse<'a> {
    #[serde(borrow)]
    pub model: Option<Str<'a>>,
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

/// The blocks of `message` that ask the harness to run a tool.
pub(crate) fn tool_calls<'m, 'a>(message: &'m Message<'a>) -> impl Iterator<Item = &'m Block<'a>> {
    let blocks = message.content.iter().flat_map(blocks);
    blocks.filter(|block| block.kind.as_deref() == Some("tool_use"))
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

    // `fallback`
    pub from: Option<Raw<'a>>,
    pub trigger: Option<Raw<'a>>,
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
