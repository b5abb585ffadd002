//! The session file, as far as it is used.
//!
//! Private fields are left out on purpose, so that they cannot leak: the user's address,
//! guidelines, queued prompts, and the copies of earlier exchanges inside a history summary.

use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

/// The whole document. Its lists stay unparsed, so that a bad element costs only itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
    pub chat_history: Vec<Raw<'a>>,
    pub summarizations: Option<Vec<Raw<'a>>>,
    pub sub_agents: Option<Vec<Raw<'a>>>,
    pub custom_title: Option<Text<'a>>,
    pub title: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct SubagentRecord<'a> {
    /// The model chooses it, so it is content, and serves only to find the call.
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    /// The request whose response started the subagent.
    pub tool_call_request_id: Option<Str<'a>>,
    #[serde(rename = "chatHistory")]
    pub chat_history: Vec<Raw<'a>>,
}

/// A call that wrote a history summary. Its token lanes stand beside these fields.
#[derive(Deserialize)]
pub(crate) struct Summarization<'a> {
    #[serde(borrow)]
    pub request_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    #[serde(rename = "finishedAt")]
    pub finished_at: Option<Timestamp>,
}

/// One request to the model, and its response.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry<'a> {
    #[serde(borrow)]
    pub exchange: Exchange<'a>,
    pub finished_at: Option<Timestamp>,
    pub is_history_summary: Option<bool>,
}

impl<'a> Entry<'a> {
    /// The earliest time that it records. The moment of sending is not among them.
    pub fn time(&self) -> Option<Timestamp> {
        let nodes = self.exchange.response().iter();
        nodes.filter_map(|node| node.timestamp_ms).min().or(self.finished_at)
    }

    pub fn ide_states(&self) -> impl Iterator<Item = &IdeState<'a>> {
        self.exchange.request().iter().filter_map(|node| node.ide_state_node.as_ref())
    }
}

#[derive(Deserialize)]
pub(crate) struct Exchange<'a> {
    #[serde(borrow)]
    pub request_id: Option<Str<'a>>,
    pub model_id: Option<Str<'a>>,
    pub request_message: Option<Text<'a>>,
    pub response_text: Option<Text<'a>>,
    request_nodes: Option<Vec<RequestNode<'a>>>,
    response_nodes: Option<Vec<ResponseNode<'a>>>,
}

impl<'a> Exchange<'a> {
    pub fn request(&self) -> &[RequestNode<'a>] {
        self.request_nodes.as_deref().unwrap_or_default()
    }

    pub fn response(&self) -> &[ResponseNode<'a>] {
        self.response_nodes.as_deref().unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub(crate) struct RequestNode<'a> {
    #[serde(rename = "type")]
    number: Option<i64>,
    #[serde(borrow)]
    text_node: Option<TextNode<'a>>,
    pub tool_result_node: Option<ToolResultNode<'a>>,
    pub ide_state_node: Option<IdeState<'a>>,
    pub history_summary_node: Option<HistorySummary<'a>>,
}

impl<'a> RequestNode<'a> {
    pub fn text(&self) -> Option<&Text<'a>> {
        self.text_node.as_ref()?.content.as_ref()
    }

