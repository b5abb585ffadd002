//! Events in the two forms in which harnesslens keeps them: the Parquet files of an export, and
//! the JSON Lines that `events` prints. Either is read as a [`StoredRow`], and gives an event again.

mod best_records;
pub(crate) mod column;
pub(crate) mod error;
mod event;
mod event_row;
pub(crate) mod id;
pub(crate) mod json_row;
pub(crate) mod partition;
pub(crate) mod read;
pub(crate) mod stored_row;
pub(crate) mod superseded;
mod units;

pub use self::best_records::BestRecords;
pub use self::error::ExportError;
pub use self::event::{BadRow, Rank};
pub use self::event_row::{EventRow, EventSource, Facts, SCHEMA};
pub use self::stored_row::StoredRow;
pub use self::units::{Lanes, Time};

/// The version of the files. Columns may be added within one, since unknown columns are kept.
pub const FORMAT_VERSION: u32 = 1;

/// The key of the version in a file's metadata, which also marks the file as an export.
pub(crate) const FORMAT_KEY: &str = "harnesslens.format_version";
