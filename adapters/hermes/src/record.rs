//! The rows of the database, as JSON records.

use std::borrow::Cow;

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Amount, Str, Text, Timestamp, Usage};
use serde::Deserialize;

pub const SESSIONS: &str = "sessions";
pub const MESSAGES: &str = "messages";
pub const USAGE: &str = "session_model_usage";

#[derive(Deserialize)]
pub struct Session<'a> {
    #[serde(borrow)]
    pub source: Option<Str<'a>>,
    pub title: Option<Text<'a>>,
    pub cwd: Option<Str<'a>>,
    pub git_branch: Option<Str<'a>>,
    pub git_repo_root: Option<Str<'a>>,
}

/// Running totals. A session's row has them for its conversation, and a row of
/// `session_model_usage` for one model and task.
#[derive(Deserialize)]
pub struct Totals<'a> {
    #[serde(borrow)]
    pub model: Option<Str<'a>>,
    pub billing_provider: Option<Str<'a>>,
    pub billing_base_url: Option<Str<'a>>,
    pub billing_mode: Option<Str<'a>>,
    /// Empty for the conversation.
    pub task: Option<Str<'a>>,
    pub api_call_count: Option<u64>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
    estimated_cost_usd: Option<f64>,
    actual_cost_usd: Option<f64>,
    #[serde(alias = "started_at")]
    pub first_seen: Option<f64>,
    pub last_seen: Option<f64>,
}

impl Totals<'_> {
    pub fn usage(&self) -> Usage {
        Usage::new()
            .input(self.input_tokens)
            .output(self.output_tokens)
            .cache_read(self.cache_read_tokens)
            .cache_creation(self.cache_write_tokens)
            // It is also 0 where the provider does not count reasoning apart.
            .reasoning(self.reasoning_tokens.filter(|&tokens| tokens > 0))
    }

    pub fn dollars(&self) -> Option<Amount> {
        let costs = [self.actual_cost_usd, self.estimated_cost_usd];
        costs.into_iter().flatten().find_map(Amount::positive)
    }

    pub fn model(&self) -> Option<&str> {
        self.model.as_deref().filter(|model| !matches!(*model, "" | "unknown"))
    }

    pub fn provider(&self) -> Option<&str> {
        self.billing_provider.as_deref().filter(|provider| !matches!(*provider, "" | "auto"))
    }

    pub fn latest(&self) -> Option<Timestamp> {
        time(self.last_seen.or(self.first_seen))
    }

    pub fn task(&self) -> &str {
        self.task.as_deref().unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Str<'a>,
    content: Option<Text<'a>>,
    pub tool_calls: Option<Vec<Call<'a>>>,
    pub tool_call_id: Option<Str<'a>>,
    pub reasoning: Option<Text<'a>>,
    pub finish_reason: Option<Str<'a>>,
    pub timestamp: Option<f64>,
    /// 1 for a line of a group chat that was not addressed to Hermes.
    pub observed: Option<u8>,
    pub compacted: Option<u8>,
}

impl Message<'_> {
    pub fn calls(&self) -> &[Call<'_>] {
        self.tool_calls.as_deref().unwrap_or_default()
    }

    /// Its text. Content with images is a list of parts, behind a marker.
    pub fn text(&self) -> Cow<'_, str> {
        let content = self.content.as_ref().map(Text::decode).unwrap_or_default();
        let Some(parts) = content.strip_prefix("\0json:") else { return content };
        let parts: Vec<Raw<'_>> = json::parse(parts).unwrap_or_default();
        let texts = parts.iter().filter_map(|part| part.get_str(&["text"]));
        // A compaction puts this in place of an image, and the copy must still equal its original.
        let texts: Vec<_> = texts.filter(|text| !text.starts_with("[Attached image")).collect();
        texts.join("\n").into()
    }
}

#[derive(Deserialize)]
pub struct Call<'a> {
    #[serde(borrow)]
    pub id: Str<'a>,
    pub function: Function<'a>,
}

#[derive(Deserialize)]
pub struct Function<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    /// JSON, in a string.
    pub arguments: Option<Raw<'a>>,
}

pub fn time(seconds: Option<f64>) -> Option<Timestamp> {
    Timestamp::from_millis((seconds? * 1000.0) as i64)
}
