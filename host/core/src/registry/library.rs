//! A drop-in's file, held open so that a run outlasts an install or a removal.

use std::env::consts::DLL_SUFFIX;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use same_file::Handle;

use crate::files::{Temporary, private};

pub struct Library {
    pub path: PathBuf,
    file: Handle,
    /// A folder with a copy of `file`, made once `path` no longer leads to it.
    copy: Mutex<Option<Temporary>>,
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
            Some(folder) => Ok(copy_in(folder)),
            None => Ok(copy_in(copy.insert(self.make_copy()?))),
        }
    }

    fn make_copy(&self) -> io::Result<Temporary> {
        let folder = Temporary::folder("harnesslens-adapter-")?;
        let mut copy = private::create_file(&copy_in(&folder))?;
        let mut file = self.file.as_file();
        file.rewind()?;
        io::copy(&mut file, &mut copy)?;
        Ok(folder)
    }
}

fn copy_in(folder: &Temporary) -> PathBuf {
    folder.path().join(format!("library{DLL_SUFFIX}"))
}
