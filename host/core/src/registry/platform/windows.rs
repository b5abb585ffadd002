use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::TempDir;

/// The variable that [`data_folder`] reads.
pub const DATA_VARIABLE: &str = "LOCALAPPDATA";
/// Starts the name of a folder that holds a library which was still loaded when it was taken out.
const RETIRED: &str = ".retired-";

pub fn data_folder() -> Option<PathBuf> {
    env::var_os(DATA_VARIABLE).map(PathBuf::from)
}

/// For `C:\tools\harnesslens.exe`, `..\lib` would be `C:\lib`, which any user can create.
pub fn program_libraries(program: &Path) -> Option<PathBuf> {
    Some(program.with_file_name("harnesslens-adapters"))
}

/// Access lists are not read. The user's folder is in their private profile, and whoever can write
/// beside the program can already make it load a DLL. Any other folder was named by the user.
pub fn trust_access(_: &Path) -> Result<(), String> {
    Ok(())
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn create_library(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub fn replace_library(new: &Path, library: &Path) -> io::Result<()> {
    if !library.exists() {
        return fs::rename(new, library);
    }
    let retired = retire(library)?;
    fs::rename(new, library).inspect_err(|_| {
        let _ = fs::rename(retired.path().join("library"), library);
    })
}

pub fn delete_library(library: &Path) -> io::Result<()> {
    retire(library).map(drop)
}

/// A loaded DLL can be moved, but neither deleted nor replaced. So this moves it to a folder which
/// goes when it is dropped, or else in [`delete_retired`].
fn retire(library: &Path) -> io::Result<TempDir> {
    let folder = library.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    let retired = TempDir::with_prefix_in(RETIRED, folder)?;
    fs::rename(library, retired.path().join("library"))?;
    Ok(retired)
}

pub fn delete_retired(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(RETIRED) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
