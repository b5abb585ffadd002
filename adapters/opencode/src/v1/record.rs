//! Version 1's messages and parts, as borrowed types.

use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

use crate::key::Mark;
use crate::record::{Lifetime, Tokens};

#[derive(Default, Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Str<'a>,
    pub time: Option<Lifetime>,
    #[serde(rename = "modelID")]
    pub model: Option<Str<'a>>,
    #[serde(rename = "providerID")]
    pub provider: Option<Str<'a>>,
    pub path: Option<Folders<'a>>,
    pub tokens: Option<Spanned<'a, Tokens<'a>>>,
    pub cost: Option<f64>,
    pub finish: Option<Str<'a>>,
    pub error: Option<Failure<'a>>,
    /// `true` on a compaction's reply. On a user's message it is an object of file diffs.
    summary: Option<Raw<'a>>,
}

impl Message<'_> {
    pub fn blank(role: &'static str) -> Self {
        Self { role: role.into(), ..Self::default() }
    }

    pub fn completed(&self) -> Option<Timestamp> {
        self.time?.completed
    }

    pub fn is_summary(&self) -> bool {
        self.summary.is_some_and(|summary| summary.as_str() == "true")
    }
}

#[derive(Deserialize)]
pub struct Folders<'a> {
    #[serde(borrow)]
    pub cwd: Option<Str<'a>>,
    pub root: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Failure<'a> {
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
}

/// A part of any type. Each type has only a few of the fields.
#[derive(Deserialize)]
pub struct Part<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub time: Option<Span>,
    pub text: Option<Text<'a>>,
    /// The harness wrote this text.
    pub synthetic: Option<bool>,
    /// This text was shown to the user and kept from the model.
    pub ignored: Option<bool>,
    /// What a `subtask` is to do.
    pub prompt: Option<Text<'a>>,
    pub tool: Option<Str<'a>>,
    #[serde(rename = "callID")]
    pub call_id: Option<Str<'a>>,
    pub state: Option<State<'a>>,
    /// Whether the harness began a `compaction` by itself.
    pub auto: Option<bool>,
    /// The usage of a `step-finish`, and why it ended.
    pub tokens: Option<Spanned<'a, Tokens<'a>>>,
    pub cost: Option<f64>,
    pub reason: Option<Str<'a>>,
    /// On a `step-finish` of Kilo's, the model that a router chose.
    pub model: Option<Raw<'a>>,
    pub metadata: Option<Raw<'a>>,
}

impl Part<'_> {
    pub fn start(&self) -> Option<Timestamp> {
        self.time.or(self.state.as_ref().and_then(|state| state.time))?.start
    }

    /// A tool's start is left out, because it is only set once the tool runs.
    pub fn mark(&self) -> Mark<'_> {
        self.call_id.as_deref().map_or(Mark::Start(self.start()), Mark::Call)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub struct Span {
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
}

/// A tool call as far as it has come, with its result once there is one.
#[derive(Deserialize)]
pub struct State<'a> {
    #[serde(borrow)]
    pub status: Str<'a>,
    pub input: Option<Raw<'a>>,
    pub output: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
    pub metadata: Option<Raw<'a>>,
    pub time: Option<Span>,
}
