//! The totals and splits of `stats`, and the rows of `sessions`.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::event::ToolKind;
use schemars::JsonSchema;
use serde::Serialize;

use super::figures::{Figures, Latency, sum};
use super::{Aggregator, Cost, Counts, Lanes, Peak, Time};
use crate::index::SessionIndex;
use crate::scan::{Outcome, Reader, SessionTable};

/// The figures of whole sessions.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Totals {
    /// The figures that add up.
    #[serde(flatten)]
    pub counts: Counts,
    /// Whether the figures are known to lack a part.
    pub partial: bool,
    /// The largest prompt.
    pub peak_context: Option<Peak>,
    /// How long tool calls took.
    pub tool_latency: Option<Latency>,
    /// The time of the first event that is counted.
    pub first_event: Option<Time>,
    /// The time of the last.
    pub last_event: Option<Time>,
    /// The time from each session's first event to its last, added up.
    pub wall_time_ms: Option<u64>,
}

impl Totals {
    fn new(mut figures: Figures, partial: bool) -> Self {
        Self {
            counts: figures.observed_counts(partial),
            partial,
            peak_context: figures.peak,
            tool_latency: figures.latency(),
            first_event: figures.span.map(|(first, _)| Time(first)),
            last_event: figures.span.map(|(_, last)| Time(last)),
            wall_time_ms: figures.wall_time_ms(),
        }
    }
}

/// The calls of one tool, or of one kind of tool.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ToolUse {
    /// Absent in the split by kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<Arc<str>>,
    #[schemars(with = "String")]
    pub tool_kind: ToolKind,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
    pub unanswered_tool_calls: u64,
    pub tool_time_ms: Option<u64>,
    pub tool_result_bytes: Option<u64>,
    pub tool_latency: Option<Latency>,
}

/// The calls to one model.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ModelUse {
    /// `null` for the calls that name none.
    pub model: Option<Arc<str>>,
    pub model_calls: u64,
    pub usage: Lanes,
    pub cost: Cost,
    pub peak_context: Option<Peak>,
}

/// The work of one subagent, or of the main agents together.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentUse {
    /// `null` for the main agents.
    pub session_id: Option<Arc<str>>,
    /// `null` for the main agents.
    pub agent_id: Option<Arc<str>>,
    pub agent_type: Option<Arc<str>>,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
    pub usage: Lanes,
    pub cost: Cost,
    pub peak_context: Option<Peak>,
}

/// The totals of a selection, and its splits, each with the largest first.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Stats {
    pub totals: Totals,
    pub models: Vec<ModelUse>,
    pub tools: Vec<ToolUse>,
    pub tool_kinds: Vec<ToolUse>,
    pub agents: Vec<AgentUse>,
}

/// One top-level session, with its subagents.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionSummary {
    #[doc(hidden)]
    #[serde(skip)]
    pub index: SessionIndex,
    /// The id of its adapter.
    pub harness: String,
    /// Its id in the harness.
    pub session_id: Arc<str>,
    /// Its recorded title, or else the start of its first prompt. Present only if a content flag
    /// asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// When it began.
    pub started: Option<Time>,
    /// The first of `workspaces`.
    pub workspace: Option<Arc<str>>,
    /// The folders that it ran in, as recorded.
    pub workspaces: Vec<Arc<str>>,
    /// Its repository's folder or URL, without credentials.
    pub repository: Option<Arc<str>>,
    /// The last branch of its main agent.
    pub branch: Option<Arc<str>>,
    /// The last release that wrote to it.
    pub harness_version: Option<Arc<str>>,
    /// The session that it was forked from, where that is recorded.
    pub parent_session_id: Option<Arc<str>>,
    /// The models that it called.
    pub models: Vec<Arc<str>>,
    /// Whether the time window leaves out some of its events. Present only if so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_by_window: bool,
    /// Its figures.
    #[serde(flatten)]
    pub totals: Totals,
    /// Its files, subagents included.
    pub paths: Vec<String>,
}

