//! Failures, in words that never quote the database.

use std::path::Path;

use harnesslens_adapter_api::{Listing, Sink};
use rusqlite::ErrorCode;

/// Why a database gave no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// There is nothing to read, for the named reason.
    Skipped(&'static str),
    /// Reading failed, for the cause in these words.
    Failed(&'static str),
}

pub(crate) const BUSY: Refusal =
    Refusal::Failed("another program keeps the database locked or changing");
pub(crate) const UNOPENED: Refusal = Refusal::Failed("the database or its log cannot be opened");

impl Refusal {
    /// Accounts for the database at `path`, which was to be read.
    pub fn report(self, path: &Path, out: &mut Sink<'_>) {
        match self {
            Self::Skipped(reason) => out.pass_over(path, reason),
            Self::Failed(cause) => out.unreadable(path, cause),
        }
    }

    /// Reports the database at `path`, which was to say where sessions are, unless it holds nothing.
    pub fn report_to_listing(self, path: &Path, listing: &mut Listing<'_>) {
        if let Self::Failed(cause) = self {
            listing.unreadable(path, cause);
        }
    }
}

impl From<rusqlite::Error> for Refusal {
    // SQLite's own messages can quote the database.
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // A reader is told `ReadOnly` while the writer is rebuilding the log's index.
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::ReadOnly) => BUSY,
            Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => UNOPENED,
            Some(ErrorCode::NotADatabase) => Self::Failed("the file is not an SQLite database"),
            Some(ErrorCode::DatabaseCorrupt) => Self::Failed("the database is corrupt"),
            _ => Self::Failed("SQLite cannot read the database"),
        }
    }
}
