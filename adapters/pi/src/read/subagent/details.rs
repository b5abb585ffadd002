//! The `details` of a tool's result, as the extensions that run subagents write them.

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Str, Usage};
use serde::Deserialize;

use crate::record::Tokens;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details<'a> {
    #[serde(borrow)]
    pub results: Vec<Raw<'a>>,
    pub mode: Option<Str<'a>>,
    pub run_id: Option<Str<'a>>,
    /// The id of a run that goes on in the background.
    pub async_id: Option<Str<'a>>,
    /// The background runs that a wait has seen end.
    pub completions: Option<Vec<Completion<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Completion<'a> {
    #[serde(borrow)]
    pub run_id: Option<Str<'a>>,
    pub results: Option<Vec<Outcome<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome<'a> {
    #[serde(borrow)]
    pub agent: Option<Str<'a>>,
    task: Option<Raw<'a>>,
    pub exit_code: Option<i64>,
    messages: Option<Vec<Raw<'a>>>,
    /// The sum of the messages' usage.
    pub usage: Option<Tokens<'a>>,
    pub session_file: Option<Str<'a>>,
    pub run_id: Option<Str<'a>>,
    pub index: Option<usize>,
}

impl Outcome<'_> {
    pub fn messages(&self) -> &[Raw<'_>] {
        self.messages.as_deref().unwrap_or_default()
    }

    pub fn total(&self) -> Usage {
        self.usage.as_ref().map(Usage::from).unwrap_or_default()
    }

    /// Any tool may write `details.results`. One that searches chats has messages there too.
    pub fn is_subagent(&self) -> bool {
        let has_file = self.session_file.is_some() && self.usage.is_some();
        (self.agent.is_some() && (self.task.is_some() || has_file))
            || self.messages().iter().any(is_reply)
    }
}

fn is_reply(message: &Raw<'_>) -> bool {
    let json = message.as_str();
    json::has(json, &["role"]) && (json::has(json, &["stopReason"]) || json::has(json, &["usage"]))
}
