//! What the adapters that read a SQLite database have in common.
//!
//! [`snapshot`] reads a database that the harness may be writing, and changes no file. A harness
//! that keeps its sessions as rows is described by a [`Format`], which recognises its database,
//! lists the sources in it and fetches the rows of one. Then:
//!
//! - [`Tables`] runs a query only if its columns exist;
//! - [`trees`] and [`descendants`] put subagents under their top-level session;
//! - a [`Row`] holds a row as JSON, once the transaction is over;
//! - a [`Store`] counts each row as a record, repairs it and shows it to the drift scan.

mod format;
mod refusal;
mod row;
mod snapshot;
mod store;
mod tables;
mod tree;

pub use crate::format::Format;
pub use crate::refusal::Refusal;
pub use crate::row::{Row, integer, parse_time, real, text};
pub use crate::snapshot::{files, snapshot};
pub use crate::store::{Document, Parsed, Store};
pub use crate::tables::Tables;
pub use crate::tree::{Tree, descendants, trees};
