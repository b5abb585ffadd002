//! Tells a folder that is absent from one that cannot be reached.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::index::HarnessIndex;
use crate::report::PendingDiagnostic;

/// Whether `path` is there, or is behind an obstacle.
pub fn may_exist(path: &Path) -> bool {
    path.exists() || Obstacle::before(path).is_some()
}

/// A folder or link that may hide sessions.
#[derive(Debug)]
pub struct Obstacle {
    pub path: PathBuf,
    cause: String,
}

impl Obstacle {
    /// What keeps `path` from being entered, unless it can be, or is a file, or is absent.
    pub fn before(path: &Path) -> Option<Self> {
        // Looking up `.` needs the right to enter the folder, and looking up the folder does not.
        let error = fs::metadata(path.join(".")).err()?;
        Self::from_error(path, &error)
    }

    /// The same, for a `path` that has just given `error`.
    pub fn from_error(path: &Path, error: &io::Error) -> Option<Self> {
        let nearest = path.ancestors().find(|above| above.symlink_metadata().is_ok())?;
        let cause = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory if nearest.exists() => return None,
            ErrorKind::NotFound | ErrorKind::NotADirectory => "the link leads nowhere".into(),
            _ => error.to_string(),
        };
        Some(Self { path: nearest.to_owned(), cause })
    }

    pub fn diagnostic(&self, harness: HarnessIndex) -> PendingDiagnostic {
        PendingDiagnostic::unreadable(harness, &self.path, &self.cause)
    }
}
