//! Adds events to a folder of Parquet files, so that each is in it once.
//!
//! Three rules keep a plain `sum` over the folder right at every instant:
//!
//! - A partition is one file, and is only ever replaced whole, by a rename (`folder`).
//! - A row never moves. An id that is stored anywhere under its harness is not added again, so no
//!   step needs two files to change together (`merge`).
//! - A stored row only gains (`stored_row`), unless a transcript shows it to be wrong (`corrections`).
//!
//! Events wait on disk (`spill`) and files are streamed (`read`, `write`), so memory holds
//! one row group and a few bytes for each event of this run, however large the folder is.

mod column;
mod corrections;
mod error;
mod folder;
mod id;
mod merge;
mod partition;
mod read;
mod spill;
mod stored_row;
mod superseded;
mod write;

pub use self::error::ExportError;
pub use self::folder::Folder;
pub use self::merge::{Changes, PartitionChanges, merge};
pub use self::spill::Spill;

/// The version of the files. Columns may be added within one, since unknown columns are kept.
pub const FORMAT_VERSION: u32 = 1;

/// The key of the version in a file's metadata, which also marks the file as an export.
const FORMAT_KEY: &str = "harnesslens.format_version";
