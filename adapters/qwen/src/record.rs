//! The native format.

use harnesslens_adapter_api::json::{Raw, Skim, Spanned};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(borrow)]
    pub uuid: Str<'a>,
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub subtype: Option<Str<'a>>,
    pub timestamp: Option<Timestamp>,
    pub provenance: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub version: Option<Str<'a>>,
    pub git_branch: Option<Str<'a>>,
    pub forked_from: Option<ForkedFrom<'a>>,
    pub agent_id: Option<Str<'a>>,
    pub agent_name: Option<Str<'a>>,
    pub agent_round: Option<u64>,
    pub message: Option<Message<'a>>,
    pub model: Option<Str<'a>>,
    pub usage_metadata: Option<Spanned<'a, UsageMetadata>>,
    pub context_window_size: Option<u64>,
    pub tool_call_result: Option<CallResult<'a>>,
    pub system_payload: Option<Payload<'a>>,
}

impl<'a> Line<'a> {
    pub fn parts(&self) -> impl Iterator<Item = &Spanned<'a, Part<'a>>> {
        self.message.iter().flat_map(|message| &message.parts)
    }

    /// The message's text, without its thoughts.
    pub fn text(&self) -> Option<Text<'a>> {
        self.join_parts(false)
    }

    pub fn thinking(&self) -> Option<Text<'a>> {
        self.join_parts(true)
    }

    fn join_parts(&self, thought: bool) -> Option<Text<'a>> {
        let parts = self.parts().filter(|part| part.thought.unwrap_or(false) == thought);
        Text::join(parts.filter_map(|part| part.text.clone()).filter(|text| !text.is_empty()))
    }
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct ForkedFrom<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub parts: Vec<Spanned<'a, Part<'a>>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
    pub thought: Option<bool>,
    pub function_call: Option<FunctionCall<'a>>,
    pub function_response: Option<FunctionResponse<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct FunctionCall<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub name: Str<'a>,
    pub args: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct FunctionResponse<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub response: Option<Spanned<'a, Response<'a>>>,
}

#[derive(Deserialize, Skim)]
pub struct Response<'a> {
    #[serde(borrow)]
    pub output: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct CallResult<'a> {
    #[serde(borrow)]
    pub call_id: Option<Str<'a>>,
    pub status: Option<CallStatus>,
    pub duration_ms: Option<Millis>,
    pub result_display: Option<Raw<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Skim)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Success,
    Error,
    Cancelled,
    #[serde(other)]
    Other,
}

/// A duration, which the harness does not always round.
#[derive(Clone, Copy, Deserialize, Skim)]
pub struct Millis(f64);

impl From<Millis> for u64 {
    fn from(millis: Millis) -> Self {
        millis.0 as u64
    }
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct UsageMetadata {
    pub prompt_token_count: Option<u64>,
    pub candidates_token_count: Option<u64>,
    pub cached_content_token_count: Option<u64>,
    pub thoughts_token_count: Option<u64>,
    pub total_token_count: Option<u64>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Payload<'a> {
    #[serde(borrow)]
    pub ui_event: Option<Spanned<'a, Telemetry<'a>>>,
    /// A [`CompactionInfo`] on a `chat_compression` line.
    pub info: Option<Raw<'a>>,
    pub compressed_history: Option<Raw<'a>>,
}

#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct CompactionInfo<'a> {
    #[serde(borrow)]
    pub trigger_reason: Option<Str<'a>>,
    pub original_token_count: Option<u64>,
    pub new_token_count: Option<u64>,
    pub new_token_count_is_estimated: Option<bool>,
}

/// An event about a model call or a tool call, the main agent's or a subagent's.
#[derive(Deserialize, Skim)]
pub struct Telemetry<'a> {
    #[serde(borrow, rename = "event.name")]
    pub name: Str<'a>,
    pub prompt_id: Option<Str<'a>>,
    pub subagent_id: Option<Str<'a>>,
    pub subagent_name: Option<Str<'a>>,
    pub duration_ms: Option<Millis>,

    pub response_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub input_token_count: Option<u64>,
    pub output_token_count: Option<u64>,
    pub cached_content_token_count: Option<u64>,
    pub thoughts_token_count: Option<u64>,
    pub total_token_count: Option<u64>,

    pub call_id: Option<Str<'a>>,
    pub function_name: Option<Str<'a>>,
    pub function_args: Option<Raw<'a>>,
    pub status: Option<CallStatus>,
    pub execution_status: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
}

impl Telemetry<'_> {
    /// The subagent that the event is about.
    pub fn agent(&self) -> Option<&str> {
        self.subagent_id
            .as_deref()
            .or_else(|| self.agent_in_prompt_id())
            .or(self.subagent_name.as_deref())
    }

    /// A prompt id is `<session>#<agent>#<round>`. For the main agent, `<agent>` is empty.
    fn agent_in_prompt_id(&self) -> Option<&str> {
        self.prompt_id.as_ref()?.split('#').nth(1).filter(|id| !id.is_empty())
    }
}
