//! What happened in a session, step by step, and how its context moved.

mod arrange;
mod diff;
mod files;
mod jumps;
mod landmarks;
mod nesting;
mod step;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::event::Body;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::diff::diff;
pub use self::files::{FileUse, edited_files, repeated_reads};
pub use self::jumps::{Arrival, ArrivalKind, Jump, largest_jumps};
pub use self::landmarks::Landmark;
pub use self::nesting::{StepIndex, origins};
pub use self::step::{Compaction, Fall, Response, Step, StepKind, Tool, status_name};
pub use self::turns::{Turn, turns};
use crate::index::{AgentIndex, SessionIndex};
use crate::scan::{Names, Observer, Row, SessionTable, UnrecordedCall};

/// One agent's part of a session.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Timeline {
    /// `null` for the main agent.
    pub agent_id: Option<Arc<str>>,
    pub agent_type: Option<Arc<str>>,
    /// The subagent that started it. `null` for the main agent, and where it is not recorded.
    pub parent_agent_id: Option<Arc<str>>,
    /// The tool call that started it, where that is recorded.
    pub parent_call_id: Option<Arc<str>>,
    /// In order of time. Copies of another session's events are left out.
    pub steps: Vec<Step>,
}

impl Timeline {
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Tool(tool) => Some(&**tool),
            _ => None,
        })
    }

    /// The id of the agent that started it, and of that agent's call.
    pub fn parent_call(&self) -> Option<(Option<&str>, &str)> {
        Some((self.parent_agent_id.as_deref(), self.parent_call_id.as_deref()?))
    }

    /// The calls that make up the context curve, each with its index in the steps.
    pub fn conversation(&self) -> impl Iterator<Item = (usize, &Response)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.kind {
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                Some((index, &**response))
            }
            _ => None,
        })
    }
}

/// The timelines of one session.
pub struct SessionTimelines {
    /// The main agent's, then its subagents' as they began.
    pub timelines: Vec<Timeline>,
    /// The steps that were read after the limit was reached.
    pub steps_left_out: u64,
}

/// Gathers the steps of every agent that it is shown.
pub struct Timelines {
    /// For each session.
    max_steps: usize,
    sessions: HashMap<SessionIndex, SessionSteps>,
    /// The step of each tool call that has no result yet. `None` if that step was left out.
    open: HashMap<Key, Option<usize>>,
    names: Names,
}

#[derive(Default)]
struct SessionSteps {
    by_agent: BTreeMap<AgentIndex, Vec<Step>>,
    kept: usize,
    left_out: u64,
}

impl SessionSteps {
    /// Adds a step, and returns its index among its agent's, unless the session is full.
    fn push(&mut self, agent: AgentIndex, mut step: Step, max_steps: usize) -> Option<usize> {
        if self.kept == max_steps {
            self.left_out += 1;
            return None;
        }
        self.kept += 1;
        let steps = self.by_agent.entry(agent).or_default();
        step.sort_time = step.timestamp.or(steps.last().and_then(|last| last.sort_time));
        steps.push(step);
        Some(steps.len() - 1)
    }

    fn tool_mut(&mut self, agent: AgentIndex, index: usize) -> Option<&mut Tool> {
        match &mut self.by_agent.get_mut(&agent)?.get_mut(index)?.kind {
            StepKind::Tool(tool) => Some(tool),
            _ => None,
        }
    }
}

impl Observer for Timelines {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if row.replayed {
            return Ok(());
        }
        let steps = self.sessions.entry(row.agent.session).or_default();
        if let Body::ToolResult(result) = &row.event.body {
            let index = row.call.and_then(|call| self.open.remove(&call.id)).unwrap_or_else(|| {
                let tool = Tool::new(row, Some(&result.call_id), &mut self.names);
                let step = Step::new(row.event.time, StepKind::Tool(Box::new(tool)));
                steps.push(row.agent_index, step, self.max_steps)
            });
            if let Some(tool) = index.and_then(|index| steps.tool_mut(row.agent_index, index)) {
                tool.answer(row, result);
            }
        } else if let Some(kind) = StepKind::from_row(row, &mut self.names) {
            let text = row.content.text.clone().map(Box::new);
            let step = Step { size: row.event.size, text, ..Step::new(row.event.time, kind) };
            let index = steps.push(row.agent_index, step, self.max_steps);
            if matches!(row.event.body, Body::ToolCall(_)) {
                self.open.insert(row.id, index);
            }
        }
        Ok(())
    }

    fn unrecorded(&mut self, call: &UnrecordedCall<'_>) {
        let kind = StepKind::UnrecordedCall { not_recorded: Arc::clone(call.what) };
        let steps = self.sessions.entry(call.session).or_default();
        steps.push(call.agent, Step::new(call.time, kind), self.max_steps);
    }

    fn wants_prices(&self) -> bool {
        true
    }
}

impl Timelines {
    /// Keeps the first `max_steps` steps that are read of each session, and counts the rest.
    pub fn new(max_steps: usize) -> Self {
        Self {
            max_steps,
            sessions: HashMap::default(),
            open: HashMap::default(),
            names: Names::default(),
        }
    }

    pub fn take(&mut self, session: SessionIndex, table: &SessionTable) -> SessionTimelines {
        let gathered = self.sessions.remove(&session).unwrap_or_default();
        let mut timelines = Vec::new();
        for (agent, steps) in gathered.by_agent {
            timelines.push(Timeline {
                agent_id: table[agent].id.clone(),
                agent_type: table[agent].agent_type.clone(),
                parent_agent_id: table[agent].parent_agent_id.clone(),
                parent_call_id: table[agent].parent_call_id.clone(),
                steps: arrange::arrange(steps),
            });
        }
        timelines
            .sort_by_key(|timeline| (timeline.agent_id.is_some(), timeline.steps[0].timestamp));
        link_subagents(&mut timelines);
        SessionTimelines { timelines, steps_left_out: gathered.left_out }
    }
}

/// Some formats record a subagent's origin on the child, and others on the parent's tool result.
fn link_subagents(timelines: &mut [Timeline]) {
    let named_calls: HashSet<_> =
        timelines.iter().filter_map(|timeline| timeline.parent_call_id.clone()).collect();
    let mut by_child = HashMap::default();
    let mut by_call = HashMap::default();
    for timeline in &*timelines {
        for tool in timeline.tools() {
            let Some(call_id) = tool.call_id.as_deref() else { continue };
            let origin = || (timeline.agent_id.clone(), Arc::<str>::from(call_id));
            if let Some(child) = &tool.child_agent_id {
                by_child.entry(Arc::clone(child)).or_insert_with(origin);
            }
            if let Some(call) = named_calls.get(call_id) {
                by_call.entry(Arc::clone(call)).or_insert_with(origin);
            }
        }
    }
    for timeline in timelines {
        let named = timeline.agent_id.as_deref().and_then(|id| by_child.get(id));
        let origin = timeline.parent_call_id.as_deref().and_then(|id| by_call.get(id)).or(named);
        if let Some((agent, call)) = origin.filter(|(agent, _)| *agent != timeline.agent_id) {
            timeline.parent_agent_id = timeline.parent_agent_id.take().or(agent.clone());
            timeline.parent_call_id = Some(Arc::clone(call));
        }
    }
}
