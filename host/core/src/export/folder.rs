//! The output folder: its lock, its files, and the one way in which they change.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{ExportError, FileContext};
use super::partition::Partition;
use super::read::PartitionFile;
use crate::paths;

// Spark and Arrow pass over a name that starts with a dot, and `*.parquet` matches neither.
const LOCK: &str = ".harnesslens.lock";
const DRAFT: &str = ".harnesslens.tmp";

/// The depth of a partition's file.
const DEPTH: usize = 3;

/// A folder that no other export is using.
pub struct Folder {
    path: PathBuf,
    pub(super) partitions: Vec<Partition>,
    /// Parquet files that are no partition's. They are left alone, but engines will read them.
    pub other_files: Vec<PathBuf>,
    /// The system releases the lock when the process ends. The file is never deleted, because two
    /// exports could then each lock a different one.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and locks it. `waiting` is called if another export has it.
    ///
    /// It fails if any partition is one that this version must not write.
    pub fn open(path: &Path, waiting: impl FnOnce()) -> Result<Self, ExportError> {
        let path = paths::resolved(path);
        fs::create_dir_all(&path).writing(&path)?;
        let _lock = lock(&path.join(LOCK), waiting).writing(&path)?;
        let mut folder = Self { path, partitions: Vec::new(), other_files: Vec::new(), _lock };
        folder.list(Path::new(""), 1)?;
        folder.partitions.sort();
        folder.other_files.sort();
        for partition in &folder.partitions {
            folder.read(partition)?;
        }
        folder.discard_draft().writing(&folder.path)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn read(&self, partition: &Partition) -> Result<PartitionFile, ExportError> {
        PartitionFile::open(self.path.join(partition.path()))
    }

    /// Makes what `write` writes the partition's file, at once and durably, or changes nothing.
    pub(super) fn replace<T>(
        &self,
        partition: &Partition,
        write: impl FnOnce(&File, &Path) -> Result<T, ExportError>,
    ) -> Result<T, ExportError> {
        let target = self.path.join(partition.path());
        // Where case is ignored, a file that was renamed in capitals is not listed, but is there.
        if !self.partitions.contains(partition) && target.exists() {
            return Err(ExportError::Foreign { path: target });
        }
        let replaced = self.draft(&target).writing(&target).and_then(|draft| {
            let written = write(&draft, &target)?;
            self.publish(draft, &target).writing(&target).map(|()| written)
        });
        if replaced.is_err() {
            // The first error is the one to report, and the next export tries this again.
            let _ = self.discard_draft();
        }
        replaced
    }

    fn draft(&self, target: &Path) -> io::Result<File> {
        let draft = File::create_new(self.path.join(DRAFT))?;
        if let Ok(stored) = target.metadata() {
            draft.set_permissions(stored.permissions())?;
        }
        Ok(draft)
    }

    fn publish(&self, draft: File, target: &Path) -> io::Result<()> {
        draft.sync_all()?;
        drop(draft);
        if let Some(parent) = target.parent() {
            fs::create_dir_all(parent)?;
        }
        fs::rename(self.path.join(DRAFT), target)?;
        // Windows cannot open a folder as a file. NTFS journals the rename.
        if cfg!(unix) {
            for folder in target.ancestors().skip(1).take(DEPTH) {
                File::open(folder)?.sync_all()?;
            }
        }
        Ok(())
    }

    fn discard_draft(&self) -> io::Result<()> {
        match fs::remove_file(self.path.join(DRAFT)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// Fails if a folder cannot be listed, since the rows of a missed partition would be added again.
    fn list(&mut self, below: &Path, depth: usize) -> Result<(), ExportError> {
        let path = self.path.join(below);
        let entries = fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.map_err(|cause| ExportError::List { path, cause })? {
            let found = below.join(entry.file_name());
            if let Some(partition) = Partition::at(&found) {
                self.partitions.push(partition);
            } else if found.extension().is_some_and(|extension| extension == "parquet") {
                self.other_files.push(found);
            } else if depth < DEPTH
                && entry.file_name().as_encoded_bytes().contains(&b'=')
                && !entry.path().is_file()
            {
                self.list(&found, depth + 1)?;
            }
        }
        Ok(())
    }
}

fn lock(path: &Path, waiting: impl FnOnce()) -> io::Result<File> {
    let file = File::options().create(true).truncate(false).write(true).open(path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            waiting();
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}
