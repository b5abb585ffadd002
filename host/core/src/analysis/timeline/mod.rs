//! What happened in a session, step by step, and how its context moved.

mod files;
mod jumps;
mod landmarks;
mod nesting;
mod step;
mod turns;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::event::Body;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::files::{FileUse, edited_files, repeated_reads};
pub use self::jumps::{Arrival, Jump, largest_jumps};
pub use self::landmarks::Landmark;
pub use self::nesting::{StepIndex, origins};
pub use self::step::{Response, Step, StepKind, Tool, status_name};
pub use self::turns::Turn;
use super::Time;
use crate::index::{AgentIndex, SessionIndex};
use crate::scan::{Observer, Row, SessionTable};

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

    /// The calls that make up the context curve, each with its index in the steps.
    fn conversation(&self) -> impl Iterator<Item = (usize, &Response)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.kind {
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                Some((index, response))
            }
            _ => None,
        })
    }
}

/// Gathers the steps of every agent that it is shown.
#[derive(Default)]
pub struct Timelines {
    steps: HashMap<SessionIndex, BTreeMap<AgentIndex, Vec<Step>>>,
    /// The step of each tool call that has no result yet.
    open: HashMap<Key, usize>,
}

impl Observer for Timelines {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if row.replayed {
            return Ok(());
        }
        let steps =
            self.steps.entry(row.agent.session).or_default().entry(row.agent_index).or_default();
        let timestamp = row.event.time.map(Time);
        if let Body::ToolResult(result) = &row.event.body {
            let index = row.call.and_then(|call| self.open.remove(&call.id)).unwrap_or_else(|| {
                let kind = StepKind::Tool(Box::new(Tool::new(row, Some(&result.call_id))));
                steps.push(Step { timestamp, kind, size: None, text: None });
                steps.len() - 1
            });
            if let Some(StepKind::Tool(tool)) = steps.get_mut(index).map(|step| &mut step.kind) {
                tool.answer(row, result);
            }
        } else if let Some(kind) = StepKind::from_row(row) {
            if matches!(row.event.body, Body::ToolCall(_)) {
                self.open.insert(row.id, steps.len());
            }
            steps.push(Step {
                timestamp,
                kind,
                size: row.event.size,
                text: row.content.text.clone(),
            });
        }
        Ok(())
    }
}

impl Timelines {
    /// Takes the timelines of one session: the main agent's, then its subagents' as they began.
    pub fn take(&mut self, session: SessionIndex, table: &SessionTable) -> Vec<Timeline> {
        let agents = self.steps.remove(&session).unwrap_or_default();
        let mut timelines = Vec::new();
        for (agent, steps) in agents {
            if steps.is_empty() {
                continue;
            }
            timelines.push(Timeline {
                agent_id: table[agent].id.clone(),
                agent_type: table[agent].agent_type.clone(),
                parent_agent_id: table[agent].parent_agent_id.clone(),
                parent_call_id: table[agent].parent_call_id.clone(),
                steps: in_order(steps),
            });
        }
        timelines
            .sort_by_key(|timeline| (timeline.agent_id.is_some(), timeline.steps[0].timestamp));
        link_subagents(&mut timelines);
        timelines
    }
}

/// Some formats record a subagent's origin on the child, and others on the parent's tool result.
fn link_subagents(timelines: &mut [Timeline]) {
    let mut by_child = HashMap::default();
    let mut by_call = HashMap::default();
    for timeline in &*timelines {
        for tool in timeline.tools() {
            let Some(call_id) = tool.call_id.as_deref() else { continue };
            let origin = (timeline.agent_id.clone(), Arc::<str>::from(call_id));
            if let Some(child) = &tool.child_agent_id {
                by_child.entry(child.clone()).or_insert(origin.clone());
            }
            by_call.entry(call_id.to_owned()).or_insert(origin);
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

/// Sorts by time. A step without one keeps its place after the step before it.
fn in_order(steps: Vec<Step>) -> Vec<Step> {
    let mut latest = None;
    let mut timed = Vec::with_capacity(steps.len());
    for step in steps {
        latest = step.timestamp.or(latest);
        timed.push((latest, step));
    }
    timed.sort_by_key(|(time, _)| *time);
    let mut steps: Vec<_> = timed.into_iter().map(|(_, step)| step).collect();

    let mut compacted = false;
    for index in 0..steps.len() {
        match &mut steps[index].kind {
            StepKind::Compaction { .. } => compacted = true,
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                response.after_compaction = std::mem::take(&mut compacted);
                move_before_its_parts(&mut steps[..=index]);
            }
            _ => {}
        }
    }
    steps
}

/// Moves the last of `steps`, a response, before its own text and tool calls, which an adapter may
/// emit first. Parts that follow another response of the same time belong to that one, and stay.
fn move_before_its_parts(steps: &mut [Step]) {
    let Some((response, before)) = steps.split_last() else { return };
    let mut first_part = before.len();
    for step in before.iter().rev() {
        if step.timestamp != response.timestamp {
            break;
        }
        if matches!(step.kind, StepKind::ModelResponse(_)) {
            return;
        }
        if !step.kind.is_part_of_response() {
            break;
        }
        first_part -= 1;
    }
    steps[first_part..].rotate_right(1);
}
