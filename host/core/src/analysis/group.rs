//! Figures grouped by day, model, workspace and the like.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime};
use schemars::JsonSchema;
use serde::Serialize;
use typed_index_collections::{TiSlice, TiVec};

use super::aggregator::CellKey;
use super::project::projects;
use super::{Aggregator, Counts};
use crate::index::SessionIndex;
use crate::registry::Harnesses;
use crate::scan::SessionTable;

/// Something to group by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Hour,
    Day,
    Week,
    Month,
    Harness,
    Model,
    Project,
    Workspace,
    Repository,
    Branch,
    Session,
    Agent,
    Tool,
    Home,
}

impl Dimension {
    pub fn is_time(self) -> bool {
        match self {
            Self::Hour | Self::Day | Self::Week | Self::Month => true,
            Self::Harness
            | Self::Model
            | Self::Project
            | Self::Workspace
            | Self::Repository
            | Self::Branch
            | Self::Session
            | Self::Agent
            | Self::Tool
            | Self::Home => false,
        }
    }

    /// Whether two readings of a clock fall into different groups.
    pub(super) fn separates(self, first: DateTime, last: DateTime) -> bool {
        self.period(first.date(), Some(first.hour())) != self.period(last.date(), Some(last.hour()))
    }

    fn period(self, day: Date, hour: Option<i8>) -> Option<GroupValue<'static>> {
        match self {
            Self::Hour => Some(GroupValue::Hour(day, hour?)),
            Self::Day => Some(GroupValue::Day(day)),
            Self::Week => {
                let week = day.iso_week_date();
                Some(GroupValue::Week(week.year(), week.week()))
            }
            Self::Month => Some(GroupValue::Month(day.year(), day.month())),
            _ => None,
        }
    }

    fn value<'a>(
        self,
        cell: &'a CellKey,
        table: &'a SessionTable,
        harnesses: &'a Harnesses<'_>,
        projects: &'a TiSlice<SessionIndex, Option<String>>,
    ) -> Option<GroupValue<'a>> {
        let session = table.session_of(cell.agent);
        Some(match self {
            Self::Hour | Self::Day | Self::Week | Self::Month => {
                self.period(cell.day?, cell.hour)?
            }
            Self::Harness => GroupValue::Name(harnesses[session.harness].id()),
            Self::Model => GroupValue::Name(cell.model.as_deref()?),
            Self::Project => GroupValue::Name(projects[table[cell.agent].session].as_deref()?),
            Self::Workspace => GroupValue::Name(session.workspaces.first()?),
            Self::Repository => GroupValue::Name(session.repository.as_deref()?),
            Self::Branch => GroupValue::Name(cell.branch.as_deref()?),
            Self::Session => GroupValue::Session(&session.id, table[cell.agent].session),
            Self::Home => GroupValue::Name(cell.home.as_deref()?),
            Self::Agent => GroupValue::Name(table[cell.agent].id.as_deref().unwrap_or("main")),
            Self::Tool => GroupValue::Name(&cell.tool.as_ref()?.0),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum GroupValue<'a> {
    Hour(Date, i8),
    Day(Date),
    Week(i16, i8),
    Month(i16, i8),
    Name(&'a str),
    /// Two harnesses can have a session with one id.
    Session(&'a str, SessionIndex),
}

impl GroupValue<'_> {
    fn label(self) -> String {
        match self {
            Self::Hour(day, hour) => format!("{day}T{hour:02}:00"),
            Self::Day(day) => day.to_string(),
            Self::Week(year, week) => format!("{year:04}-W{week:02}"),
            Self::Month(year, month) => format!("{year:04}-{month:02}"),
            Self::Name(name) | Self::Session(name, _) => name.to_owned(),
        }
    }
}

/// One row of `stats --by`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Group {
    /// A key for each dimension. `null` holds what cannot be attributed.
    #[serde(flatten)]
    pub labels: BTreeMap<Dimension, Option<String>>,
    #[serde(flatten)]
    pub counts: Counts,
    /// Set if one of the dimensions is the session.
    #[serde(skip)]
    pub session: Option<SessionIndex>,
}

impl Aggregator<'_> {
    /// The groups in order of their labels, except that a last dimension which is not time has
    /// the largest first. What cannot be attributed comes last.
    pub fn groups(
        &self,
        by: &[Dimension],
        table: &SessionTable,
        harnesses: &Harnesses<'_>,
    ) -> Vec<Group> {
        let Some(last) = by.last() else { return Vec::new() };
        let projects =
            if by.contains(&Dimension::Project) { projects(table) } else { TiVec::new() };
        let mut sums = self.sum_by(table, |cell| {
            let values =
                by.iter().map(|dimension| dimension.value(cell, table, harnesses, &projects));
            Some(values.collect::<Vec<_>>())
        });
        let sorted_by_label = if last.is_time() { by.len() } else { by.len() - 1 };
        sums.sort_by_cached_key(|(values, figures)| {
            let ordered: Vec<_> = values.iter().map(|value| (value.is_none(), *value)).collect();
            let size = Reverse((figures.usage.total(), figures.tool_calls));
            (ordered[..sorted_by_label].to_vec(), values.last() == Some(&None), size, ordered)
        });
        let mut groups = Vec::new();
        for (values, figures) in sums {
            let session = values.iter().find_map(|value| match value {
                Some(GroupValue::Session(_, index)) => Some(*index),
                _ => None,
            });
            let labels = values.into_iter().map(|value| value.map(GroupValue::label));
            let labels = by.iter().copied().zip(labels).collect();
            groups.push(Group { labels, counts: figures.counts(), session });
        }
        groups
    }
}
