//! Temporary files and folders that need a name.
//!
//! Each is removed when it is dropped. A signal drops nothing, so all are also on one list, for a
//! program that handles signals. This crate handles none.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, io, mem};

use super::private;
use crate::paths;

/// NFS keeps a deleted file in its folder while it is open, so a folder may never become empty.
const MOST_REMOVALS: usize = 100;

/// Locked while a path is created or removed, so that none exists without being on the list.
static LIVE: Mutex<Live> = Mutex::new(Live { paths: Vec::new(), before_first: None });

struct Live {
    paths: Vec<PathBuf>,
    before_first: Option<fn() -> io::Result<()>>,
}

/// A private file or folder that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// A folder in the system's place for temporary files.
    pub fn folder(prefix: &str) -> io::Result<Self> {
        let parent = paths::expand_tilde(env::temp_dir()).map_err(io::Error::other)?;
        Self::folder_in(&parent, prefix)
    }

    /// A folder in `parent`, whose name is `prefix` and some random letters.
    pub fn folder_in(parent: &Path, prefix: &str) -> io::Result<Self> {
        let (folder, ()) = Self::list(|| create_unique(parent, prefix, private::create_folder))?;
        Ok(folder)
    }

    /// A file in `parent`, whose name is `prefix` and some random letters.
    pub fn file_in(parent: &Path, prefix: &str) -> io::Result<(Self, File)> {
        Self::list(|| create_unique(parent, prefix, private::create_file))
    }

    /// A file at `path`, which no other process may use until this is dropped.
    pub fn file_at(path: &Path) -> io::Result<(Self, File)> {
        Self::list(|| Ok((path::absolute(path)?, private::create_file(path)?)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn list<T>(create: impl FnOnce() -> io::Result<(PathBuf, T)>) -> io::Result<(Self, T)> {
        let mut live = lock();
        if let Some(prepare) = live.before_first.take() {
            prepare()?;
        }
        let (path, created) = create()?;
        live.paths.push(path.clone());
        Ok((Self(path), created))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut live = lock();
        remove(&self.0);
        live.paths.retain(|path| *path != self.0);
    }
}

/// Has `prepare` called before the first [`Temporary`] is made. Most runs make none.
pub fn before_first(prepare: fn() -> io::Result<()>) {
    lock().before_first = Some(prepare);
}

/// Removes every [`Temporary`]. The caller must then end the process: from here on, a thread that
/// makes or drops one waits for ever.
pub fn remove_all_before_exit() {
    let live = lock();
    for path in &live.paths {
        remove(path);
    }
    mem::forget(live);
}

fn lock() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn create_unique<T>(
    parent: &Path,
    prefix: &str,
    create: fn(&Path) -> io::Result<T>,
) -> io::Result<(PathBuf, T)> {
    let mut builder = tempfile::Builder::new();
    let created = builder.prefix(prefix).disable_cleanup(true).make_in(parent, create)?;
    let (created, path) = created.into_parts();
    Ok((path.to_path_buf(), created))
}

fn remove(path: &Path) {
    if path.is_dir() {
        // After a signal, another thread may still be filling the folder.
        for _ in 0..MOST_REMOVALS {
            match fs::remove_dir_all(path) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
                _ => break,
            }
        }
    } else {
        let _ = fs::remove_file(path);
    }
}
