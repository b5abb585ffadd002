//! The parts of a rollout that are used, as borrowed types.

mod kind;

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

pub(crate) use self::kind::{Activity, Bare, Hosted, Kind, Wrapping, native_type};

#[derive(Deserialize, Skim)]
pub(crate) struct Line<P> {
    pub timestamp: Option<Timestamp>,
    pub ordinal: Option<u64>,
    pub payload: P,
}

/// The payload of an `item_completed`.
#[derive(Deserialize, Skim)]
pub(crate) struct Completed<I> {
    pub item: I,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Meta<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub forked_from_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub runtime_workspace_roots: Option<Vec<Str<'a>>>,
    pub cli_version: Option<Str<'a>>,
    pub model_provider: Option<Str<'a>>,
    pub git: Option<Git<'a>>,
    pub base_instructions: Option<TextOr<'a, Block<'a>>>,
    pub agent_path: Option<Str<'a>>,
    pub agent_role: Option<Str<'a>>,
    pub subagent_history_start_ordinal: Option<u64>,
    /// Present in a fork that points into its parent and copies nothing.
    pub history_base: Option<IgnoredAny>,
    pub history_mode: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Git<'a> {
    #[serde(borrow)]
    pub branch: Option<Str<'a>>,
    pub repository_url: Option<Str<'a>>,
}

/// The payload of a `thread_settings_applied`.
#[derive(Deserialize, Skim)]
pub(crate) struct Applied<'a> {
    #[serde(borrow)]
    pub thread_settings: Option<Settings<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Settings<'a> {
    #[serde(borrow)]
    pub model_provider_id: Option<Str<'a>>,
    /// Absent for the standard tier.
    pub service_tier: Option<Str<'a>>,
}

/// A `turn_context` or a `task_started`.
#[derive(Deserialize, Skim)]
pub(crate) struct Turn<'a> {
    #[serde(borrow)]
    pub turn_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub model_context_window: Option<u64>,
    pub turn_attribution: Option<Attribution<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Attribution<'a> {
    /// What began the turn, such as `user` or `automation_heartbeat_scheduled`.
    #[serde(borrow)]
    pub turn_trigger: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Notice<'a> {
    #[serde(borrow)]
    pub message: Option<Text<'a>>,
    pub error: Option<TextOr<'a, Box<Notice<'a>>>>,
    pub turn_id: Option<Str<'a>>,
}

/// A piece of content. An image or an encrypted block has no text.
#[derive(Deserialize, Skim)]
pub(crate) struct Block<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}

/// A string, or a list of blocks.
#[derive(Deserialize, Skim)]
#[serde(transparent)]
pub(crate) struct Content<'a>(#[serde(borrow)] TextOr<'a, Vec<Block<'a>>>);

impl<'a> Content<'a> {
    pub fn parts(&self) -> impl Iterator<Item = &Text<'a>> {
        let (whole, blocks) = match &self.0 {
            TextOr::Text(text) => (Some(text), &[][..]),
            TextOr::Other(blocks) => (None, &blocks[..]),
        };
        whole.into_iter().chain(blocks.iter().filter_map(|block| block.text.as_ref()))
    }

    pub fn text(&self) -> Option<Text<'a>> {
        Text::join(self.parts().cloned())
    }
}

#[derive(Deserialize, Skim)]
pub(crate) struct Message<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub role: Str<'a>,
    pub content: Content<'a>,
    internal_chat_message_metadata_passthrough: Option<Provenance<'a>>,
}

#[derive(Deserialize, Skim)]
struct Provenance<'a> {
    #[serde(borrow)]
    content_item_kinds: Option<Vec<Str<'a>>>,
}

/// What a message of a newer release says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Prompt,
    Heartbeat,
}

impl Message<'_> {
    pub fn mark(&self) -> Option<Mark> {
        let provenance = self.internal_chat_message_metadata_passthrough.as_ref()?;
        let kinds = provenance.content_item_kinds.as_deref()?;
        if kinds.iter().any(|kind| *kind == "user.text") {
            Some(Mark::Prompt)
        } else if kinds.iter().any(|kind| *kind == "user.heartbeat") {
            Some(Mark::Heartbeat)
        } else {
            None
        }
    }
}

#[derive(Deserialize, Skim)]
pub(crate) struct Mail<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub recipient: Option<Str<'a>>,
    pub content: Option<Content<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Prompt<'a> {
    #[serde(borrow, alias = "message")]
    pub content: Option<Content<'a>>,
    /// Early releases send injected context this way too, with a kind other than `plain`.
    pub kind: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Reasoning<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub summary: Option<Content<'a>>,
    pub content: Option<Content<'a>>,
    pub encrypted_content: Option<Text<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Call<'a> {
    #[serde(borrow, rename = "type")]
    pub tag: Str<'a>,
    pub id: Option<Str<'a>>,
    pub call_id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub namespace: Option<Str<'a>>,
    pub status: Option<Str<'a>>,
    /// Free text, JSON in a string, or an object.
    #[serde(alias = "arguments", alias = "action")]
    pub input: Option<Raw<'a>>,
}

