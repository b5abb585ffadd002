//! The figures that every report is made of, and how events add up to them.

use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::{Timestamp, Usage};
use schemars::JsonSchema;
use serde::Serialize;

use super::cost::{Cost, CostSum};
use crate::scan::Row;
use crate::store::Lanes;

/// The largest prompt of a conversation's calls, against the window of that call, or else of
/// another call of its agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Peak {
    /// The size of the prompt.
    pub tokens: u64,
    /// The size of the context window, where that is recorded.
    pub window: Option<u64>,
}

/// What happened, in figures that add up from groups to totals.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// Top-level sessions that hold a conversation. A group has those that begin in it.
    pub sessions: u64,
    /// `null` where subagents were started and none is recorded.
    pub subagents: Option<u64>,
    /// What a person sent, prompts queued in mid-turn included.
    pub human_prompts: u64,
    /// `null` where the model replied and no call is recorded.
    pub model_calls: Option<u64>,
    /// The tools that the model asked to run.
    pub tool_calls: u64,
    /// Results that show an error, a nonzero exit, a refusal or a cancellation.
    pub failed_tool_calls: u64,
    /// Tool calls that have no result.
    pub unanswered_tool_calls: u64,
    /// Tool results that answer no recorded call.
    pub orphaned_tool_results: u64,
    /// The times that the harness shortened the context.
    pub compactions: u64,
    /// The tokens.
    pub usage: Lanes,
    /// What they cost.
    pub cost: Cost,
    /// The time from tool calls to their results, added up.
    pub tool_time_ms: Option<u64>,
    /// The size of all tool results.
    pub tool_result_bytes: Option<u64>,
}

/// How long tool calls took.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Latency {
    /// The median.
    pub median_ms: u64,
    /// The 95th percentile.
    pub p95_ms: u64,
    /// The longest.
    pub max_ms: u64,
}

/// A running sum of events.
#[derive(Debug, Clone, Default)]
pub struct Figures {
    events: u64,
    pub sessions: u32,
    pub subagents: u32,
    /// Tool calls that name a type of subagent.
    subagents_started: u32,
    human_prompts: u32,
    pub model_calls: u64,
    pub tool_calls: u64,
    failed: u32,
    pub unanswered: u32,
    orphaned: u32,
    compactions: u32,
    pub usage: Usage,
    pub cost: CostSum,
    result_bytes: Option<u64>,
    durations_ms: Vec<u32>,
    pub peak: Option<Peak>,
    /// The times of the first and the last event.
    pub span: Option<(Timestamp, Timestamp)>,
}

impl Figures {
    /// Adds an event that is no copy.
    pub fn add(&mut self, row: &Row<'_>) {
        self.events += 1;
        self.widen(row.event.time.map(|time| (time, time)));
        match &row.event.body {
            Body::ModelResponse(response) => {
                self.model_calls += 1;
                self.cost.add(row);
                self.usage = self.usage.plus(response.usage);
                if response.purpose.is_none()
                    && let Some(tokens @ 1..) = response.usage.prompt()
                {
                    self.raise_peak(Peak { tokens, window: response.context_window });
                }
            }
            Body::UsageReport(report) => {
                self.usage = self.usage.plus(report.usage);
                self.cost.add(row);
            }
            Body::ToolCall(call) => {
                self.tool_calls += 1;
                self.subagents_started += u32::from(call.subagent_type.is_some());
            }
            Body::ToolResult(result) => {
                self.failed += u32::from(result.status == Status::Failed);
                self.orphaned += u32::from(row.call.is_none());
                self.result_bytes = sum([self.result_bytes, row.event.size]);
                if let Some(ms) = row.tool_duration_ms() {
                    self.durations_ms.push(ms.try_into().unwrap_or(u32::MAX));
                }
            }
            Body::Compaction(_) => self.compactions += 1,
            body => self.human_prompts += u32::from(body.is_human_prompt()),
        }
    }

    /// Rows that are added together are one agent's, so a call without a window takes another's.
    fn raise_peak(&mut self, call: Peak) {
        let known = self.peak.unwrap_or(call);
        let (larger, smaller) = (known.max(call), known.min(call));
        self.peak = Some(Peak { window: larger.window.or(smaller.window), ..larger });
    }

    pub fn merge(&mut self, other: &Figures) {
        self.events += other.events;
        self.sessions += other.sessions;
        self.subagents += other.subagents;
        self.subagents_started += other.subagents_started;
        self.human_prompts += other.human_prompts;
        self.model_calls += other.model_calls;
        self.tool_calls += other.tool_calls;
        self.failed += other.failed;
        self.unanswered += other.unanswered;
        self.orphaned += other.orphaned;
        self.compactions += other.compactions;
        self.usage = self.usage.plus(other.usage);
        self.cost.merge(&other.cost);
        self.result_bytes = sum([self.result_bytes, other.result_bytes]);
        self.durations_ms.extend(&other.durations_ms);
        self.peak = self.peak.max(other.peak);
        self.widen(other.span);
    }

    pub fn is_empty(&self) -> bool {
        self.events == 0 && self.sessions == 0
    }

    fn widen(&mut self, by: Option<(Timestamp, Timestamp)>) {
        let Some((first, last)) = by else { return };
        self.span = match self.span {
            Some((own_first, own_last)) => Some((own_first.min(first), own_last.max(last))),
            None => by,
        };
    }

    /// From the first event to the last.
    pub fn wall_time_ms(&self) -> Option<u64> {
        self.span.and_then(|(first, last)| last.since(first))
    }

    /// The figures of a part of the selection, in which a count of zero is reported as zero.
    pub fn counts(&self) -> Counts {
        Counts {
            sessions: self.sessions.into(),
            subagents: Some(self.subagents.into()),
            human_prompts: self.human_prompts.into(),
            model_calls: Some(self.model_calls),
            tool_calls: self.tool_calls,
            failed_tool_calls: self.failed.into(),
            unanswered_tool_calls: self.unanswered.into(),
            orphaned_tool_results: self.orphaned.into(),
            compactions: self.compactions.into(),
            usage: self.usage.into(),
            cost: self.cost.to_cost(),
            tool_time_ms: sum(self.durations_ms.iter().map(|&ms| Some(ms.into()))),
            tool_result_bytes: self.result_bytes,
        }
    }

    /// The figures of whole sessions. If they are `partial`, a zero that other events contradict
    /// is reported as not recorded.
    pub fn observed_counts(&self, partial: bool) -> Counts {
        let mut counts = self.counts();
        if partial && self.subagents == 0 && self.subagents_started > 0 {
            counts.subagents = None;
        }
        if partial && self.model_calls == 0 && self.sessions > 0 {
            counts.model_calls = None;
        }
        counts
    }

    pub fn latency(&mut self) -> Option<Latency> {
        Some(Latency {
            median_ms: self.percentile(50)?,
            p95_ms: self.percentile(95)?,
            max_ms: self.percentile(100)?,
        })
    }

    /// A percentile of the tool calls' durations, by nearest rank.
    fn percentile(&mut self, percent: usize) -> Option<u64> {
        let rank = (self.durations_ms.len() * percent).div_ceil(100).checked_sub(1)?;
        let (_, duration, _) = self.durations_ms.select_nth_unstable(rank);
        Some(u64::from(*duration))
    }
}

/// The sum of what was observed, if anything was.
pub fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
