//! A session as a trajectory, in the format that Harbor's evaluation tools exchange.

mod format;
mod steps;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;

pub use self::format::Trajectory;
use self::format::{
    Agent, AgentExtra, FinalExtra, FinalMetrics, Reference, Source, Step, TrajectoryExtra,
};
use self::steps::{AgentSteps, Spending};
use crate::index::{AgentIndex, SessionIndex};
use crate::scan::{Observer, Row, SessionTable};

/// Subagents below this depth are embedded in the main agent's trajectory.
const MOST_NESTING: usize = 32;
const NOTES: &str = "Written by harnesslens. final_metrics includes the embedded subagents. Costs \
                     are estimates at list prices. Text is present only where it was asked for.";

/// Gathers the steps of every agent that it is shown. Copies are left out.
#[derive(Default)]
pub struct Trajectories(HashMap<SessionIndex, BTreeMap<AgentIndex, AgentSteps>>);

impl Observer for Trajectories {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if !row.replayed {
            let agents = self.0.entry(row.agent.session).or_default();
            agents.entry(row.agent_index).or_default().add(row);
        }
        Ok(())
    }

    fn wants_prices(&self) -> bool {
        true
    }
}

impl Trajectories {
    pub fn take(
        &mut self,
        session: SessionIndex,
        harness: &str,
        table: &SessionTable,
    ) -> Trajectory {
        let mut agents = self.0.remove(&session).unwrap_or_default();
        let main = agents.keys().copied().find(|&agent| table[agent].id.is_none());
        let main = main.and_then(|main| agents.remove(&main)).unwrap_or_default();
        agents.retain(|_, agent| !agent.steps.is_empty());
        let mut family = Family { session, harness, table, subagents: agents };
        let (mut trajectory, _) = family.trajectory(None, main, 0);
        trajectory.notes = Some(NOTES);
        trajectory.extra = Some(TrajectoryExtra { partial: table[session].partial });
        trajectory
    }
}

/// The agents of one session.
struct Family<'a> {
    session: SessionIndex,
    harness: &'a str,
    table: &'a SessionTable,
    /// Those that are not embedded yet.
    subagents: BTreeMap<AgentIndex, AgentSteps>,
}

impl Family<'_> {
    /// The trajectory of `subagent` or else of the main agent, and all that it has spent.
    fn trajectory(
        &mut self,
        subagent: Option<AgentIndex>,
        AgentSteps { mut steps, mut spending, .. }: AgentSteps,
        depth: usize,
    ) -> (Trajectory, Spending) {
        let table = self.table;
        let agent = subagent.map(|agent| &table[agent]);
        let id = agent.and_then(|agent| agent.id.as_ref());
        let mut embedded = Vec::new();
        let mut children = self.link_children(id, &mut steps, depth);
        // The main agent also takes those whose parents are not known.
        loop {
            let next = children.pop_first();
            let next = if next.is_none() && depth == 0 { self.subagents.pop_first() } else { next };
            let Some((child, its_steps)) = next else { break };
            let (trajectory, spent) = self.trajectory(Some(child), its_steps, depth + 1);
            embedded.push(trajectory);
            spending.add(spent);
        }
        arrange(&mut steps);

        let session = &table[self.session];
        let trajectory = Trajectory {
            schema_version: format::VERSION,
            session_id: Arc::clone(&session.id),
            trajectory_id: Arc::clone(id.unwrap_or(&session.id)),
            agent: Agent {
                name: self.harness.into(),
                version: session.harness_version.clone().unwrap_or_else(|| "unknown".into()),
                model_name: default_model(&steps),
                extra: AgentExtra {
                    converter: "harnesslens",
                    agent_type: agent.and_then(|agent| agent.agent_type.clone()),
                    cwds: session.workspaces.clone(),
                    git_branches: session.branch.iter().cloned().collect(),
                },
            },
            notes: None,
            extra: None,
            final_metrics: final_metrics(spending, steps.len()),
            steps,
            subagent_trajectories: embedded,
        };
        (trajectory, spending)
    }

    /// Takes the subagents that the agent `id` has started, and refers to each from its result.
    fn link_children(
        &mut self,
        id: Option<&Arc<str>>,
        steps: &mut [Step],
        depth: usize,
    ) -> BTreeMap<AgentIndex, AgentSteps> {
        let mut children = BTreeMap::new();
        if depth == MOST_NESTING {
            return children;
        }
        let observations = steps.iter_mut().filter_map(|step| step.observation.as_mut());
        let mut results: Vec<_> = observations.flat_map(|it| &mut it.results).collect();
        let mut by_child = HashMap::default();
        let mut by_call = HashMap::default();
        for (at, result) in results.iter().enumerate().rev() {
            by_child.extend(result.child_agent_id.clone().map(|child| (child, at)));
            by_call.extend(result.source_call_id.clone().map(|call| (call, at)));
        }
        for index in Vec::from_iter(self.subagents.keys().copied()) {
            let child = &self.table[index];
            let Some(child_id) = &child.id else { continue };
            let by_its_call = child.parent_call_id.as_deref().and_then(|call| by_call.get(call));
            let result = by_child.get(&**child_id).or(by_its_call);
            let is_child = match &child.parent_agent_id {
                Some(parent) => Some(parent) == id,
                None => result.is_some(),
            };
            if !is_child {
                continue;
            }
            if let Some(&at) = result {
                let reference = Reference { trajectory_id: Arc::clone(child_id) };
                results[at].subagent_trajectory_ref.push(reference);
            }
            children.extend(self.subagents.remove_entry(&index));
        }
        children
    }
}

/// Puts the steps in order of time, and numbers them. The format needs at least one.
fn arrange(steps: &mut Vec<Step>) {
    if steps.is_empty() {
        steps.push(Step::new(Source::System, None, String::new()));
    }
    // A step without a time keeps its place after the step before it.
    let mut last_time = None;
    let mut timed = Vec::new();
    for step in steps.drain(..) {
        last_time = step.timestamp.or(last_time);
        timed.push((last_time, step));
    }
    timed.sort_by_key(|(time, _)| *time);
    for (step_id, (_, mut step)) in (1..).zip(timed) {
        // No call is recorded for it, and a reader must not count one.
        if step.source == Source::Agent && step.llm_call_count.is_none() && step.metrics.is_none() {
            step.extra.basis = Some("none".into());
        }
        steps.push(Step { step_id, ..step });
    }
}

/// A step that names no model is taken to have this one, so there is none unless all name theirs.
fn default_model(steps: &[Step]) -> Option<String> {
    let mut calls = steps.iter().filter(|it| it.metrics.is_some() || it.llm_call_count.is_some());
    let first = calls.next()?.model_name.clone();
    first.filter(|_| calls.all(|call| call.model_name.is_some()))
}

fn final_metrics(spending: Spending, total_steps: usize) -> FinalMetrics {
    let Spending { usage, estimated, is_priced, lacks_price, recorded } = spending;
    FinalMetrics {
        total_prompt_tokens: usage.prompt(),
        total_completion_tokens: usage.output,
        total_cached_tokens: usage.cache_read,
        total_cost_usd: (is_priced && !lacks_price).then(|| estimated.dollars()),
        total_steps,
        extra: FinalExtra {
            total_cache_creation_input_tokens: usage.cache_creation,
            recorded_usd: (!recorded.is_zero()).then(|| recorded.dollars()),
        },
    }
}