impl Aggregator<'_> {
    pub fn totals(&self, outcome: &Outcome) -> Totals {
        let mut all = Figures::default();
        let mut wall_time_ms = None;
        for (_, session) in self.by_session(&outcome.table) {
            wall_time_ms = sum([wall_time_ms, session.wall_time_ms()]);
            all.merge(&session);
        }
        Totals { wall_time_ms, ..Totals::new(all, outcome.report.partial) }
    }

    pub fn stats(&self, outcome: &Outcome) -> Stats {
        let table = &outcome.table;
        let tools =
            self.sum_by(table, |cell| cell.tool.as_ref().map(|(name, kind)| (Some(name), *kind)));
        let tool_kinds =
            self.sum_by(table, |cell| cell.tool.as_ref().map(|(_, kind)| (None, *kind)));
        Stats {
            totals: self.totals(outcome),
            models: self.models(table),
            tools: tool_uses(tools),
            tool_kinds: tool_uses(tool_kinds),
            agents: self.agents(table),
        }
    }

    /// The selected sessions that hold a conversation, newest first.
    pub fn sessions(&self, reader: &Reader<'_>, outcome: &Outcome) -> Vec<SessionSummary> {
        let table = &outcome.table;
        let mut figures: HashMap<_, _> = self.by_session(table).into_iter().collect();
        let mut models: HashMap<_, Vec<_>> = HashMap::default();
        let by_model =
            self.sum_by(table, |cell| Some((table[cell.agent].session, cell.model.as_ref()?)));
        for ((session, model), _) in by_model {
            models.entry(session).or_default().push(Arc::clone(model));
        }
        let mut files = outcome.files_by_session();
        let mut summaries = Vec::new();
        for index in table.newest_first() {
            let session = &table[index];
            let paths = files.remove(&index).unwrap_or_default();
            summaries.push(SessionSummary {
                index,
                harness: reader.harnesses[session.harness].id().to_owned(),
                session_id: Arc::clone(&session.id),
                title: session.title.as_ref().map(|title| title.text.value().clone()),
                started: session.started.map(Time),
                workspace: session.workspaces.first().cloned(),
                workspaces: session.workspaces.clone(),
                repository: session.repository.clone(),
                branch: session.branch.clone(),
                harness_version: session.harness_version.clone(),
                parent_session_id: session.parent_session_id.clone(),
                models: models.remove(&index).unwrap_or_default(),
                cut_by_window: session.cut_by_window,
                totals: Totals::new(figures.remove(&index).unwrap_or_default(), session.partial),
                paths: paths.into_iter().map(|path| reader.plan.shown(path)).collect(),
            });
        }
        summaries
    }

    fn by_session(&self, table: &SessionTable) -> Vec<(SessionIndex, Figures)> {
        self.sum_by(table, |cell| Some(table[cell.agent].session))
    }

    fn models(&self, table: &SessionTable) -> Vec<ModelUse> {
        let mut models = self.sum_by(table, |cell| Some(&cell.model));
        models.retain(|(_, figures)| figures.model_calls > 0 || figures.usage.total().is_some());
        models.sort_by_key(|(model, figures)| {
            (model.is_none(), Reverse(figures.usage.total()), *model)
        });
        let mut uses = Vec::new();
        for (model, figures) in models {
            uses.push(ModelUse {
                model: model.clone(),
                model_calls: figures.model_calls,
                usage: figures.usage.into(),
                cost: figures.cost.to_cost(),
                peak_context: figures.peak,
            });
        }
        uses
    }

    fn agents(&self, table: &SessionTable) -> Vec<AgentUse> {
        let mut agents =
            self.sum_by(table, |cell| Some(table[cell.agent].id.as_ref().map(|_| cell.agent)));
        agents.sort_by_key(|(subagent, figures)| {
            (subagent.is_some(), Reverse(figures.usage.total()))
        });
        let mut uses = Vec::new();
        for (subagent, figures) in agents {
            uses.push(AgentUse {
                session_id: subagent.map(|agent| Arc::clone(&table.session_of(agent).id)),
                agent_id: subagent.and_then(|agent| table[agent].id.clone()),
                agent_type: subagent.and_then(|agent| table[agent].agent_type.clone()),
                model_calls: figures.model_calls,
                tool_calls: figures.tool_calls,
                failed_tool_calls: figures.counts().failed_tool_calls,
                usage: figures.usage.into(),
                cost: figures.cost.to_cost(),
                peak_context: figures.peak,
            });
        }
        uses
    }
}

/// A tool's name, which the split by kind leaves out, and its kind.
type ToolKey<'c> = (Option<&'c Arc<str>>, ToolKind);

fn tool_uses(mut tools: Vec<(ToolKey<'_>, Figures)>) -> Vec<ToolUse> {
    tools.sort_by_key(|(tool, figures)| (Reverse(figures.tool_calls), *tool));
    let mut uses = Vec::new();
    for ((name, tool_kind), mut figures) in tools {
        let counts = figures.counts();
        uses.push(ToolUse {
            tool_name: name.cloned(),
            tool_kind,
            tool_calls: counts.tool_calls,
            failed_tool_calls: counts.failed_tool_calls,
            unanswered_tool_calls: counts.unanswered_tool_calls,
            tool_time_ms: counts.tool_time_ms,
            tool_result_bytes: counts.tool_result_bytes,
            tool_latency: figures.latency(),
        });
    }
    uses
}
