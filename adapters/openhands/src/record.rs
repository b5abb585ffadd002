//! The native format: the state file and the events.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct State<'a> {
    #[serde(borrow)]
    pub workspace: Workspace<'a>,
    pub stats: Stats<'a>,
    pub tags: Option<Tags<'a>>,
}

#[derive(Deserialize)]
pub struct Workspace<'a> {
    #[serde(borrow)]
    pub working_dir: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Tags<'a> {
    #[serde(borrow)]
    pub title: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Stats<'a> {
    /// By what the model was used for, such as `agent`, `condenser` or `task:<id>`.
    #[serde(borrow)]
    pub usage_to_metrics: BTreeMap<Str<'a>, Metrics<'a>>,
}

/// Every call has a latency. It has tokens if the provider sent any, and a cost if that is not 0.
#[derive(Deserialize)]
pub struct Metrics<'a> {
    #[serde(borrow)]
    pub token_usages: Vec<Spanned<'a, Tokens<'a>>>,
    pub accumulated_token_usage: Option<Tokens<'a>>,
    #[serde(default)]
    pub response_latencies: Vec<Latency<'a>>,
    #[serde(default)]
    pub costs: Vec<Cost>,
}

impl Metrics<'_> {
    /// The id of each call, with the time of its cost if every call has one.
    pub fn call_times(&self) -> impl Iterator<Item = (&str, Option<Timestamp>)> {
        let has_every_cost = self.costs.len() == self.response_latencies.len();
        self.response_latencies.iter().enumerate().map(move |(index, call)| {
            let cost = self.costs.get(index).filter(|_| has_every_cost);
            (&*call.response_id, cost.and_then(|cost| cost.time()))
        })
    }
}

#[derive(Deserialize)]
pub struct Tokens<'a> {
    #[serde(borrow)]
    pub response_id: Str<'a>,
    pub model: Option<Str<'a>>,
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub context_window: Option<u64>,
    pub per_turn_token: Option<u64>,
}

#[derive(Deserialize)]
pub struct Latency<'a> {
    #[serde(borrow)]
    pub response_id: Str<'a>,
    pub model: Option<Str<'a>>,
    /// In seconds.
    pub latency: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Cost {
    pub cost: f64,
    pub timestamp: f64,
}

impl Cost {
    pub fn time(self) -> Option<Timestamp> {
        Timestamp::from_millis((self.timestamp * 1000.0) as i64)
    }
}

/// What every kind of event may have.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub kind: Str<'a>,
    pub timestamp: Option<Str<'a>>,
    pub llm_response_id: Option<Str<'a>>,
}

/// A part of a message. An image has no text.
#[derive(Deserialize)]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}

pub fn text_of<'a>(parts: impl IntoIterator<Item = Part<'a>>) -> Option<Text<'a>> {
    Text::join(parts.into_iter().filter_map(|part| part.text).filter(|text| !text.is_empty()))
}

#[derive(Deserialize)]
pub struct MessageEvent<'a> {
    #[serde(borrow)]
    pub source: Str<'a>,
    pub llm_message: Message<'a>,
    pub sender: Option<Str<'a>>,
    pub activated_skills: Option<Vec<Str<'a>>>,
    pub extended_content: Option<Vec<Part<'a>>>,
}

/// A message, or the text that comes with an action.
#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow, default, alias = "thought")]
    pub content: Vec<Part<'a>>,
    pub reasoning_content: Option<Text<'a>>,
    pub responses_reasoning_item: Option<Reasoning<'a>>,
}

#[derive(Deserialize)]
pub struct Reasoning<'a> {
    #[serde(borrow)]
    pub summary: Option<Vec<Text<'a>>>,
    pub content: Option<Vec<Text<'a>>>,
}

#[derive(Deserialize)]
pub struct ActionEvent<'a> {
    #[serde(borrow)]
    pub tool_name: Str<'a>,
    pub tool_call_id: Str<'a>,
    pub tool_call: Option<Request<'a>>,
    /// Absent if the arguments were not valid.
    pub action: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct Request<'a> {
    #[serde(borrow)]
    pub arguments: Option<Text<'a>>,
}

/// An observation, a refusal, or an error in place of either.
#[derive(Deserialize)]
pub struct ResultEvent<'a> {
    #[serde(borrow)]
    pub tool_call_id: Str<'a>,
    pub tool_name: Option<Str<'a>>,
    pub observation: Option<Observation<'a>>,
    #[serde(alias = "rejection_reason")]
    pub error: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Observation<'a> {
    #[serde(borrow)]
    pub content: Option<Vec<Part<'a>>>,
    pub is_error: Option<bool>,
    pub exit_code: Option<i64>,
}

/// The text of the harness's own events.
#[derive(Deserialize)]
pub struct Notice<'a> {
    #[serde(borrow)]
    pub system_prompt: Option<Part<'a>>,
    pub dynamic_context: Option<Part<'a>>,
    pub detail: Option<Text<'a>>,
}