impl Call<'_> {
    /// What its output refers to it by.
    pub fn id(&self) -> Option<&str> {
        self.call_id.as_deref().or(self.id.as_deref())
    }
}

#[derive(Deserialize, Skim)]
pub(crate) struct Output<'a> {
    #[serde(borrow)]
    pub call_id: Option<Str<'a>>,
    /// Stands in for `call_id` where the app sends an output that no call asked for.
    pub name: Option<Str<'a>>,
    pub output: Option<Content<'a>>,
}

/// Telemetry about a tool: the union of what each [`Activity`] records.
#[derive(Deserialize, Skim)]
pub(crate) struct Report<'a> {
    #[serde(borrow, rename = "type")]
    pub tag: Str<'a>,
    #[serde(alias = "call_id", alias = "event_id")]
    pub id: Option<Str<'a>>,
    /// A word, or for a subagent an object.
    pub status: Option<Raw<'a>>,
    pub success: Option<bool>,
    pub exit_code: Option<i64>,
    pub command: Option<Command<'a>>,
    pub parsed_cmd: Option<Vec<ParsedCommand<'a>>>,
    pub changes: Option<BTreeMap<Str<'a>, Change<'a>>>,
    pub path: Option<Str<'a>>,
    #[serde(rename = "aggregated_output", alias = "query")]
    pub text: Option<Text<'a>>,
    /// The server of an MCP call. Legacy telemetry has it in `invocation`.
    pub server: Option<Str<'a>>,
    pub invocation: Option<Invocation<'a>>,
    /// An MCP tool's answer.
    pub result: Option<Raw<'a>>,
    /// What became of a subagent.
    pub kind: Option<Str<'a>>,
    #[serde(alias = "new_thread_id")]
    pub agent_thread_id: Option<Str<'a>>,
    /// The tool that a `CollabAgentToolCall` is about, and the subagents that it concerned.
    pub tool: Option<Str<'a>>,
    pub receiver_thread_ids: Option<Vec<Str<'a>>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Invocation<'a> {
    #[serde(borrow)]
    pub server: Option<Str<'a>>,
}

/// A command line, or a program with its arguments.
#[derive(Deserialize, Skim)]
#[serde(transparent)]
pub(crate) struct Command<'a>(#[serde(borrow)] TextOr<'a, Vec<Text<'a>>>);

impl<'a> Command<'a> {
    /// The command line, without the `bash -lc` around it.
    pub fn line(&self) -> Text<'a> {
        match &self.0 {
            TextOr::Text(line) => line.clone(),
            TextOr::Other(words) => match &words[..] {
                [_shell, flag, line] if is_script_flag(flag) => line.clone(),
                _ => words.iter().map(Text::decode).collect::<Vec<_>>().join(" ").into(),
            },
        }
    }
}

fn is_script_flag(flag: &Text<'_>) -> bool {
    matches!(&*flag.head(9), "-c" | "-lc" | "-Command")
}

#[derive(Deserialize, Skim)]
pub(crate) struct ParsedCommand<'a> {
    #[serde(borrow, rename = "type")]
    pub tag: Option<Str<'a>>,
    pub path: Option<Str<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Change<'a> {
    #[serde(borrow, rename = "type")]
    pub tag: Option<Str<'a>>,
    pub move_path: Option<Str<'a>>,
    /// The diff, or all of a file that is added or deleted.
    #[serde(alias = "content")]
    pub unified_diff: Option<Text<'a>>,
}

#[derive(Deserialize, Skim, Clone, Copy)]
pub(crate) struct Tokens {
    /// Includes both cache lanes.
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct UsageRecord<'a> {
    #[serde(borrow)]
    pub response_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub usage: Option<Spanned<'a, Tokens>>,
    /// The running total, this call included.
    pub thread_token_usage: Option<Tokens>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct TokenCount<'a> {
    /// `null` before the first call.
    #[serde(borrow)]
    pub info: Option<Counters<'a>>,
    pub rate_limits: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Counters<'a> {
    #[serde(borrow)]
    pub total_token_usage: Option<Spanned<'a, Tokens>>,
    pub last_token_usage: Option<Spanned<'a, Tokens>>,
    pub model_context_window: Option<u64>,
}

#[derive(Deserialize, Skim)]
pub(crate) struct Compacted<'a> {
    /// The summary. It is empty if the server made it.
    #[serde(borrow)]
    pub message: Option<Text<'a>>,
    pub window_id: Option<Raw<'a>>,
    pub compaction_response_id: Option<Str<'a>>,
}
