//! Adds drop-ins to the user's own folder, and takes them out.

use std::env::consts::DLL_EXTENSION;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Manifest;
use tempfile::TempDir;

use super::{Plugin, load_all, search};
use crate::exit::Failure;

/// The folder of the user's own drop-ins.
pub struct UserFolder(PathBuf);

pub struct Installation {
    pub manifest: Manifest,
    pub path: PathBuf,
    /// The libraries of the same id that were there before.
    pub replaced: Vec<PathBuf>,
}

impl UserFolder {
    pub fn locate() -> Result<Self, Failure> {
        let folder = search::user_folder().ok_or_else(|| {
            Failure::Failed("there is no folder for adapters. Set HOME or XDG_DATA_HOME.".into())
        })?;
        Ok(Self(folder.canonicalize().unwrap_or(folder)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Checks a copy of `library`, then renames it into place. Writing over a library would crash
    /// the workers that have it loaded.
    pub fn install(&self, library: &Path) -> Result<Installation, Failure> {
        let failed = |reason: String| {
            Failure::Failed(format!("{} was not installed: {reason}", library.display()))
        };
        let unwritable = |error| failed(format!("cannot write to {}: {error}", self.0.display()));
        DirBuilder::new().recursive(true).mode(0o755).create(&self.0).map_err(unwritable)?;
        search::trust_mode(&self.0).map_err(failed)?;
        let staging = TempDir::with_prefix_in(".installing-", &self.0).map_err(unwritable)?;
        let copy = staging.path().join(library.file_name().unwrap_or_default());
        copy_durably(library, &copy).map_err(unwritable)?;
        let manifest = Plugin::drop_in(&copy).map_err(|refusal| failed(refusal.reason))?.manifest;

        let path = self.usual_path(&manifest.id);
        let replaced = self.libraries_of(&manifest.id)?;
        if path.exists() && !replaced.contains(&path) {
            return Err(failed(format!("{} is another adapter. Rename it.", path.display())));
        }
        fs::rename(&copy, &path).map_err(unwritable)?;
        replaced.iter().filter(|&old| *old != path).try_for_each(|old| delete(old))?;
        Ok(Installation { manifest, path, replaced })
    }

    /// Deletes the libraries of `id`, and returns their paths.
    pub fn remove(&self, id: &str) -> Result<Vec<PathBuf>, Failure> {
        let libraries = self.libraries_of(id)?;
        libraries.iter().try_for_each(|library| delete(library))?;
        Ok(libraries)
    }

    fn usual_path(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.{DLL_EXTENSION}"))
    }

    /// A library that no longer loads cannot give its id, and is known by its name alone.
    fn libraries_of(&self, id: &str) -> Result<Vec<PathBuf>, Failure> {
        let mut libraries = match search::libraries_in(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| {
                Failure::Failed(format!("cannot read {}: {error}", self.0.display()))
            })?,
        };
        let trusted: Vec<_> =
            libraries.iter().filter(|path| search::trust(path).is_ok()).cloned().collect();
        let claims: Vec<_> = (load_all(&trusted).into_iter())
            .filter_map(|loaded| match loaded {
                Ok(plugin) => Some((plugin.origin, plugin.manifest.id)),
                Err(refusal) => Some((refusal.origin, refusal.id?)),
            })
            .collect();
        libraries.retain(|path| {
            let claim = claims.iter().find(|(origin, _)| origin.path() == Some(path));
            claim.map_or_else(|| *path == self.usual_path(id), |(_, claimed)| claimed == id)
        });
        Ok(libraries)
    }
}

fn copy_durably(from: &Path, to: &Path) -> io::Result<()> {
    let mut copy = File::create_new(to)?;
    copy.set_permissions(Permissions::from_mode(0o644))?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.sync_all()
}

fn delete(library: &Path) -> Result<(), Failure> {
    fs::remove_file(library)
        .map_err(|error| Failure::Failed(format!("cannot remove {}: {error}", library.display())))
}
