//! Adds events up in cells so fine that every total, split and group is a sum of cells.
//!
//! That is why groups always add up to the totals, and why a session can still be left out after
//! it has been read.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::event::{Body, ToolKind};
use jiff::civil::Date;

use super::Dimension;
use super::figures::Figures;
use crate::index::{AgentIndex, SessionIndex};
use crate::scan::{Call, Names, Observer, Row, SessionTable};
use crate::select::Zone;

/// What the events of one cell have in common. An agent implies its session.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CellKey {
    pub agent: AgentIndex,
    pub day: Option<Date>,
    pub branch: Option<Arc<str>>,
    pub model: Option<Arc<str>>,
    pub tool: Option<(Arc<str>, ToolKind)>,
}

/// Something that is counted once, where it begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Session(SessionIndex),
    Subagent(AgentIndex),
}

/// The cell in which an actor is counted: that of its first own event, or else of its first.
#[derive(Clone, Copy)]
struct Beginning {
    cell: usize,
    active: bool,
}

pub struct Aggregator<'z> {
    /// Without one, cells are not split by day.
    zone: Option<&'z Zone>,
    /// Whether cells are split by branch, by model and by tool.
    splits: [bool; 3],
    cells: Vec<(CellKey, Figures)>,
    indexes: HashMap<CellKey, usize>,
    /// The cell of the last event, which is often that of the next.
    latest: usize,
    beginnings: HashMap<Actor, Beginning>,
    models: Names,
}

impl<'z> Aggregator<'z> {
    /// With a `zone`, the figures can be grouped by day.
    pub fn new(zone: Option<&'z Zone>) -> Self {
        let (cells, indexes, latest, beginnings, models) = Default::default();
        Self { zone, splits: [true; 3], cells, indexes, latest, beginnings, models }
    }

    /// Leaves branch, model and tool unattributed unless they are `needed`, for far fewer cells.
    pub fn only_for(self, needed: &[Dimension]) -> Self {
        let optional = [Dimension::Branch, Dimension::Model, Dimension::Tool];
        Self { splits: optional.map(|dimension| needed.contains(&dimension)), ..self }
    }

    fn day(&self, time: Option<Timestamp>) -> Option<Date> {
        Some(self.zone?.civil(time?).date())
    }

    /// Finds or adds the cell of an event.
    fn index(
        &mut self,
        agent: AgentIndex,
        time: Option<Timestamp>,
        branch: Option<&Arc<str>>,
        model: Option<&str>,
        call: Option<&Call>,
    ) -> usize {
        let [by_branch, by_model, by_tool] = self.splits;
        let cell = CellKey {
            agent,
            day: self.day(time),
            branch: branch.filter(|_| by_branch).cloned(),
            model: model.filter(|_| by_model).map(|model| self.models.get(model)),
            tool: call.filter(|_| by_tool).map(|call| (Arc::clone(&call.name), call.kind)),
        };
        if self.cells.get(self.latest).is_none_or(|(latest, _)| *latest != cell) {
            self.latest = *self.indexes.entry(cell).or_insert_with_key(|cell| {
                self.cells.push((cell.clone(), Figures::default()));
                self.cells.len() - 1
            });
        }
        self.latest
    }

    /// Sums the cells of the selected sessions by `key`, in the order in which keys first occur.
    /// A cell whose key is `None` is left out, and so is a sum of nothing.
    pub(super) fn sum_by<'c, K: Clone + Eq + Hash>(
        &'c self,
        table: &SessionTable,
        key: impl Fn(&'c CellKey) -> Option<K>,
    ) -> Vec<(K, Figures)> {
        let mut sums: Vec<(K, Figures)> = Vec::new();
        let mut indexes = HashMap::default();
        for (index, (cell, figures)) in self.cells.iter().enumerate() {
            let session = table.session_of(cell.agent);
            let Some(key) = session.selected.then(|| key(cell)).flatten() else { continue };
            let sum = *indexes.entry(key).or_insert_with_key(|key| {
                sums.push((key.clone(), Figures::default()));
                sums.len() - 1
            });
            let sum = &mut sums[sum].1;
            sum.merge(figures);
            let begins_here =
                |actor| self.beginnings.get(&actor).filter(|first| first.cell == index);
            let of_session = begins_here(Actor::Session(table[cell.agent].session));
            sum.sessions += u32::from(of_session.is_some() && session.has_conversation);
            sum.subagents += u32::from(
                begins_here(Actor::Subagent(cell.agent)).is_some_and(|first| first.active),
            );
        }
        sums.retain(|(_, figures)| !figures.is_empty());
        sums
    }
}

impl Observer for Aggregator<'_> {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        let (agent, body) = (row.agent_index, &row.event.body);
        let model = match body {
            Body::ModelResponse(response) => response.model.as_deref(),
            Body::UsageReport(report) => report.model.as_deref(),
            Body::ToolCall(_)
            | Body::ToolResult(_)
            | Body::UserMessage(_)
            | Body::Compaction(_) => None,
            _ if body.is_human_prompt() => None,
            _ => return Ok(()),
        };
        let (active, session) = (!row.replayed, Actor::Session(row.agent.session));
        if !active && self.beginnings.contains_key(&session) {
            return Ok(());
        }
        let cell = self.index(agent, row.event.time, row.agent.branch.as_ref(), model, row.call);
        if self.cells[cell].1.is_empty() {
            for actor in
                [session].into_iter().chain(row.agent.id.as_ref().map(|_| Actor::Subagent(agent)))
            {
                let beginning = self.beginnings.entry(actor).or_insert(Beginning { cell, active });
                if !beginning.active {
                    *beginning = Beginning { cell, active };
                }
            }
        }
        if active {
            self.cells[cell].1.add(row);
        }
        Ok(())
    }

    fn unanswered(&mut self, call: &Call) {
        let cell = self.index(call.agent, call.time, call.branch.as_ref(), None, Some(call));
        self.cells[cell].1.unanswered += 1;
    }
}
