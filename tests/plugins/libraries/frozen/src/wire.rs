//! The requests and messages of version 1.0. No field is optional here, so that each is sent.

#![allow(dead_code, reason = "a request's fields are decoded to prove that they arrive")]

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A name, an id, content, or a variant without a payload.
pub type Str = &'static str;

/// A path or a key.
#[derive(Clone)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.into()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Discover { home: Bytes, named: bool, threads: usize },
    Identify { file: Bytes },
    Read { source: Source, wants: Wants },
    Baseline(()),
    Assets(Survey),
    Checkup(Survey),
}

#[derive(Deserialize)]
pub struct Survey {
    pub home: Bytes,
    pub workspace: Bytes,
    pub user_home: Option<Bytes>,
}

#[derive(Deserialize)]
pub struct Wants {
    pub user_text: bool,
    pub command_text: bool,
    pub content: bool,
    pub details: bool,
    pub delivered: bool,
    pub text_limit: Option<usize>,
    pub figures_only: bool,
    pub native: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub path: Bytes,
    pub part: String,
    pub session_id: String,
    pub started: i64,
    pub bytes: u64,
    pub copied_from_home: Bytes,
    pub lineage: Vec<Bytes>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Message {
    Root(Bytes),
    Source(Source),
    File(Bytes),
    Scope { session_id: Str, agent_id: Option<Str> },
    Event((Place, Event)),
    Native { place: Place, family: Str, json: Str },
    Problem { code: Str, place: Place, subject: Str, successor: Str, cause: Str },
    Tally {
        file: u32, fate: Str, records: u64, emitted: u64, errors: u64, reason: Option<Str>,
        skipped: Vec<(Str, u64)>,
    },
    Progress(u64),
    Baseline(Str),
    Asset {
        kind: Str, name: Str, scope: Str, path: Bytes, line: u64, bytes: u64, plugin: Str,
        enabled: bool, shadowed_by: Bytes, aliases: Vec<Str>,
    },
    Flaw { fault: Str, path: Bytes, line: u64, subject: Str },
    Trace { kind: Str, complete: bool, built_in: Vec<Str> },
}

#[derive(Serialize)]
pub struct Place {
    pub file: u32,
    pub line: u64,
    pub pointer: Str,
}

#[derive(Serialize)]
pub struct Event {
    pub key: Bytes,
    pub body: Body,
    pub time: i64,
    pub text: Str,
    pub size: u64,
    pub details: Str,
    pub replayed: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Body {
    SessionMeta {
        harness_version: Str, repository: Str, branch: Str, parent_session_id: Str,
        parent_agent_id: Str, parent_call_id: Str, agent_type: Str, workspaces: Vec<Str>,
    },
    UserMessage { origin: Str },
    AssistantMessage { response_id: Str },
    Thinking { response_id: Str },
    ModelResponse {
        usage: Usage, response_id: Str, model: Str, context_window: u64, stop_reason: Str,
        speed: Str, service_tier: Str, duration_ms: u64, purpose: Option<Str>,
    },
    UsageReport { usage: Usage, basis: Str, model: Str },
    ToolCall {
        call_id: Str, name: Str, kind: Str, response_id: Str, file_path: Str, skill: Str,
        mcp_server: Str, subagent_type: Str, command: Str, other_paths: Vec<Str>,
    },
    ToolResult {
        call_id: Str, status: Str, exit_code: i64, status_code: u16, duration_ms: u64,
        child_agent_id: Str,
    },
    Compaction { trigger: Str, tokens_before: u64, tokens_after: u64 },
    System {
        subtype: Str, origin: Str, skill: Str, tool_kind: Str, call_id: Str, file_path: Str,
        status: Str, exit_code: i64, command: Str,
    },
    Unknown { native_type: Str },
}

#[derive(Serialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_creation: u64,
    pub reasoning: u64,
    pub cache_creation_1h: u64,
}
