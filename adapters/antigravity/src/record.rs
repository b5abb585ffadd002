//! A line of a transcript, as far as it is used.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Key, Str, Text, Timestamp};
use serde::Deserialize;

/// The types of a tool's result. Newer builds give every one the first.
const ACTIONS: [&str; 20] = [
    "GENERIC",
    "ASK_QUESTION",
    "BROWSER_SUBAGENT",
    "CODE_ACTION",
    "CODE_SEARCH",
    "COMMAND_STATUS",
    "FIND",
    "GENERATE_IMAGE",
    "GREP_SEARCH",
    "INVOKE_SUBAGENT",
    "LIST_DIRECTORY",
    "LIST_RESOURCES",
    "MCP_TOOL",
    "READ_RESOURCE",
    "READ_TERMINAL",
    "READ_URL_CONTENT",
    "RUN_COMMAND",
    "SEARCH_WEB",
    "VIEW_CODE_ITEM",
    "VIEW_FILE",
];

#[derive(Deserialize)]
pub(crate) struct Step<'a> {
    pub step_index: Option<u64>,
    #[serde(borrow, rename = "type")]
    pub native_type: Str<'a>,
    pub source: Option<Str<'a>>,
    pub status: Option<Str<'a>>,
    pub created_at: Option<Timestamp>,
    pub content: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub tool_calls: Option<Vec<Call<'a>>>,
    pub error: Option<Raw<'a>>,
    pub exit_code: Option<i64>,
    pub model: Option<Str<'a>>,
    pub input_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct Call<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub args: Option<Raw<'a>>,
}

/// What a step is, by its source and type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Prompt,
    /// Input that a hook added.
    HookInput,
    /// Something that the user did in the editor.
    UserAction,
    Response,
    ToolResult,
    Error,
    Checkpoint,
    Mail,
    Context,
    Unknown,
}

impl Step<'_> {
    pub fn kind(&self) -> Kind {
        let by_user = self.is_from("USER_EXPLICIT");
        match &*self.native_type {
            "USER_INPUT" if by_user => Kind::Prompt,
            "USER_INPUT" if self.is_from("SYSTEM_SDK") => Kind::HookInput,
            "PLANNER_RESPONSE" => Kind::Response,
            action if ACTIONS.contains(&action) && by_user => Kind::UserAction,
            action if ACTIONS.contains(&action) => Kind::ToolResult,
            "ERROR_MESSAGE" => Kind::Error,
            "CHECKPOINT" => Kind::Checkpoint,
            "SYSTEM_MESSAGE" => Kind::Mail,
            "EPHEMERAL_MESSAGE" | "CONVERSATION_HISTORY" | "KNOWLEDGE_ARTIFACTS" => Kind::Context,
            _ => Kind::Unknown,
        }
    }

    pub fn is_from(&self, source: &str) -> bool {
        self.source.as_deref() == Some(source)
    }

    /// What tells it from the other steps of its conversation. A rewind reuses numbers, but at
    /// later times.
    pub fn identity(&self) -> Key {
        let millis = self.created_at.map_or(0, Timestamp::millis).cast_unsigned();
        Key::new(&self.native_type).nth(self.step_index.unwrap_or(u64::MAX)).nth(millis)
    }

    /// Its content, or else its error.
    pub fn text(&self) -> Option<Text<'_>> {
        self.content.as_ref().map(Text::from).or(self.error.map(Raw::to_text))
    }
}
