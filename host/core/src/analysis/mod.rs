//! Makes figures from rows.

mod aggregator;
mod cost;
mod distinct_names;
mod event_row;
mod figures;
mod file_report;
mod group;
mod plan_limits;
mod project;
mod search;
mod summary;
#[cfg(test)]
mod tests;
pub mod timeline;
mod trajectory;

pub use self::aggregator::Aggregator;
pub use self::cost::Cost;
pub use self::figures::{Counts, Latency, Peak};
pub use self::file_report::{RootReport, file_report};
pub use self::group::{Dimension, Group};
pub use self::plan_limits::{Limit, NewestLimits};
pub use self::search::{Match, SearchField, Searcher};
pub use self::summary::{ModelUse, SessionSummary, Stats, ToolUse, Totals};
pub use self::trajectory::{Trajectories, Trajectory};
pub use crate::store::{EventRow, Lanes, SCHEMA, Time};
