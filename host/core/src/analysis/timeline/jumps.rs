//! Where a context grew most, and what came just before.

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{StepKind, Timeline, Tool};
use crate::analysis::Time;

/// A call whose prompt was larger than the one before.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Jump {
    pub agent_id: Option<Arc<str>>,
    /// The call's index in its agent's steps.
    pub step: usize,
    pub timestamp: Option<Time>,
    pub context_tokens: u64,
    pub context_delta: i64,
    /// The results that arrived since the call before, largest first. That is a sequence, and no
    /// proof of cause.
    pub preceding_results: Vec<Arrival>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Arrival {
    pub tool_name: Option<String>,
    pub file_path: Option<String>,
    pub size: Option<u64>,
}

/// The `count` largest jumps of any agent, largest first.
pub fn largest_jumps(timelines: &[Timeline], count: usize) -> Vec<Jump> {
    let mut jumps: Vec<_> = timelines.iter().flat_map(jumps).collect();
    jumps.sort_by_key(|jump| Reverse(jump.context_delta));
    jumps.truncate(count);
    jumps
}

fn jumps(timeline: &Timeline) -> Vec<Jump> {
    let mut jumps = Vec::new();
    let mut pending: Vec<&Tool> = Vec::new();
    for (index, step) in timeline.steps.iter().enumerate() {
        match &step.kind {
            StepKind::Tool(tool) if tool.answered && !tool.nested => pending.push(tool),
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                let arrived = pending.extract_if(.., |tool| has_arrived(tool, step.timestamp));
                let mut arrived: Vec<_> = arrived.map(Arrival::new).collect();
                arrived.sort_by_key(|arrival| Reverse(arrival.size));
                if let Some(context_tokens) = response.context_tokens
                    && let Some(context_delta) = response.context_delta
                    && context_delta > 0
                {
                    jumps.push(Jump {
                        agent_id: timeline.agent_id.clone(),
                        step: index,
                        timestamp: step.timestamp,
                        context_tokens,
                        context_delta,
                        preceding_results: arrived,
                    });
                }
            }
            _ => {}
        }
    }
    jumps
}

/// Whether the result of `tool` was there at `now`. That of a background command can come several
/// calls later.
fn has_arrived(tool: &Tool, now: Option<Time>) -> bool {
    tool.result_timestamp.zip(now).is_none_or(|(result, now)| result <= now)
}

impl Jump {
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
    fn new(tool: &Tool) -> Self {
        Self {
            tool_name: tool.tool_name.clone(),
            file_path: tool.file_path.clone(),
            size: tool.result_size,
        }
    }
}
