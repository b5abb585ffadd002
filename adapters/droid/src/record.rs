//! The native format.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp, Usage};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionStart<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub title: Option<Text<'a>>,
    /// Where a release has both, `title` is the first prompt.
    pub session_title: Option<Text<'a>>,
    pub cwd: Option<Str<'a>>,
    /// The session that this one was forked from, or goes on from after `/compact`.
    pub parent: Option<Str<'a>>,
    /// The last message that was copied from `parent`.
    pub forked_at_message_id: Option<Str<'a>>,
    /// Set for a subagent.
    pub calling_session_id: Option<Str<'a>>,
    pub calling_tool_use_id: Option<Str<'a>>,
}

/// Any line after the first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub id: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub message: Option<Message<'a>>,
    pub summary_text: Option<Text<'a>>,
    pub summary_kind: Option<Str<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Str<'a>,
    pub content: TextOr<'a, Vec<Block<'a>>>,
    /// Who sees a message that Droid wrote itself: `llm_only`, `user_only` or `both`.
    pub visibility: Option<Str<'a>>,
    pub hook_event_name: Option<Str<'a>>,
    pub model_id: Option<Str<'a>>,
    pub api_provider: Option<Str<'a>>,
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
    /// Set for a call that a script made, and not the model.
    #[serde(rename = "scriptExecution")]
    pub script: Option<Script<'a>>,
    pub tool_use_id: Option<Str<'a>>,
    pub content: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Script<'a> {
    #[serde(borrow)]
    pub outer_tool_use_id: Option<Str<'a>>,
}

/// `<id>.settings.json`.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Settings<'a> {
    #[serde(borrow)]
    pub token_usage: Option<Spanned<'a, Tokens>>,
    /// `token_usage` and the subagents together.
    pub inclusive_token_usage: Option<Tokens>,
    #[serde(rename = "childInclusiveTokenUsageBySessionId")]
    pub subagents: Option<BTreeMap<Str<'a>, Tokens>>,
}

/// `thinkingTokens` is left out: it is Droid's own estimate of a part of the output.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_creation_tokens: Option<u64>,
}

impl Tokens {
    pub fn lanes(&self) -> Usage {
        Usage::new()
            .input(self.input_tokens)
            .output(self.output_tokens)
            .cache_read(self.cache_read_tokens)
            .cache_creation(self.cache_creation_tokens)
    }
}
