//! The format, as far as it is used. What an `extra` holds is up to the converter, so it is
//! looked into without warnings.

use harnesslens_adapter_api::json::{Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Trajectory<'a> {
    #[serde(borrow)]
    pub schema_version: Option<Str<'a>>,
    pub trajectory_id: Option<Str<'a>>,
    pub agent: Option<Agent<'a>>,
    pub steps: Vec<Raw<'a>>,
    pub final_metrics: Option<FinalMetrics<'a>>,
    pub continued_trajectory_ref: Option<Str<'a>>,
    pub subagent_trajectories: Option<Vec<Raw<'a>>>,
    pub extra: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Agent<'a> {
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    pub model_name: Option<Str<'a>>,
    pub extra: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
pub(crate) struct AgentExtra<'a> {
    #[serde(borrow)]
    pub cwd: Option<Str<'a>>,
    pub cwds: Option<Vec<Str<'a>>>,
    pub git_branches: Option<Vec<Str<'a>>>,
    pub agent_type: Option<Str<'a>>,
    pub converter: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Step<'a> {
    #[serde(borrow)]
    pub source: Str<'a>,
    pub timestamp: Option<Str<'a>>,
    pub model_name: Option<Str<'a>>,
    pub message: Option<Content<'a>>,
    pub reasoning_content: Option<Text<'a>>,
    pub tool_calls: Option<Vec<Call<'a>>>,
    pub observation: Option<Observation<'a>>,
    pub metrics: Option<Spanned<'a, Metrics<'a>>>,
    pub is_copied_context: Option<bool>,
    pub llm_call_count: Option<u64>,
    pub extra: Option<Raw<'a>>,
}

impl<'a> Step<'a> {
    pub(crate) fn results(&self) -> &[Outcome<'a>] {
        self.observation.as_ref().map_or(&[], |observation| &observation.results)
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = (&Outcome<'a>, &Reference<'a>)> {
        self.results().iter().flat_map(|result| {
            result.subagent_trajectory_ref.iter().flatten().map(move |it| (result, it))
        })
    }

    /// The format allows a time with no zone, which is taken to be UTC.
    pub(crate) fn time(&self) -> Option<Timestamp> {
        let text = self.timestamp.as_deref()?;
        Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text}Z")))
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct StepExtra<'a> {
    /// Harbor's converter for Claude Code puts subagents' steps among the main agent's.
    pub is_sidechain: Option<bool>,
    #[serde(borrow)]
    pub agent_id: Option<Str<'a>>,
    pub context_management: Option<Raw<'a>>,

    // Written by harnesslens.
    pub event_id: Option<Str<'a>>,
    pub origin: Option<Str<'a>>,
    pub subtype: Option<Str<'a>>,
    pub basis: Option<Str<'a>>,
    pub purpose: Option<Str<'a>>,
    pub billed_model: Option<Str<'a>>,
    pub provider: Option<Str<'a>>,
    pub speed: Option<Str<'a>>,
    pub service_tier: Option<Str<'a>>,
}

pub(crate) type Content<'a> = TextOr<'a, Vec<Part<'a>>>;

#[derive(Deserialize)]
pub(crate) struct Part<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
}

/// The text in `content`, unless it has none.
pub(crate) fn text<'a>(content: Option<&Content<'a>>) -> Option<Text<'a>> {
    let text = match content? {
        TextOr::Text(text) => text.clone(),
        TextOr::Other(parts) => Text::join(parts.iter().filter_map(|part| part.text.clone()))?,
    };
    Some(text).filter(|text| !text.is_empty())
}

#[derive(Deserialize)]
pub(crate) struct Call<'a> {
    #[serde(borrow)]
    pub tool_call_id: Str<'a>,
    pub function_name: Str<'a>,
    pub arguments: Option<Raw<'a>>,
    pub extra: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Observation<'a> {
    #[serde(borrow)]
    results: Vec<Outcome<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Outcome<'a> {
    #[serde(borrow)]
    pub source_call_id: Option<Str<'a>>,
    pub content: Option<Content<'a>>,
    pub subagent_trajectory_ref: Option<Vec<Reference<'a>>>,
    pub extra: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Reference<'a> {
    #[serde(borrow)]
    pub trajectory_id: Option<Str<'a>>,
    pub trajectory_path: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Metrics<'a> {
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    #[serde(borrow)]
    pub extra: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct FinalMetrics<'a> {
    pub total_prompt_tokens: Option<u64>,
    pub total_completion_tokens: Option<u64>,
    pub total_cached_tokens: Option<u64>,
    pub total_cost_usd: Option<f64>,
    #[serde(borrow)]
    pub extra: Option<Raw<'a>>,
}

/// What an `extra` holds, as far as it has the expected types.
pub(crate) fn extra<'a, T: Deserialize<'a> + Default>(extra: Option<Raw<'a>>) -> T {
    extra.and_then(|extra| extra.parse().ok()).unwrap_or_default()
}
