//! The native format.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::usage::Tokens;

/// The id of the note that opens an imported session begins with this.
pub const IMPORT_NOTE: &str = "import-";

/// A header, a whole document, or the fields that a `$set` replaces.
#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Fields<'a> {
    #[serde(borrow)]
    pub session_id: Option<Str<'a>>,
    pub directories: Option<Vec<Str<'a>>>,
    pub messages: Option<Vec<Raw<'a>>>,
    /// Its title.
    pub summary: Option<Text<'a>>,
}

/// A line that is no message. Lines have no common tag, and are told apart by their keys.
#[derive(Deserialize, Skim)]
pub struct Change<'a> {
    #[serde(borrow, rename = "$set")]
    pub set: Option<Fields<'a>>,
    #[serde(rename = "$patch")]
    pub patch: Option<Patch>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Option<Str<'a>>,
    #[serde(rename = "sessionId")]
    pub session_id: Option<IgnoredAny>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    pub remove_ids: Option<IgnoredAny>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub timestamp: Option<Timestamp>,
    #[serde(default)]
    pub content: Content<'a>,
    pub model: Option<Str<'a>>,
    pub tokens: Option<Spanned<'a, Tokens>>,
    pub thoughts: Option<Vec<Thought<'a>>>,
    pub tool_calls: Option<Vec<Call<'a>>>,
}

impl Message<'_> {
    /// Whether a `gemini` message came from the model. The harness writes some itself.
    pub fn is_from_model(&self) -> bool {
        self.model.is_some() || self.tokens.is_some() || self.tool_calls.is_some()
    }
}

/// A string, or a list of strings and parts.
#[derive(Default, Deserialize, Skim)]
pub struct Content<'a>(#[serde(borrow)] Option<TextOr<'a, Vec<Item<'a>>>>);

type Item<'a> = TextOr<'a, Spanned<'a, Part<'a>>>;

impl<'a> Content<'a> {
    pub fn is_list(&self) -> bool {
        matches!(self.0, Some(TextOr::Other(_)))
    }

    fn items(&self) -> &[Item<'a>] {
        match &self.0 {
            Some(TextOr::Other(items)) => items,
            _ => &[],
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Spanned<'a, Part<'a>>> {
        self.items().iter().filter_map(|item| match item {
            TextOr::Text(_) => None,
            TextOr::Other(part) => Some(part),
        })
    }

    /// Every text that is not empty, thoughts aside.
    pub fn texts(&self) -> impl Iterator<Item = Text<'a>> {
        let whole = match &self.0 {
            Some(TextOr::Text(text)) => Some(text),
            _ => None,
        };
        let listed = self.items().iter().filter_map(|item| match item {
            TextOr::Text(text) => Some(text),
            TextOr::Other(part) => part.text.as_ref().filter(|_| !part.is_thought()),
        });
        whole.into_iter().chain(listed).filter(|text| !text.is_empty()).cloned()
    }

    pub fn responses(&self) -> impl Iterator<Item = &FunctionResponse<'a>> {
        self.parts().filter_map(|part| part.function_response.as_ref())
    }

    /// The names of the parts that the model's API is not known to have.
    pub fn unknown_parts(&self) -> impl Iterator<Item = Str<'a>> {
        const OTHERS: [&str; 7] = [
            "functionCall",
            "inlineData",
            "fileData",
            "executableCode",
            "codeExecutionResult",
            "thought",
            "thoughtSignature",
        ];
        self.parts()
            .filter(|part| part.text.is_none() && part.function_response.is_none())
            .map(|part| keys(part.raw))
            .filter(|keys| !keys.iter().any(|key| OTHERS.contains(&key.as_ref())))
            .filter_map(|keys| keys.into_iter().next())
    }
}

/// The keys of an object, sorted, so that the order in which they were written does not matter.
pub fn keys(object: Raw<'_>) -> Vec<Str<'_>> {
    let members: BTreeMap<Str<'_>, IgnoredAny> = object.parse().unwrap_or_default();
    members.into_keys().collect()
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
    thought: Option<Raw<'a>>,
    function_response: Option<FunctionResponse<'a>>,
}

impl Part<'_> {
    pub fn is_thought(&self) -> bool {
        self.thought.is_some_and(|flag| flag.as_str() != "false")
    }
}

#[derive(Deserialize, Skim)]
pub struct FunctionResponse<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub response: Option<Spanned<'a, Response<'a>>>,
}

#[derive(Deserialize, Skim)]
pub struct Response<'a> {
    #[serde(borrow)]
    pub output: Option<Raw<'a>>,
    pub error: Option<Raw<'a>>,
}

#[derive(Deserialize, Skim)]
pub struct Thought<'a> {
    #[serde(borrow)]
    pub subject: Option<Text<'a>>,
    pub description: Option<Text<'a>>,
}

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub struct Call<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub name: Str<'a>,
    pub args: Option<Raw<'a>>,
    pub status: Option<CallStatus>,
    pub timestamp: Option<Timestamp>,
    #[serde(default)]
    pub result: Content<'a>,
    pub agent_id: Option<Str<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Skim)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Success,
    Error,
    Cancelled,
    /// Scheduled, awaiting approval or running.
    #[serde(other)]
    Unfinished,
}
