use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::registry::origin::unreadable;

/// The variable that [`data_folder`] reads.
pub const DATA_VARIABLE: &str = "HOME";

pub fn data_folder() -> Option<PathBuf> {
    Some(Path::new(&env::var_os(DATA_VARIABLE)?).join(".local/share"))
}

/// macOS gives a program's path as it was started, which may be a link.
pub fn program_libraries(program: &Path) -> Option<PathBuf> {
    Some(program.canonicalize().ok()?.ancestors().nth(2)?.join("lib/harnesslens"))
}

pub fn trust_access(path: &Path) -> Result<(), String> {
    let metadata = path.metadata().map_err(|error| unreadable(&error))?;
    if metadata.permissions().mode() & 0o002 != 0 {
        let path = path.display();
        return Err(format!("anyone can write to {path}; run `chmod o-w` on it to allow it"));
    }
    Ok(())
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o755).create(path)
}

pub fn create_library(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    file.set_permissions(Permissions::from_mode(0o644))?;
    Ok(file)
}

pub fn replace_library(new: &Path, library: &Path) -> io::Result<()> {
    fs::rename(new, library)
}

pub fn delete_library(library: &Path) -> io::Result<()> {
    fs::remove_file(library)
}

pub fn delete_retired(_: &Path) {}
