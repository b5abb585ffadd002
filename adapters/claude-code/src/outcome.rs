//! Reads a row's `toolUseResult`, the harness's own record of how a tool call ended.

use harnesslens_adapter_api::json::{self, Raw, Skim};
use harnesslens_adapter_api::{Str, Usage};
use serde::Deserialize;

use crate::placeholder::OutputSize;
use crate::record::{Content, Tokens};

/// How near the end of a command's `toolUseResult` its flags are, after its output.
const FLAG_BYTES: usize = 256;

#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outcome<'a> {
    pub code: Option<u16>,
    pub duration_ms: Option<u64>,
    pub total_duration_ms: Option<u64>,
    #[serde(borrow)]
    pub agent_id: Option<Str<'a>>,
    code_text: Option<Raw<'a>>,
    url: Option<Raw<'a>>,
    usage: Option<Tokens<'a>>,
    content: Option<Content<'a>>,
    total_tool_use_count: Option<u64>,
}

/// A subagent, and the tool call whose result named it.
pub(crate) struct Spawn {
    pub agent: String,
    pub call: String,
    /// The usage of the subagent's last model call.
    pub last_call: Option<Usage>,
    /// What it wrote in that call.
    pub answer: OutputSize,
    pub tool_calls: Option<u64>,
}

impl<'a> Outcome<'a> {
    /// Empty if `recorded` is absent or of another shape.
    pub(crate) fn parse(recorded: Option<Raw<'a>>) -> Self {
        let Some(recorded) = recorded else { return Self::default() };
        json::skim(recorded.as_str()).unwrap_or_default()
    }

    pub(crate) fn is_from_fetch(&self) -> bool {
        self.code.is_some() && (self.code_text.is_some() || self.url.is_some())
    }

    pub(crate) fn into_spawn(self, call: &str) -> Option<Spawn> {
        let agent = self.agent_id?;
        let mut answer = OutputSize::default();
        if let Some(content) = &self.content {
            answer.add(content);
        }
        Some(Spawn {
            agent: agent.into(),
            call: call.to_owned(),
            last_call: self.usage.as_ref().map(Tokens::lanes),
            answer,
            tool_calls: self.total_tool_use_count,
        })
    }
}

/// Finds the flag without reading the command's output, which comes before it.
pub(crate) fn was_interrupted(outcome: Raw<'_>) -> bool {
    let json = outcome.as_str();
    let tail = &json[json.floor_char_boundary(json.len().saturating_sub(FLAG_BYTES))..];
    // This is far quicker than splitting, and nearly always decides.
    if !tail.contains("true") {
        return false;
    }
    let flag = tail.split_once(r#""interrupted":"#);
    flag.is_some_and(|(_, value)| value.trim_start().starts_with("true"))
}
