//! One session, as the page holds it.

use std::num::NonZero;
use std::sync::Arc;

use harnesslens_core::analysis::timeline::{
    self, Arrival, FileUse, SessionTimelines, StepIndex, Timeline,
};
use harnesslens_core::analysis::{Counts, SessionSummary, Totals};
use harnesslens_core::privacy::Privacy;
use harnesslens_core::select::Zone;
use serde::Serialize;

use super::agents::PageAgents;
use super::splits::{Part, SessionSplit};
use super::steps::Clock;

const JUMPS: usize = 5;

/// A session without the transcripts' paths, the repository's address and the ids of calls.
#[derive(Serialize)]
pub struct PageSession<'z> {
    harness: String,
    session_id: Arc<str>,
    title: Option<String>,
    project: Option<String>,
    workspace: Option<Arc<str>>,
    branch: Option<Arc<str>>,
    harness_version: Option<Arc<str>>,
    parent_session_id: Option<Arc<str>>,
    models: Vec<Arc<str>>,
    /// A [`Clock`] reading, from which the steps' times are counted.
    started: Option<i64>,
    /// A [`Clock`] reading of its last event.
    ended: Option<i64>,
    cut_by_window: bool,
    totals: Totals,
    parts: Vec<Part>,
    tools: Vec<PageTool>,
    jumps: Vec<PageJump>,
    repeated_reads: Vec<FileUse>,
    edited_files: Vec<FileUse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) steps_left_out: Option<NonZero<u64>>,
    #[serde(flatten)]
    agents: PageAgents<'z>,
}

#[derive(Serialize)]
struct PageTool {
    tool_name: String,
    tool_calls: u64,
    failed_tool_calls: u64,
    tool_time_ms: Option<u64>,
    tool_result_bytes: Option<u64>,
}

#[derive(Serialize)]
struct PageJump {
    #[serde(flatten)]
    index: StepIndex,
    context_tokens: u64,
    context_delta: i64,
    large: bool,
    later_calls: usize,
    preceded_by: Vec<Arrival>,
}

impl<'z> PageSession<'z> {
    pub(super) fn new(
        summary: SessionSummary,
        SessionTimelines { timelines, steps_left_out }: SessionTimelines,
        split: SessionSplit,
        zone: &'z Zone,
        privacy: Privacy,
    ) -> Self {
        let started = summary.started.or(summary.totals.first_event);
        let started = started.map(|time| Clock(zone).read(time));
        let mut tools = Vec::new();
        for (tool_name, counts) in split.by_tool {
            tools.push(PageTool::new(tool_name, &counts));
        }
        Self {
            harness: summary.harness,
            session_id: summary.session_id,
            title: summary.title,
            project: split.project,
            workspace: summary.workspace,
            branch: summary.branch,
            harness_version: summary.harness_version,
            parent_session_id: summary.parent_session_id,
            models: summary.models,
            started,
            ended: summary.totals.last_event.map(|time| Clock(zone).read(time)),
            cut_by_window: summary.cut_by_window,
            totals: summary.totals,
            parts: split.parts,
            tools,
            jumps: jumps(&timelines),
            repeated_reads: timeline::repeated_reads(&timelines),
            edited_files: timeline::edited_files(&timelines),
            steps_left_out: NonZero::new(steps_left_out),
            agents: PageAgents {
                timelines,
                counts: split.by_agent,
                clock: Clock(zone),
                started: started.unwrap_or(0),
                max_chars: privacy.max_chars(),
            },
        }
    }
}

impl PageTool {
    fn new(tool_name: String, counts: &Counts) -> Self {
        Self {
            tool_name,
            tool_calls: counts.tool_calls,
            failed_tool_calls: counts.failed_tool_calls,
            tool_time_ms: counts.tool_time_ms,
            tool_result_bytes: counts.tool_result_bytes,
        }
    }
}

fn jumps(timelines: &[Timeline]) -> Vec<PageJump> {
    let mut jumps = Vec::new();
    for jump in timeline::largest_jumps(timelines, JUMPS) {
        let agent = timelines.iter().position(|timeline| timeline.agent_id == jump.agent_id);
        let Some(agent) = agent else { continue };
        jumps.push(PageJump {
            index: StepIndex { agent, step: jump.step },
            context_tokens: jump.context_tokens,
            context_delta: jump.context_delta,
            large: jump.is_large(),
            later_calls: jump.later_calls(&timelines[agent]),
            preceded_by: jump.preceded_by,
        });
    }
    jumps
}
