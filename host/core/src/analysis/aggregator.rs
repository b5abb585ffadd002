//! Adds events up in cells: one for each combination of agent, home, time, branch, model and tool.
//!
//! Every total, split and group is a sum of cells. So groups always add up to the totals, and a
//! session can still be left out after it has been read.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::event::{Body, ToolKind};
use jiff::civil::Date;

use super::Dimension;
use super::cost::Metering;
use super::distinct_names::DistinctNames;
use super::figures::Figures;
use crate::index::{AgentIndex, SessionIndex};
use crate::scan::{Call, Names, Observer, Row, SessionTable};
use crate::select::{Span, Zone};

/// What the events of one cell have in common. An agent implies its session.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CellKey {
    pub agent: AgentIndex,
    pub home: Option<Arc<str>>,
    pub day: Option<Date>,
    pub hour: Option<i8>,
    pub branch: Option<Arc<str>>,
    pub model: Option<Arc<str>>,
    pub tool: Option<(Arc<str>, ToolKind)>,
}

/// Whose an event is, and when and where it happened.
struct Whereabouts<'a> {
    agent: AgentIndex,
    time: Option<Timestamp>,
    home: Option<&'a Arc<str>>,
    branch: Option<&'a Arc<str>>,
}

impl<'a> Whereabouts<'a> {
    fn of(row: &Row<'a>) -> Self {
        let branch = row.agent.branch.as_ref();
        Self { agent: row.agent_index, time: row.event.time, home: row.home, branch }
    }
}

/// Something that is counted once, where it begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Session(SessionIndex),
    Subagent(AgentIndex),
}

/// The cell in which an actor is counted: that of its first event which is no copy, or else that
/// of its first copy.
#[derive(Clone, Copy)]
struct Beginning {
    cell: usize,
    is_original: bool,
}

/// The optional dimensions by which cells are kept apart.
#[derive(Clone, Copy)]
struct SplitBy {
    home: bool,
    hour: bool,
    branch: bool,
    model: bool,
    tool: bool,
}

pub struct Aggregator<'z> {
    /// Without one, cells are not split by day.
    zone: Option<&'z Zone>,
    split_by: SplitBy,
    /// The dimensions of time by which the result will be grouped.
    periods: Vec<Dimension>,
    cells: Vec<(CellKey, Figures)>,
    indexes: HashMap<CellKey, usize>,
    /// The cell of the last event, which is often that of the next.
    latest: usize,
    beginnings: HashMap<Actor, Beginning>,
    /// For the sessions that do not record all their tokens call by call.
    meterings: HashMap<SessionIndex, Metering>,
    models: Names,
    names: DistinctNames,
}

impl<'z> Aggregator<'z> {
    /// With a `zone`, the figures can be grouped by day.
    pub fn new(zone: Option<&'z Zone>) -> Self {
        Self {
            zone,
            split_by: SplitBy { home: false, hour: false, branch: true, model: true, tool: true },
            periods: vec![Dimension::Day],
            cells: Vec::new(),
            indexes: HashMap::default(),
            latest: 0,
            beginnings: HashMap::default(),
            meterings: HashMap::default(),
            models: Names::default(),
            names: DistinctNames::default(),
        }
    }

    /// Splits by home, hour, branch, model and tool only if they are `needed`, for far fewer cells.
    pub fn only_for(self, needed: &[Dimension]) -> Self {
        let split_by = SplitBy {
            home: needed.contains(&Dimension::Home),
            hour: needed.contains(&Dimension::Hour),
            branch: needed.contains(&Dimension::Branch),
            model: needed.contains(&Dimension::Model),
            tool: needed.contains(&Dimension::Tool),
        };
        let periods = needed.iter().copied().filter(|it| it.is_time()).collect();
        Self { split_by, periods, ..self }
    }

    /// Finds or adds the cell of an event.
    fn cell_index(
        &mut self,
        Whereabouts { agent, time, home, branch }: Whereabouts<'_>,
        model: Option<&str>,
        call: Option<&Call>,
    ) -> usize {
        let civil = self.zone.zip(time).map(|(zone, time)| zone.civil(time));
        let cell = CellKey {
            agent,
            home: home.filter(|_| self.split_by.home).cloned(),
            day: civil.map(|civil| civil.date()),
            hour: civil.filter(|_| self.split_by.hour).map(|civil| civil.hour()),
            branch: branch.filter(|_| self.split_by.branch).cloned(),
            model: model.filter(|_| self.split_by.model).map(|model| self.models.get(model)),
            tool: call
                .filter(|_| self.split_by.tool)
                .map(|call| (Arc::clone(&call.name), call.kind)),
        };
        if self.cells.get(self.latest).is_none_or(|(latest, _)| *latest != cell) {
            self.latest = match self.indexes.get(&cell) {
                Some(&index) => index,
                None => self.add_cell(cell),
            };
        }
        self.latest
    }

