//! Adds events to a folder of Parquet files, so that each is in it once.
//!
//! Three rules keep a plain `sum` over the folder right at every instant:
//!
//! - A partition is one file, and is only ever replaced whole, by a rename (`folder`).
//! - A row never moves. An id that is stored anywhere under its harness is not added again, so no
//!   step needs two files to change together (`merge`).
//! - A stored row only gains, unless a transcript shows it to be wrong (`corrections`) or takes
//!   its place (`secondary`).
//!
//! Events wait on disk (`spill`) and files are streamed (`write`), so memory holds
//! one row group and a few bytes for each event of this run, however large the folder is.

mod corrections;
mod folder;
mod merge;
mod secondary;
mod spill;
mod write;

pub use self::folder::Folder;
pub use self::merge::{Changes, PartitionChanges, merge};
pub use self::spill::Spill;
pub use crate::store::{ExportError, FORMAT_VERSION};
