//! Where an adapter comes from, and why one is not used.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::privacy;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Bundled,
    DropIn(PathBuf),
}

impl Origin {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Bundled => None,
            Self::DropIn(path) => Some(path),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().unwrap_or(Path::new("bundled")).display().fmt(f)
    }
}

/// A library that is not used, and why, in one line.
#[derive(Debug)]
pub struct Refusal {
    pub origin: Origin,
    /// The id that it claimed, if it got that far.
    pub id: Option<String>,
    pub reason: String,
}

impl Refusal {
    pub(super) fn new(origin: Origin, id: Option<String>, reason: &str) -> Self {
        Self { origin, id, reason: privacy::one_line(reason) }
    }

    pub(super) fn for_path(path: &Path, reason: String) -> Self {
        Self { origin: Origin::DropIn(path.to_owned()), id: None, reason }
    }
}

/// The reason for refusing a library or folder that gave `error`.
pub(super) fn unreadable(error: &io::Error) -> String {
    format!("it cannot be read: {error}")
}
