//! A copy of the files that an adapter reads in a home.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::platform;

/// A temporary folder that stands in for the root, so that paths outside the home keep their place.
///
/// A home also holds credentials, which is why it is not copied whole.
pub(super) struct HomeCopy(TempDir);

impl HomeCopy {
    /// Copies `files`, and their neighbours whose names begin with theirs, to a new folder in
    /// `parent`. All of `files` are absolute.
    pub(super) fn create(files: &BTreeSet<PathBuf>, parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        platform::make_private(&mut builder);
        let home_copy = Self(builder.prefix("harnesslens-").tempdir_in(parent)?);

        let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        for folder in folders {
            let Ok(entries) = fs::read_dir(folder) else { continue };
            home_copy.create_folders(folder)?;
            for entry in entries {
                let path = entry?.path();
                if goes_with(&path, files) {
                    home_copy.copy_entry(&path)?;
                }
            }
        }
        Ok(home_copy)
    }

    fn copy_entry(&self, path: &Path) -> io::Result<()> {
        if path.is_dir() {
            self.create_folders(path)?;
        } else if let Some(Ok(mut original)) = path.is_file().then(|| File::open(path)) {
            io::copy(&mut original, &mut platform::create_private_file(&self.path(path))?)?;
        }
        Ok(())
    }

    /// Makes the copy of the folder `original`, and those above it. It never makes the temporary
    /// folder again, which a host removes when it gets a signal.
    fn create_folders(&self, original: &Path) -> io::Result<()> {
        let mut folder = self.0.path().to_owned();
        for name in self.path(original).iter().skip(self.0.path().iter().count()) {
            folder.push(name);
            if !folder.is_dir() {
                platform::create_private_folder(&folder)?;
            }
        }
        Ok(())
    }

    /// Where the copy of `original` is. No `..` can lead out of the copy.
    pub(super) fn path(&self, original: &Path) -> PathBuf {
        let mut below = PathBuf::new();
        for component in original.components() {
            match component {
                Component::Normal(name) => below.push(name),
                Component::ParentDir => _ = below.pop(),
                _ => {}
            }
        }
        self.0.path().join(below)
    }
}

fn goes_with(path: &Path, files: &BTreeSet<PathBuf>) -> bool {
    let nearest = files.range::<Path, _>((Bound::Unbounded, Bound::Included(path))).next_back();
    nearest.is_some_and(|file| {
        // This drops each `.`, which `path` lacks.
        let file: PathBuf = file.components().collect();
        path.as_os_str().as_encoded_bytes().starts_with(file.as_os_str().as_encoded_bytes())
    })
}
