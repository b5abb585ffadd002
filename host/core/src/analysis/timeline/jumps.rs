//! Where a context grew most, and what came just before.

use std::cmp::Reverse;
use std::sync::Arc;

use harnesslens_adapter_api::event::Origin;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Step, StepKind, Timeline, Tool};
use crate::analysis::Time;
use crate::analysis::figures::sum;

/// A call whose prompt was larger than the one before.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Jump {
    pub agent_id: Option<Arc<str>>,
    /// The call's index in its agent's steps.
    pub step: usize,
    pub timestamp: Option<Time>,
    pub context_tokens: u64,
    pub context_delta: i64,
    /// All that arrived since the call before, largest first. That is a sequence, and no proof of
    /// cause.
    pub preceded_by: Vec<Arrival>,
    /// Those of them that are results of tools.
    pub preceding_results: Vec<Arrival>,
}

/// An ordinary answer with a short result adds less.
const LEAST_LARGE_JUMP: i64 = 2000;

/// Only to put tokens and bytes in one order. It makes no figure.
const BYTES_PER_TOKEN: u64 = 4;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Arrival {
    pub kind: ArrivalKind,
    pub tool_name: Option<Arc<str>>,
    pub file_path: Option<Arc<str>>,
    /// In bytes.
    pub size: Option<u64>,
    /// For the model's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArrivalKind {
    ToolResult,
    /// From a person or another agent.
    Prompt,
    /// That of the call before.
    ModelOutput,
    /// All the text that the harness added.
    HarnessText,
}

/// The `count` largest jumps of any agent, largest first.
pub fn largest_jumps(timelines: &[Timeline], count: usize) -> Vec<Jump> {
    let mut rises = Vec::new();
    for timeline in timelines {
        for (step, response) in timeline.conversation() {
            if let Some(context_tokens) = response.context_tokens
                && let Some(context_delta) = response.context_delta
                && context_delta > 0
            {
                rises.push((context_delta, context_tokens, timeline, step));
            }
        }
    }
    rises.sort_by_key(|&(context_delta, ..)| Reverse(context_delta));
    let mut jumps = Vec::new();
    for (context_delta, context_tokens, timeline, step) in rises.into_iter().take(count) {
        let timestamp = timeline.steps[step].timestamp;
        let preceding_results = new_results(&timeline.steps[..step], timestamp);
        let mut preceded_by = new_text(&timeline.steps[..step]);
        preceded_by.extend_from_slice(&preceding_results);
        preceded_by.sort_by_key(|arrival| Reverse(arrival.bytes_or_so()));
        jumps.push(Jump {
            agent_id: timeline.agent_id.clone(),
            step,
            timestamp,
            context_tokens,
            context_delta,
            preceded_by,
            preceding_results,
        });
    }
    jumps
}

/// The output of the last call in `earlier`, and the messages since.
fn new_text(earlier: &[Step]) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    let mut harness_text = None;
    for step in earlier.iter().rev() {
        match &step.kind {
            StepKind::UserMessage { origin: Origin::Human | Origin::Agent }
            | StepKind::System { queued_prompt: true, .. } => {
                arrivals.push(Arrival::new(ArrivalKind::Prompt, step.size));
            }
            StepKind::UserMessage { .. } | StepKind::System { .. } => {
                harness_text = sum([harness_text, step.size]);
            }
            StepKind::ModelResponse(call) if call.purpose.is_none() => {
                if call.usage.output != Some(0) {
                    let tokens = call.usage.output;
                    arrivals
                        .push(Arrival { tokens, ..Arrival::new(ArrivalKind::ModelOutput, None) });
                }
                break;
            }
            _ => {}
        }
    }
    if harness_text > Some(0) {
        arrivals.push(Arrival::new(ArrivalKind::HarnessText, harness_text));
    }
    arrivals
}

/// The results in `earlier` that were there at `now`, and at no call in between. Largest first.
fn new_results(earlier: &[Step], now: Option<Time>) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    let mut latest_call = None;
    for step in earlier.iter().rev() {
        match &step.kind {
            StepKind::Tool(tool) if tool.answered && !tool.nested => {
                let was_there = latest_call.is_some() && has_arrived(tool, latest_call);
                if has_arrived(tool, now) && !was_there {
                    arrivals.push(Arrival::result_of(tool));
                }
            }
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                // Every earlier result counts as there for a call without a time.
                if step.timestamp.is_none() {
                    break;
                }
                latest_call = latest_call.max(step.timestamp);
            }
            _ => {}
        }
    }
    arrivals.reverse();
    arrivals.sort_by_key(|arrival| Reverse(arrival.size));
    arrivals
}

/// Whether the result of `tool` was there at `now`. That of a background command can come several
/// calls later.
fn has_arrived(tool: &Tool, now: Option<Time>) -> bool {
    tool.result_timestamp.zip(now).is_none_or(|(result, now)| result <= now)
}

impl Jump {
    pub fn is_large(&self) -> bool {
        self.context_delta >= LEAST_LARGE_JUMP
    }

    /// How many later calls of its agent's `timeline` sent a context at least as large, up to the
    /// next compaction.
    pub fn later_calls(&self, timeline: &Timeline) -> usize {
        let later = timeline.conversation().filter(|(step, _)| *step > self.step);
        later
            .take_while(|(_, call)| !call.after_compaction)
            .filter_map(|(_, call)| call.context_tokens)
            .take_while(|&tokens| tokens >= self.context_tokens)
            .count()
    }
}

impl Arrival {
    fn new(kind: ArrivalKind, size: Option<u64>) -> Self {
        Self { kind, tool_name: None, file_path: None, size, tokens: None }
    }

    fn result_of(tool: &Tool) -> Self {
        Self {
            tool_name: tool.tool_name.clone(),
            file_path: tool.file_path.clone(),
            ..Self::new(ArrivalKind::ToolResult, tool.result_size)
        }
    }

    fn bytes_or_so(&self) -> Option<u64> {
        self.size.or(self.tokens.map(|tokens| tokens.saturating_mul(BYTES_PER_TOKEN)))
    }
}
