//! Version 2's messages and their content, as borrowed types.

use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{Lifetime, Tokens};

/// The type of a row of `session_message`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    User,
    Assistant,
    Compaction,
    /// Text that the harness sends in the user's role.
    Synthetic,
    /// A command that the user ran.
    Shell,
    Skill,
    System,
    /// A change of agent or model. Version 1 writes these too.
    Switch,
    Move,
    /// The end of a run.
    Idle,
}

impl Kind {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "compaction" => Self::Compaction,
            "synthetic" => Self::Synthetic,
            "shell" => Self::Shell,
            "skill" => Self::Skill,
            "system" => Self::System,
            "agent-switched" | "model-switched" => Self::Switch,
            "location-switched" => Self::Move,
            "idle" => Self::Idle,
            _ => return None,
        })
    }
}

/// A message of any kind. Each kind has only a few of the fields.
#[derive(Deserialize)]
pub struct Message<'a> {
    pub time: Option<Lifetime>,
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
    pub metadata: Option<Raw<'a>>,
    /// Those that the user attached to a prompt.
    pub skills: Option<Vec<Skill<'a>>>,
    pub skill: Option<Str<'a>>,
    pub model: Option<Model<'a>>,
    pub content: Option<Vec<Spanned<'a, Item<'a>>>>,
    pub tokens: Option<Spanned<'a, Tokens<'a>>>,
    pub cost: Option<f64>,
    pub finish: Option<Str<'a>>,
    pub error: Option<Failure<'a>>,
    /// How far a compaction or a command has come.
    pub status: Option<Str<'a>>,
    /// What set off a compaction.
    pub reason: Option<Str<'a>>,
    pub summary: Option<Text<'a>>,
    pub command: Option<Text<'a>>,
    /// A number, or a word such as `NaN`.
    pub exit: Option<Raw<'a>>,
    pub output: Option<Output<'a>>,
    pub location: Option<Location<'a>>,
    /// What a switch or a move replaced. Its type depends on which it was.
    pub previous: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct Skill<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub text: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Model<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    #[serde(rename = "providerID")]
    pub provider: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Failure<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub message: Option<Text<'a>>,
    pub status: Option<u16>,
}

#[derive(Deserialize)]
pub struct Output<'a> {
    #[serde(borrow)]
    pub output: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Location<'a> {
    #[serde(borrow)]
    pub directory: Option<Str<'a>>,
}

/// An item of a reply's content: text, reasoning or a tool call.
#[derive(Deserialize)]
pub struct Item<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub text: Option<Text<'a>>,
    pub time: Option<Lifetime>,
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub state: Option<State<'a>>,
}

/// A tool call as far as it has come, with its result once there is one.
#[derive(Deserialize)]
pub struct State<'a> {
    #[serde(borrow)]
    pub status: Str<'a>,
    pub input: Option<Raw<'a>>,
    pub content: Option<Vec<Block<'a>>>,
    pub error: Option<Failure<'a>>,
    pub metadata: Option<Raw<'a>>,
}

/// A piece of a tool's result. A file has no text.
#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}
