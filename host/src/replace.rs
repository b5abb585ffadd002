//! Writes a file so that it is either whole or as it was before.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path};

use crate::platform;

/// Who may read the new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    OwnerOnly,
    /// The permissions of the file that it replaces, or else those of any new file.
    AsBefore,
}

/// Puts `text` at `path`. If that is a link, the file that it leads to is replaced.
pub fn replace(path: &Path, text: &str, access: Access) -> io::Result<()> {
    let path = dunce::canonicalize(path).or_else(|_| path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    if access == Access::AsBefore {
        platform::use_ordinary_permissions(&mut builder);
    }
    let mut file = builder.prefix(".harnesslens-").tempfile_in(path.parent().unwrap_or(&path))?;
    if access == Access::AsBefore
        && let Ok(old) = fs::metadata(&path)
    {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map_err(|failed| failed.error)?;
    Ok(())
}
