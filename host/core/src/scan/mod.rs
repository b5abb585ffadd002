//! Reads the sources of a plan in parallel, and hands their events on in order, each counted once.
//!
//! A *pass* is one such reading. [`Reader`] starts it, `pool` reads, `collate` turns the adapters'
//! answers into [`Row`]s for an [`Observer`], and [`Outcome`] says what was selected and read.

mod account;
mod audit;
mod cache_signs;
mod collate;
mod gaps;
mod id_set;
mod ledger;
mod observer;
mod outcome;
mod pool;
mod progress;
mod reader;
mod releases;
mod repeat_signs;
mod row;
mod scope;
mod session_table;
mod stored;

pub use self::audit::{Disagreement, Mismatch};
pub use self::observer::Observer;
pub use self::outcome::Outcome;
pub use self::progress::{Progress, Stage};
pub use self::reader::{ReadOptions, Reader};
pub use self::row::{Call, LimitsRecord, NativeRecord, Renaming, Retraction, Row, UnrecordedCall};
pub use self::session_table::{Agent, Names, Session, SessionTable};