    pub fn kind(&self) -> Option<RequestKind> {
        self.number.map(RequestKind::from)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestKind {
    Text,
    ToolResult,
    IdeState,
    HistorySummary,
    /// Something that the user sent with a prompt, or in place of one.
    Attachment(&'static str),
    Notice(&'static str),
    Unknown(i64),
}

impl From<i64> for RequestKind {
    fn from(number: i64) -> Self {
        match number {
            0 => Self::Text,
            1 => Self::ToolResult,
            2 => Self::Attachment("image"),
            3 => Self::Attachment("image_id"),
            4 => Self::IdeState,
            5 => Self::Notice("edit_events"),
            6 => Self::Notice("checkpoint_ref"),
            7 => Self::Notice("change_personality"),
            8 => Self::Attachment("file"),
            9 => Self::Attachment("file_id"),
            10 => Self::HistorySummary,
            _ => Self::Unknown(number),
        }
    }
}

#[derive(Deserialize)]
struct TextNode<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct ToolResultNode<'a> {
    #[serde(borrow)]
    pub tool_use_id: Str<'a>,
    pub content: Option<Text<'a>>,
    pub is_error: Option<bool>,
    pub start_time_ms: Option<Timestamp>,
    pub duration_ms: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct IdeState<'a> {
    #[serde(borrow)]
    workspace_folders: Option<Vec<Folder<'a>>>,
    current_terminal: Option<Terminal<'a>>,
}

impl<'a> IdeState<'a> {
    /// Every folder that it names, the primary one first.
    pub fn paths(&self) -> impl Iterator<Item = &Str<'a>> {
        let folders = self.workspace_folders.iter().flatten();
        let roots = folders.flat_map(|folder| [&folder.folder_root, &folder.repository_root]);
        let cwd = self.current_terminal.iter().map(|terminal| &terminal.current_working_directory);
        roots.chain(cwd).flatten().filter(|path| !path.is_empty())
    }

    /// The repository of the primary folder.
    pub fn repository(&self) -> Option<&Str<'a>> {
        let primary = self.workspace_folders.as_ref()?.first()?;
        primary.repository_root.as_ref().filter(|root| !root.is_empty())
    }
}

#[derive(Deserialize)]
struct Folder<'a> {
    #[serde(borrow)]
    folder_root: Option<Str<'a>>,
    repository_root: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Terminal<'a> {
    #[serde(borrow)]
    current_working_directory: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct HistorySummary<'a> {
    #[serde(borrow)]
    pub summary_text: Option<Text<'a>>,
    pub summarization_request_id: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct ResponseNode<'a> {
    #[serde(rename = "type")]
    number: Option<i64>,
    pub timestamp_ms: Option<Timestamp>,
    #[serde(borrow)]
    pub content: Option<Text<'a>>,
    pub thinking: Option<ThinkingNode<'a>>,
    pub tool_use: Option<ToolUse<'a>>,
    pub token_usage: Option<Spanned<'a, TokenUsage>>,
}

impl ResponseNode<'_> {
    pub fn kind(&self) -> Option<ResponseKind> {
        self.number.map(ResponseKind::from)
    }
}

/// The numbers are those of [`RequestKind`] again, with other meanings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResponseKind {
    Text,
    ToolUse,
    Thinking,
    /// Left unread.
    Billing,
    TokenUsage,
    /// Marks the end of the text or the start of a tool call, which another node holds.
    StreamMarker,
    Notice(&'static str),
    Unknown(i64),
}

impl From<i64> for ResponseKind {
    fn from(number: i64) -> Self {
        match number {
            0 => Self::Text,
            1 => Self::Notice("suggested_questions"),
            2 | 7 => Self::StreamMarker,
            3 => Self::Notice("workspace_file_chunks"),
            4 => Self::Notice("relevant_sources"),
            5 => Self::ToolUse,
            6 => Self::Notice("agent_memory"),
            8 => Self::Thinking,
            9 => Self::Billing,
            10 => Self::TokenUsage,
            _ => Self::Unknown(number),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct ThinkingNode<'a> {
    #[serde(borrow)]
    pub summary: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct ToolUse<'a> {
    #[serde(borrow)]
    pub tool_use_id: Str<'a>,
    pub tool_name: Str<'a>,
    /// A string that holds JSON.
    pub input_json: Option<Text<'a>>,
    pub is_partial: Option<bool>,
}

#[derive(Deserialize)]
pub(crate) struct TokenUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub max_context_tokens: Option<u64>,
    pub system_prompt_tokens: Option<u64>,
    pub tool_definitions_tokens: Option<u64>,
    pub chat_history_tokens: Option<u64>,
    pub current_message_tokens: Option<u64>,
    pub tool_result_tokens: Option<u64>,
}
