//! Finds drop-in libraries. Loading one runs its code, so where they may come from is narrow.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::origin::{Refusal, unreadable};
use super::platform;
use crate::paths::absolute_folder;
use crate::worker::Workers;

/// The folder of the user's own drop-ins.
pub fn user_folder() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let data = chosen.into_iter().chain(platform::data_folder()).find_map(absolute_folder)?;
    Some(data.join("harnesslens").join("adapters"))
}

/// Where drop-ins are looked for, and what runs them.
#[derive(Debug, Clone)]
pub struct SearchPath {
    pub workers: Workers,
    /// Searched before the standard folders. It is a fault if one is absent.
    pub named_folders: Vec<PathBuf>,
}

impl SearchPath {
    /// All folders, in the order in which they are searched.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let mut folders = self.named_folders.clone();
        let variable = env::var_os("HARNESSLENS_ADAPTER_PATH").unwrap_or_default();
        folders.extend(env::split_paths(&variable).filter_map(absolute_folder));
        folders.extend(user_folder());
        if let Ok(program) = self.workers.program() {
            folders.extend(platform::program_libraries(&program));
        }
        folders
    }

    /// The absolute paths of the libraries that may be loaded. The others are added to `refused`.
    pub(super) fn libraries(&self, refused: &mut Vec<Refusal>) -> Vec<PathBuf> {
        let mut searched = Vec::new();
        let mut trusted = Vec::new();
        for folder in self.folders() {
            let libraries = match dunce::canonicalize(&folder) {
                Ok(real) if searched.contains(&real) => continue,
                Ok(real) => libraries_in(searched.push_mut(real)),
                Err(error) => Err(error),
            };
            match libraries {
                Ok(libraries) => {
                    for library in libraries {
                        match trust(&library) {
                            Ok(()) => trusted.push(library),
                            Err(reason) => refused.push(Refusal::for_path(&library, reason)),
                        }
                    }
                }
                Err(error) => {
                    if error.kind() != io::ErrorKind::NotFound
                        || self.named_folders.contains(&folder)
                    {
                        refused.push(Refusal::for_path(&folder, unreadable(&error)));
                    }
                }
            }
        }
        trusted
    }
}

pub fn libraries_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case(env::consts::DLL_EXTENSION)) {
            libraries.push(path);
        }
    }
    libraries.sort();
    Ok(libraries)
}

/// Refuses a library that any user could have replaced, directly or behind a link.
pub fn trust(library: &Path) -> Result<(), String> {
    let real = dunce::canonicalize(library).map_err(|error| unreadable(&error))?;
    if !real.is_file() {
        return Err("it is not a regular file".into());
    }
    platform::trust_access(&real)?;
    for folder in [real.parent(), library.parent()].into_iter().flatten() {
        platform::trust_access(folder)?;
    }
    Ok(())
}
