//! The Agent Trajectory Interchange Format, as far as it is written. It admits no other keys, so
//! all that it has no field for goes into an `extra`.

use std::sync::Arc;

use harnesslens_adapter_api::Usage;
use harnesslens_adapter_api::event::{Origin, Purpose, ToolKind};
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::analysis::Time;

/// The first version that embeds subagents, and the last that `harbor-atif2otel` 0.1 takes.
pub const VERSION: &str = "ATIF-v1.7";

/// One agent's part of a session, with those of the subagents that it started.
#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Trajectory {
    pub(super) schema_version: &'static str,
    pub(super) session_id: Arc<str>,
    pub(super) trajectory_id: Arc<str>,
    pub(super) agent: Agent,
    pub(super) notes: Option<&'static str>,
    pub(super) extra: Option<TrajectoryExtra>,
    pub(super) final_metrics: FinalMetrics,
    pub(super) steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) subagent_trajectories: Vec<Trajectory>,
}

#[derive(Debug, Serialize)]
pub struct TrajectoryExtra {
    pub partial: bool,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Agent {
    pub name: String,
    pub version: Arc<str>,
    pub model_name: Option<String>,
    pub extra: AgentExtra,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct AgentExtra {
    pub converter: &'static str,
    pub agent_type: Option<Arc<str>>,
    pub cwds: Vec<Arc<str>>,
    pub git_branches: Vec<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    System,
    User,
    Agent,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Step {
    pub step_id: usize,
    pub timestamp: Option<Time>,
    pub source: Source,
    pub model_name: Option<String>,
    pub message: String,
    pub reasoning_content: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    pub observation: Option<Observation>,
    pub metrics: Option<Metrics>,
    pub llm_call_count: Option<u64>,
    pub extra: StepExtra,
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
pub struct StepExtra {
    /// Of its model call, or else of its first event.
    pub event_id: String,
    pub origin: Option<Origin>,
    pub subtype: Option<String>,
    pub context_management: Option<ContextManagement>,
    /// Set for tokens that no single call accounts for.
    pub basis: Option<String>,
    pub purpose: Option<Purpose>,
    pub billed_model: Option<String>,
    pub provider: Option<String>,
    pub speed: Option<String>,
    pub service_tier: Option<String>,
    /// Whether any of its text was cut.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

#[derive(Debug, Serialize)]
pub struct ContextManagement {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub boundary: &'static str,
}

#[derive(Debug, Serialize)]
pub struct ToolCall {
    pub tool_call_id: String,
    pub function_name: String,
    pub arguments: Map<String, Value>,
    pub extra: ToolCallExtra,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ToolCallExtra {
    pub tool_kind: ToolKind,
    pub file_path: Option<String>,
    pub skill: Option<String>,
    pub mcp_server: Option<String>,
    pub subagent_type: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Observation {
    pub results: Vec<ToolResult>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ToolResult {
    pub source_call_id: Option<String>,
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subagent_trajectory_ref: Vec<Reference>,
    pub extra: ToolResultExtra,
    #[serde(skip)]
    pub child_agent_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct ToolResultExtra {
    pub is_error: Option<bool>,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
    /// Set if its call is not in the trajectory.
    pub call_id: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Reference {
    pub trajectory_id: Arc<str>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Metrics {
    /// All three prompt lanes.
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    cost_usd: Option<f64>,
    extra: MetricsExtra,
}

/// With the names that Harbor's own converters use.
#[skip_serializing_none]
#[derive(Debug, Serialize)]
struct MetricsExtra {
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    reasoning_output_tokens: Option<u64>,
    recorded_usd: Option<f64>,
}

#[derive(Debug, Serialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: u64,
}

impl Metrics {
    pub fn new(usage: Usage, cost_usd: Option<f64>, recorded_usd: Option<f64>) -> Self {
        let for_an_hour = usage.cache_creation_1h;
        Self {
            prompt_tokens: usage.prompt(),
            completion_tokens: usage.output,
            cached_tokens: usage.cache_read,
            cost_usd,
            extra: MetricsExtra {
                cache_creation_input_tokens: usage.cache_creation,
                cache_creation: for_an_hour
                    .map(|it| CacheCreation { ephemeral_1h_input_tokens: it }),
                reasoning_output_tokens: usage.reasoning,
                recorded_usd,
            },
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct FinalMetrics {
    pub total_prompt_tokens: Option<u64>,
    pub total_completion_tokens: Option<u64>,
    pub total_cached_tokens: Option<u64>,
    pub total_cost_usd: Option<f64>,
    pub total_steps: usize,
    pub extra: FinalExtra,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct FinalExtra {
    pub total_cache_creation_input_tokens: Option<u64>,
    pub recorded_usd: Option<f64>,
}
