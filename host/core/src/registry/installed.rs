//! Adds drop-ins to the user's own folder, and takes them out.

use std::collections::HashMap;
use std::env::consts::DLL_EXTENSION;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Manifest;

use super::plugin::Plugin;
use super::{platform, search};
use crate::files::Temporary;
use crate::worker::Workers;

/// Why the folder was not changed.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("there is no folder for adapters. Set {} or XDG_DATA_HOME.", platform::DATA_VARIABLE)]
    NoFolder,
    #[error("{} was not installed: {reason}", library.display())]
    NotInstalled { library: PathBuf, reason: String },
    #[error("cannot read {}: {cause}", folder.display())]
    Unlisted { folder: PathBuf, cause: io::Error },
    #[error("cannot remove {}: {cause}", library.display())]
    NotRemoved { library: PathBuf, cause: io::Error },
}

/// The folder of the user's own drop-ins.
pub struct UserFolder<'w> {
    path: PathBuf,
    workers: &'w Workers,
}

pub struct Installation {
    pub manifest: Manifest,
    pub path: PathBuf,
    /// The libraries of the same id that were there before.
    pub replaced: Vec<PathBuf>,
}

impl<'w> UserFolder<'w> {
    pub fn locate(workers: &'w Workers) -> Result<Self, InstallError> {
        let folder = search::user_folder().ok_or(InstallError::NoFolder)?;
        Ok(Self { path: dunce::canonicalize(&folder).unwrap_or(folder), workers })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Checks a copy of `library`, then renames it into place. Writing over a library would crash
    /// the workers that have it loaded.
    pub fn install(&self, library: &Path) -> Result<Installation, InstallError> {
        let (_staging, copy) =
            self.stage(library).map_err(|reason| not_installed(library, reason))?;
        let manifest = match Plugin::drop_in(self.workers, &copy) {
            Ok(plugin) => plugin.manifest,
            Err(refusal) => return Err(not_installed(library, refusal.reason)),
        };

        let path = self.usual_path(&manifest.id);
        let replaced = self.libraries_of(&manifest.id)?;
        if path.exists() && !replaced.contains(&path) {
            let reason = format!("{} is another adapter. Rename it.", path.display());
            return Err(not_installed(library, reason));
        }
        platform::replace_library(&copy, &path)
            .map_err(|error| not_installed(library, self.unwritable(&error)))?;
        for old in replaced.iter().filter(|&old| *old != path) {
            delete(old)?;
        }
        Ok(Installation { manifest, path, replaced })
    }

    /// Deletes the libraries of `id`, and returns their paths.
    pub fn remove(&self, id: &str) -> Result<Vec<PathBuf>, InstallError> {
        let libraries = self.libraries_of(id)?;
        for library in &libraries {
            delete(library)?;
        }
        Ok(libraries)
    }

    /// Copies `library` into a temporary folder inside this one, and returns both.
    fn stage(&self, library: &Path) -> Result<(Temporary, PathBuf), String> {
        platform::create_folder(&self.path).map_err(|error| self.unwritable(&error))?;
        platform::trust_access(&self.path)?;
        let staging = Temporary::folder_in(&self.path, ".installing-")
            .map_err(|error| self.unwritable(&error))?;
        let copy = staging.path().join(library.file_name().unwrap_or_default());
        copy_durably(library, &copy).map_err(|error| self.unwritable(&error))?;
        Ok((staging, copy))
    }

    fn unwritable(&self, error: &io::Error) -> String {
        format!("cannot write to {}: {error}", self.path.display())
    }

    fn usual_path(&self, id: &str) -> PathBuf {
        self.path.join(format!("{id}.{DLL_EXTENSION}"))
    }

    fn libraries_of(&self, id: &str) -> Result<Vec<PathBuf>, InstallError> {
        let mut libraries = match search::libraries_in(&self.path) {
            Ok(libraries) => libraries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(cause) => return Err(InstallError::Unlisted { folder: self.path.clone(), cause }),
        };
        let mut trusted = libraries.clone();
        trusted.retain(|path| search::trust(path).is_ok());
        let mut claimed_ids = HashMap::new();
        for (path, loaded) in trusted.iter().zip(Plugin::drop_ins(self.workers, &trusted)) {
            let claimed = match loaded {
                Ok(plugin) => Some(plugin.manifest.id),
                Err(refusal) => refusal.id,
            };
            claimed_ids.extend(claimed.map(|claimed| (path, claimed)));
        }
        libraries.retain(|path| match claimed_ids.get(path) {
            Some(claimed) => claimed == id,
            // A library that no longer loads cannot give its id, and is known by its name alone.
            None => *path == self.usual_path(id),
        });
        Ok(libraries)
    }
}

/// Deletes the libraries that were taken out of the user's folder while they were loaded. A
/// program calls it once its own workers have ended.
pub fn delete_retired_libraries() {
    if let Some(folder) = search::user_folder() {
        platform::delete_retired(&folder);
    }
}

fn not_installed(library: &Path, reason: String) -> InstallError {
    InstallError::NotInstalled { library: library.into(), reason }
}

fn copy_durably(from: &Path, to: &Path) -> io::Result<()> {
    let mut copy = platform::create_library(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.sync_all()
}

fn delete(library: &Path) -> Result<(), InstallError> {
    platform::delete_library(library)
        .map_err(|cause| InstallError::NotRemoved { library: library.into(), cause })
}
