//! Find, read and add up the transcripts that coding agents leave on disk.
//!
//! A *harness* is the program around a model, such as a coding agent's command line. Each writes
//! transcripts in a format of its own, which an *adapter* reads. This crate loads the adapters,
//! finds their sessions, counts every event once, and leaves out content unless it is asked for.
//! It prints nothing, and writes nothing under a harness's folder.
//!
//! ```
//! use harnesslens_core::{Adapters, Query};
//!
//! # fn main() -> Result<(), harnesslens_core::Error> {
//! # let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/demo/home");
//! let adapters = Adapters::bundled();
//! // Without `user_home`, this reads the sessions of whoever runs the program.
//! let query = Query::new().user_home(home).workspace("/home/dev/shop");
//!
//! let sessions = adapters.locate(&query)?.value;
//! let newest = query.session_id(&*sessions[0].session_id);
//! let totals = adapters.totals(&newest)?;
//! assert_eq!(totals.value.counts.usage.output, sessions[0].totals.counts.usage.output);
//!
//! // A figure is right, or its report says why not.
//! assert!(!totals.report.partial && totals.report.diagnostics.is_empty());
//! # Ok(())
//! # }
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Load adapters that are linked in, or also drop-in libraries | [`Adapters::bundled`], [`Adapters::load`] |
//! | Ask for a capability, or read `last_validated` | [`Adapters::require`], [`Adapters::manifests`] |
//! | Choose sessions by id, workspace or time | [`Query`] |
//! | List them, add them up, or stream their events | [`Adapters::locate`], [`Adapters::totals`], [`Adapters::events`] |
//! | Learn whether a format has changed | [`Adapters::scan_drift`] |
//!
//! What these pages show keeps compiling in later releases. The feature `bundled`, which is on by
//! default, links the first-party adapters in.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod api;
#[cfg(test)]
mod testing;

// The `harnesslens` program is built from the modules below. They are no part of the promise, and
// may change in any release. Each uses only those above it, which `tests/layers.rs` checks.
#[doc(hidden)]
pub mod wording;

#[doc(hidden)]
pub mod paths;

#[doc(hidden)]
pub mod index;

mod error;

#[doc(hidden)]
pub mod files;

#[doc(hidden)]
pub mod privacy;

#[doc(hidden)]
pub mod user_file;

#[doc(hidden)]
pub mod price;

#[doc(hidden)]
pub mod select;

#[doc(hidden)]
pub mod worker;

#[doc(hidden)]
pub mod registry;

#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod store;

#[doc(hidden)]
pub mod discover;

#[doc(hidden)]
pub mod scan;

#[doc(hidden)]
pub mod analysis;

#[doc(hidden)]
pub mod drift;

#[doc(hidden)]
pub mod export;

pub use harnesslens_adapter_api::{Capability, Key, Manifest, Timestamp, event};

#[doc(inline)]
pub use crate::analysis::{Cost, Counts, Lanes, Latency, Peak, SessionSummary, Time, Totals};
pub use crate::api::{Adapters, EventRef, Query, Reported};
#[doc(inline)]
pub use crate::drift::{ChangeKind, DriftFinding, RecordLocation, Severity};
pub use crate::error::Error;
#[doc(inline)]
pub use crate::report::{Diagnostic, DiagnosticCode, Gap, Report};
#[doc(inline)]
pub use crate::worker::Workers;
