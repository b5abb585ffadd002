//! Writes a file so that it is either whole or as it was before.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

use harnesslens_core::files::{self, Temporary};

/// Who may read the new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    OwnerOnly,
    /// Those who could read the file that it replaces, or else only its owner.
    AsBefore,
}

/// Puts what `write` writes at `path`. If that is a link, the file that it leads to is replaced.
pub fn replace(
    path: &Path,
    access: Access,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let path = dunce::canonicalize(path).or_else(|_| path::absolute(path))?;
    let (draft, mut file) = Temporary::file_in(path.parent().unwrap_or(&path), ".harnesslens-")?;
    write(&mut file)?;
    file.sync_all()?;
    if access == Access::AsBefore
        && let Ok(old) = fs::metadata(&path)
    {
        files::copy_access(&old, &file)?;
    }
    drop(file);
    fs::rename(draft.path(), &path)
}
