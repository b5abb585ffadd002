//! Which step started each subagent.

use foldhash::HashMap;
use serde::Serialize;

use super::{StepKind, Timeline};

/// A step of a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct StepIndex {
    /// An index into the session's timelines.
    pub agent: usize,
    /// An index into that timeline's steps.
    pub step: usize,
}

/// For each timeline, the tool call that started it, where that is recorded. A link that
/// would close a cycle is left out.
pub fn origins(timelines: &[Timeline]) -> Vec<Option<StepIndex>> {
    let mut calls = HashMap::default();
    for (agent, timeline) in timelines.iter().enumerate() {
        for (step, kind) in timeline.steps.iter().map(|step| &step.kind).enumerate() {
            if let StepKind::Tool(tool) = kind
                && let Some(call) = tool.call_id.as_deref()
            {
                calls
                    .entry((timeline.agent_id.as_deref(), call))
                    .or_insert(StepIndex { agent, step });
            }
        }
    }
    let mut origins: Vec<Option<StepIndex>> = vec![None; timelines.len()];
    for (agent, timeline) in timelines.iter().enumerate() {
        let call = timeline.parent_call_id.as_deref();
        let origin = call.and_then(|call| calls.get(&(timeline.parent_agent_id.as_deref(), call)));
        let is_own_ancestor = std::iter::successors(origin.copied(), |place| origins[place.agent])
            .any(|ancestor| ancestor.agent == agent);
        origins[agent] = origin.copied().filter(|_| !is_own_ancestor);
    }
    origins
}