    /// Adds `cell`, unless its names are past the limit and make it one that is already there.
    fn add_cell(&mut self, mut cell: CellKey) -> usize {
        let tool = cell.tool.as_mut().map(|(name, _)| name);
        for name in [cell.branch.as_mut(), cell.model.as_mut(), tool].into_iter().flatten() {
            self.names.admit(name);
        }
        *self.indexes.entry(cell).or_insert_with_key(|cell| {
            self.cells.push((cell.clone(), Figures::default()));
            self.cells.len() - 1
        })
    }

    /// Records where `actor` begins, unless it already began with an event that is no copy.
    fn note_beginning(&mut self, actor: Actor, beginning: Beginning) {
        let known = self.beginnings.entry(actor).or_insert(beginning);
        if !known.is_original {
            *known = beginning;
        }
    }

    fn beginning_in(&self, cell: usize, actor: Actor) -> Option<&Beginning> {
        self.beginnings.get(&actor).filter(|beginning| beginning.cell == cell)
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
            if !session.selected {
                continue;
            }
            let Some(key) = key(cell) else { continue };
            let sum = *indexes.entry(key).or_insert_with_key(|key| {
                sums.push((key.clone(), Figures::default()));
                sums.len() - 1
            });
            let sum = &mut sums[sum].1;
            sum.merge(figures);
            let metering = self.meterings.get(&table[cell.agent].session);
            sum.cost.settle(&figures.cost, metering.copied().unwrap_or_default());
            let session_start = self.beginning_in(index, Actor::Session(table[cell.agent].session));
            if session_start.is_some() && session.has_conversation {
                sum.sessions += 1;
            }
            let subagent_start = self.beginning_in(index, Actor::Subagent(cell.agent));
            if subagent_start.is_some_and(|start| start.is_original) {
                sum.subagents += 1;
            }
        }
        sums.retain(|(_, figures)| !figures.is_empty() || figures.cost.has_recorded());
        sums
    }
}

impl Observer for Aggregator<'_> {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        let agent = row.agent_index;
        let body = &row.event.body;
        let model = match body {
            Body::ModelResponse(response) => response.model.as_deref(),
            Body::UsageReport(report) => report.model.as_deref(),
            Body::ToolCall(_)
            | Body::ToolResult(_)
            | Body::UserMessage(_)
            | Body::Compaction(_) => None,
            // It is no activity, so nothing begins with it.
            Body::CostReport(_) if !row.replayed => {
                let cell = self.cell_index(Whereabouts::of(row), None, None);
                self.cells[cell].1.cost.add(row);
                return Ok(());
            }
            _ if body.is_human_prompt() => None,
            _ => return Ok(()),
        };
        let session = Actor::Session(row.agent.session);
        if row.replayed && self.beginnings.contains_key(&session) {
            return Ok(());
        }
        let cell = self.cell_index(Whereabouts::of(row), model, row.call);
        if self.cells[cell].1.is_empty() {
            let beginning = Beginning { cell, is_original: !row.replayed };
            self.note_beginning(session, beginning);
            if row.agent.id.is_some() {
                self.note_beginning(Actor::Subagent(agent), beginning);
            }
        }
        if !row.replayed {
            self.cells[cell].1.add(row);
            if let Some(shown) = Metering::shown_by(row) {
                self.meterings.entry(row.agent.session).or_default().add(shown);
            }
        }
        Ok(())
    }

    fn unanswered(&mut self, call: &Call) {
        let (home, branch) = (call.home.as_ref(), call.branch.as_ref());
        let whereabouts = Whereabouts { agent: call.agent, time: call.time, home, branch };
        let cell = self.cell_index(whereabouts, None, Some(call));
        self.cells[cell].1.unanswered += 1;
    }

    fn wants_prices(&self) -> bool {
        true
    }

    fn divides(&self, span: Span) -> bool {
        let Some(zone) = self.zone else { return false };
        let (first, last) = (zone.civil(span.first), zone.civil(span.last));
        self.periods.iter().any(|period| period.separates(first, last))
    }

    fn limit_met(&self) -> Option<String> {
        self.names.limit_met()
    }
}
