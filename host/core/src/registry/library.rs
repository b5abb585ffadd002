//! A drop-in's file, held open so that a run outlasts an install or a removal.

use std::env::consts::DLL_SUFFIX;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use same_file::Handle;
use tempfile::{NamedTempFile, TempPath};

pub struct Library {
    pub path: PathBuf,
    file: Handle,
    /// A copy of `file`, made once `path` no longer leads to it.
    copy: Mutex<Option<TempPath>>,
}

impl Library {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), file: Handle::from_path(path)?, copy: Mutex::new(None) })
    }

    /// A path by which a new worker loads the same code as the first.
    pub fn loadable(&self) -> io::Result<PathBuf> {
        if Handle::from_path(&self.path).is_ok_and(|present| present == self.file) {
            return Ok(self.path.clone());
        }
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        match &*copy {
            Some(copy) => Ok(copy.to_path_buf()),
            None => Ok(copy.insert(self.make_copy()?).to_path_buf()),
        }
    }

    fn make_copy(&self) -> io::Result<TempPath> {
        let mut copy = NamedTempFile::with_suffix(DLL_SUFFIX)?;
        let mut file = self.file.as_file();
        file.rewind()?;
        io::copy(&mut file, &mut copy)?;
        Ok(copy.into_temp_path())
    }
}
