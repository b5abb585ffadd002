//! One session, as the page holds it.

use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_core::analysis::timeline::{self, Arrival, FileUse, Landmark, StepIndex, Timeline};
use harnesslens_core::analysis::{Counts, Dimension, Group, SessionSummary, Totals};
use harnesslens_core::select::Zone;
use serde::Serialize;
use serde_json::Value;

use super::steps::{Clock, Encoder};

const JUMPS: usize = 5;

/// It leaves out the transcripts' paths, the repository's address and the ids of calls.
#[derive(Serialize)]
pub struct Session {
    harness: String,
    session_id: Arc<str>,
    workspace: Option<Arc<str>>,
    branch: Option<Arc<str>>,
    harness_version: Option<Arc<str>>,
    parent_session_id: Option<Arc<str>>,
    models: Vec<Arc<str>>,
    /// A [`Clock`] reading, from which those of the steps are counted.
    started: Option<i64>,
    totals: Totals,
    tools: Vec<ToolUse>,
    jumps: Vec<Jump>,
    repeated_reads: Vec<FileUse>,
    edited_files: Vec<FileUse>,
    agents: Vec<Agent>,
    /// The names that steps refer to by index.
    names: Vec<String>,
}

#[derive(Serialize)]
struct Agent {
    agent_id: Option<Arc<str>>,
    agent_type: Option<Arc<str>>,
    origin: Option<StepIndex>,
    counts: Option<Counts>,
    landmarks: Vec<(usize, Landmark)>,
    turns: Vec<Value>,
    steps: Vec<Value>,
}

#[derive(Serialize)]
struct ToolUse {
    tool_name: String,
    tool_calls: u64,
    failed_tool_calls: u64,
    tool_time_ms: Option<u64>,
    tool_result_bytes: Option<u64>,
}

#[derive(Serialize)]
struct Jump {
    #[serde(flatten)]
    place: StepIndex,
    context_tokens: u64,
    context_delta: i64,
    later_calls: usize,
    preceding_results: Vec<Arrival>,
}

impl Session {
    pub(super) fn new(
        summary: SessionSummary,
        timelines: &[Timeline],
        splits: &mut Splits,
        zone: &Zone,
    ) -> Self {
        let key = (summary.harness.clone(), summary.session_id.to_string());
        let started = summary.started.or(summary.totals.first_event);
        let started = started.map(|time| Clock(zone).read(time));
        let mut encoder = Encoder::new(Clock(zone), started.unwrap_or(0));
        let mut counts: HashMap<_, _> = splits.agents.take(&key).collect();
        let agent = |(timeline, origin): (&Timeline, _)| Agent {
            agent_id: timeline.agent_id.clone(),
            agent_type: timeline.agent_type.clone(),
            origin,
            counts: counts.remove(timeline.agent_id.as_deref().unwrap_or("main")),
            landmarks: timeline.landmarks(),
            turns: timeline.turns().iter().map(Encoder::turn).collect(),
            steps: timeline.steps.iter().map(|step| encoder.step(step)).collect(),
        };
        Self {
            harness: summary.harness,
            session_id: summary.session_id,
            workspace: summary.workspace,
            branch: summary.branch,
            harness_version: summary.harness_version,
            parent_session_id: summary.parent_session_id,
            models: summary.models,
            started,
            totals: summary.totals,
            tools: splits.tools.take(&key).map(ToolUse::of).collect(),
            jumps: jumps(timelines),
            repeated_reads: timeline::repeated_reads(timelines),
            edited_files: timeline::edited_files(timelines),
            agents: timelines.iter().zip(timeline::origins(timelines)).map(agent).collect(),
            names: encoder.into_names(),
        }
    }
}

impl ToolUse {
    fn of((tool_name, counts): (String, Counts)) -> Self {
        let Counts { tool_calls, failed_tool_calls, tool_time_ms, tool_result_bytes, .. } = counts;
        Self { tool_name, tool_calls, failed_tool_calls, tool_time_ms, tool_result_bytes }
    }
}

fn jumps(timelines: &[Timeline]) -> Vec<Jump> {
    let placed = |jump: timeline::Jump| {
        let agent = timelines.iter().position(|timeline| timeline.agent_id == jump.agent_id)?;
        Some(Jump {
            place: StepIndex { agent, step: jump.step },
            context_tokens: jump.context_tokens,
            context_delta: jump.context_delta,
            later_calls: jump.later_calls(&timelines[agent]),
            preceding_results: jump.preceding_results,
        })
    };
    timeline::largest_jumps(timelines, JUMPS).into_iter().filter_map(placed).collect()
}

/// The groups of `stats --by`, for every session at once.
pub(super) struct Splits {
    tools: Split,
    agents: Split,
}

impl Splits {
    pub fn new(groups: impl Fn(&[Dimension]) -> Vec<Group>) -> Self {
        let split = |last| Split::of(groups(&[Dimension::Harness, Dimension::Session, last]), last);
        Self { tools: split(Dimension::Tool), agents: split(Dimension::Agent) }
    }
}

/// Labelled counts, by harness and session.
#[derive(Default)]
struct Split(HashMap<(String, String), Vec<(String, Counts)>>);

impl Split {
    fn of(groups: Vec<Group>, last: Dimension) -> Self {
        let mut split = Self::default();
        for Group { mut labels, counts } in groups {
            let labels = [Dimension::Harness, Dimension::Session, last]
                .map(|dimension| labels.remove(&dimension).flatten());
            if let [Some(harness), Some(session), Some(label)] = labels {
                split.0.entry((harness, session)).or_default().push((label, counts));
            }
        }
        split
    }

    fn take(&mut self, session: &(String, String)) -> impl Iterator<Item = (String, Counts)> {
        self.0.remove(session).into_iter().flatten()
    }
}
