//! A drop-in's file, held open so that a run outlasts an install or a removal.

use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{io, process};

pub struct Library {
    pub path: PathBuf,
    file: File,
}

impl Library {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), file: File::open(path)? })
    }

    /// A path by which a new worker loads the same code as the first.
    pub fn loadable(&self) -> PathBuf {
        let replaced = identity(self.path.metadata()) != identity(self.file.metadata());
        let held = PathBuf::from(format!("/proc/{}/fd/{}", process::id(), self.file.as_raw_fd()));
        if replaced && held.exists() { held } else { self.path.clone() }
    }
}

fn identity(metadata: io::Result<Metadata>) -> Option<(u64, u64)> {
    metadata.ok().map(|file| (file.dev(), file.ino()))
}
