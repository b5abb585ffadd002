//! Writes the page to disk.

use std::io;
use std::path::{Path, PathBuf};

use super::{Page, document};
use crate::replace::{Access, replace};

/// Where the page goes: an absolute path without links, in a folder that exists.
pub struct Destination(PathBuf);

impl Destination {
    pub fn resolve(given: &Path) -> io::Result<Self> {
        if let Ok(existing) = given.metadata() {
            // Renaming over a device or a pipe would replace it.
            if !existing.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            return dunce::canonicalize(given).map(Self);
        }
        let absolute = std::path::absolute(given)?;
        let folder = absolute.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        let name = absolute.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        Ok(Self(dunce::canonicalize(folder)?.join(name)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves either the whole page, or what was there before.
    pub fn write(&self, page: &Page<'_>) -> io::Result<()> {
        replace(&self.0, Access::OwnerOnly, |file| document::write(page, file))
    }
}
