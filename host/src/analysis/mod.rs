//! Makes figures from rows. Nothing here does I/O.

mod cube;
mod figures;
mod group;
mod summary;
pub mod timeline;

pub use self::cube::Cube;
pub use self::figures::{Counts, Lanes, Peak, Time};
pub use self::group::{Dimension, Group};
pub use self::summary::{ModelUse, SessionSummary, Stats, Totals};
