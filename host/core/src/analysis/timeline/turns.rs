//! Divides the timelines of a session at their prompts.

use harnesslens_adapter_api::event::Origin;

use super::{Step, StepIndex, StepKind, Timeline};
use crate::analysis::figures::sum;

/// A prompt, and all that happened until the next one. A turn of the main agent includes the
/// subagents that it started, so those turns add up to the session.
#[derive(Debug, Default)]
pub struct Turn {
    /// The index of its first step.
    pub start: usize,
    /// Whether its first step is a prompt. What comes before the first prompt is a turn without.
    pub prompted: bool,
    /// From its first step to its last response or tool result.
    pub duration_ms: Option<u64>,
    pub model_calls: usize,
    pub tool_calls: usize,
    pub failed_tool_calls: usize,
    pub compactions: usize,
    pub tokens: Option<u64>,
    /// The part of `tokens` that subagents used.
    pub subagent_tokens: Option<u64>,
    /// The part of `tokens` that the harness reported as a total, which may cover earlier turns.
    pub reported_tokens: Option<u64>,
}

/// The turns of each timeline, given where each was started. Every step is in one of its agent's.
pub fn turns(timelines: &[Timeline], origins: &[Option<StepIndex>]) -> Vec<Vec<Turn>> {
    let main = timelines.iter().position(|timeline| timeline.agent_id.is_none());
    let mut first_starts = vec![usize::MAX; timelines.len()];
    for (agent, origin) in origins.iter().enumerate() {
        let unlinked = main.filter(|&main| main != agent).map(|agent| StepIndex { agent, step: 0 });
        if let Some(StepIndex { agent, step }) = origin.or(unlinked) {
            first_starts[agent] = first_starts[agent].min(step);
        }
    }
    let mut turns = Vec::new();
    for (timeline, first_start) in timelines.iter().zip(first_starts) {
        turns.push(own_turns(&timeline.steps, first_start));
    }
    if let Some(main) = main {
        let mut whole = std::mem::take(&mut turns[main]);
        for (own, step) in turns.iter().zip(starting_steps(timelines, origins, main)) {
            let index = whole.partition_point(|turn| turn.start <= step) - 1;
            own.iter().for_each(|turn| whole[index].include(turn));
        }
        turns[main] = whole;
    }
    turns
}

/// Once a person has prompted an agent, or it has started a subagent at step `first_start`, another
/// agent's message is taken for a reply, and starts no turn.
fn own_turns(steps: &[Step], first_start: usize) -> Vec<Turn> {
    let mut prompts = Vec::new();
    let mut replies_from = first_start.max(1);
    for (index, step) in steps.iter().enumerate() {
        match step.kind {
            StepKind::UserMessage { origin: Origin::Human } => {
                prompts.push(index);
                replies_from = index;
            }
            StepKind::UserMessage { origin: Origin::Agent } if index < replies_from => {
                prompts.push(index);
            }
            _ => {}
        }
    }
    let mut turns = Vec::new();
    let mut end = steps.len();
    for start in prompts.into_iter().rev() {
        turns.push(Turn { prompted: true, ..Turn::new(start, &steps[start..end]) });
        end = start;
    }
    if end > 0 {
        turns.push(Turn::new(0, &steps[..end]));
    }
    turns.reverse();
    turns
}

/// For each agent, the step of the main agent that it goes back to. Where that is not recorded, it
/// is the last step before the agent's first.
fn starting_steps(
    timelines: &[Timeline],
    origins: &[Option<StepIndex>],
    main: usize,
) -> Vec<usize> {
    let mut found: Vec<Option<usize>> = vec![None; timelines.len()];
    for start in 0..timelines.len() {
        let mut path = Vec::new();
        let mut agent = start;
        let step = loop {
            path.push(agent);
            match (found[agent], origins[agent]) {
                (Some(step), _) => break step,
                (None, Some(origin)) if origin.agent == main => break origin.step,
                (None, Some(origin)) => agent = origin.agent,
                (None, None) => {
                    let began = timelines[agent].steps.first().and_then(|step| step.sort_time);
                    let steps = &timelines[main].steps;
                    break steps.partition_point(|step| step.sort_time <= began).saturating_sub(1);
                }
            }
        };
        path.into_iter().for_each(|agent| found[agent] = Some(step));
    }
    found.into_iter().flatten().collect()
}

impl Turn {
    fn new(start: usize, steps: &[Step]) -> Self {
        let mut turn = Self { start, ..Self::default() };
        let mut ended = None;
        for step in steps {
            match &step.kind {
                StepKind::ModelResponse(response) => {
                    turn.model_calls += 1;
                    turn.tokens = sum([turn.tokens, response.usage.total()]);
                    ended = ended.max(step.timestamp);
                }
                StepKind::UsageReport { usage, .. } => {
                    turn.tokens = sum([turn.tokens, usage.total()]);
                    turn.reported_tokens = sum([turn.reported_tokens, usage.total()]);
                }
                StepKind::AssistantMessage => ended = ended.max(step.timestamp),
                StepKind::Tool(tool) if !tool.nested => {
                    turn.tool_calls += usize::from(tool.tool_name.is_some());
                    turn.failed_tool_calls += usize::from(tool.failed());
                    ended = ended.max(tool.result_timestamp);
                }
                StepKind::Compaction(_) => turn.compactions += 1,
                _ => {}
            }
        }
        let began = steps.first().and_then(|step| step.timestamp);
        turn.duration_ms = ended.zip(began).and_then(|(ended, began)| ended.0.since(began.0));
        turn
    }

    fn include(&mut self, subagent: &Turn) {
        self.model_calls += subagent.model_calls;
        self.tool_calls += subagent.tool_calls;
        self.failed_tool_calls += subagent.failed_tool_calls;
        self.compactions += subagent.compactions;
        self.tokens = sum([self.tokens, subagent.tokens]);
        self.subagent_tokens = sum([self.subagent_tokens, subagent.tokens]);
    }
}
