//! Divides a timeline at its prompts.

use harnesslens_adapter_api::event::Origin;

use super::{Step, StepKind, Timeline};
use crate::analysis::figures::sum;

/// A prompt, and all that happened until the next one.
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
    /// Those of its model calls. Usage that is known only as a total is in no turn.
    pub tokens: Option<u64>,
}

impl Timeline {
    /// Every step is in exactly one.
    pub fn turns(&self) -> Vec<Turn> {
        let mut turns = Vec::new();
        let mut start = 0;
        for steps in self.steps.chunk_by(|_, step| !is_prompt(step)) {
            turns.push(Turn::new(start, steps));
            start += steps.len();
        }
        turns
    }
}

fn is_prompt(step: &Step) -> bool {
    matches!(step.kind, StepKind::UserMessage { origin: Origin::Human | Origin::Agent })
}

impl Turn {
    fn new(start: usize, steps: &[Step]) -> Self {
        let prompted = steps.first().is_some_and(is_prompt);
        let mut turn = Self { start, prompted, ..Self::default() };
        let mut ended = None;
        for step in steps {
            match &step.kind {
                StepKind::ModelResponse(response) => {
                    turn.model_calls += 1;
                    turn.tokens = sum([turn.tokens, response.usage.total()]);
                    ended = ended.max(step.timestamp);
                }
                StepKind::AssistantMessage => ended = ended.max(step.timestamp),
                StepKind::Tool(tool) if !tool.nested => {
                    turn.tool_calls += usize::from(tool.tool_name.is_some());
                    turn.failed_tool_calls += usize::from(tool.failed());
                    ended = ended.max(tool.result_timestamp);
                }
                StepKind::Compaction { .. } => turn.compactions += 1,
                _ => {}
            }
        }
        let began = steps.first().and_then(|step| step.timestamp);
        turn.duration_ms = ended.zip(began).and_then(|(ended, began)| ended.0.since(began.0));
        turn
    }
}
