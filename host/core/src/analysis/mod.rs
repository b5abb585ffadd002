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

pub use self::aggregator::Aggregator;
pub use self::cost::Cost;
pub use self::event_row::{EventRow, SCHEMA};
pub use self::figures::{Counts, Lanes, Latency, Peak, Time};
pub use self::file_report::{RootReport, file_report};
pub use self::group::{Dimension, Group};
pub use self::plan_limits::{Limit, NewestLimits};
pub use self::search::{Match, SearchField, Searcher};
pub use self::summary::{ModelUse, SessionSummary, Stats, ToolUse, Totals};
