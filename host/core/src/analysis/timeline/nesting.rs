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
    let mut calls: HashMap<_, Option<StepIndex>> =
        timelines.iter().filter_map(Timeline::parent_call).map(|call| (call, None)).collect();
    for (agent, timeline) in timelines.iter().enumerate() {
        for (step, kind) in timeline.steps.iter().map(|step| &step.kind).enumerate() {
            if let StepKind::Tool(tool) = kind
                && let Some(call) = tool.call_id.as_deref()
                && let Some(first) = calls.get_mut(&(timeline.agent_id.as_deref(), call))
            {
                first.get_or_insert(StepIndex { agent, step });
            }
        }
    }
    let mut origins: Vec<_> =
        timelines.iter().map(|timeline| calls[&timeline.parent_call()?]).collect();
    cut_cycles(&mut origins);
    origins
}

/// Takes away the origin of the last agent in each cycle.
pub(super) fn cut_cycles(origins: &mut [Option<StepIndex>]) {
    let mut is_visited = vec![false; origins.len()];
    for start in 0..origins.len() {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(agent) = next.filter(|&agent| !is_visited[agent]) {
            is_visited[agent] = true;
            path.push(agent);
            next = origins[agent].map(|origin| origin.agent);
        }
        let cycle = path.into_iter().skip_while(|&agent| Some(agent) != next);
        if let Some(last) = cycle.max() {
            origins[last] = None;
        }
    }
}
