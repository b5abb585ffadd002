//! The output folder: its lock, its files, and the one way in which they change.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{self, Temporary, private};
use crate::paths;
use crate::privacy::Privacy;
use crate::store::error::{ExportError, FileContext};
use crate::store::partition::{LOCK, Partition};
use crate::store::read::PartitionFile;

// Spark and Arrow pass over a name that starts with a dot, and `*.parquet` does not match it.
const DRAFT: &str = ".harnesslens.tmp";

/// The depth of a partition's file.
const DEPTH: usize = 3;

/// A folder that no other export is using.
pub struct Folder {
    path: PathBuf,
    pub(super) partitions: Vec<Partition>,
    /// Parquet files that are no partition's. They are left alone, but engines will read them.
    pub other_files: Vec<PathBuf>,
    /// Whether this export may add content, which those who share the folder have not seen.
    adds_content: bool,
    /// The system releases the lock when the process ends. The file is never deleted, because two
    /// exports could then each lock a different one.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and locks it. `waiting` is called if another export has it.
    ///
    /// It fails if any partition is one that this version must not write.
    pub fn open(
        path: &Path,
        privacy: Privacy,
        waiting: impl FnOnce(),
    ) -> Result<Self, ExportError> {
        let path = paths::resolved(path);
        private::create_folders(&path).writing(&path)?;
        let _lock = lock(&path.join(LOCK), waiting).writing(&path)?;
        let wants = privacy.wants();
        let adds_content = wants.any_text() || wants.details;
        let mut folder =
            Self { path, partitions: Vec::new(), other_files: Vec::new(), adds_content, _lock };
        folder.list(Path::new(""), 1)?;
        folder.partitions.sort();
        folder.other_files.sort();
        for partition in &folder.partitions {
            folder.read(partition)?;
        }
        folder.discard_stale_draft().writing(&folder.path)?;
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
        let (draft, file) = Temporary::file_at(&self.path.join(DRAFT)).writing(&target)?;
        let written = write(&file, &target)?;
        self.publish(&draft, file, &target).writing(&target)?;
        Ok(written)
    }

    fn publish(&self, draft: &Temporary, file: File, target: &Path) -> io::Result<()> {
        file.sync_all()?;
        if !self.adds_content
            && let Ok(stored) = target.metadata()
        {
            files::copy_access(&stored, &file)?;
        }
        drop(file);
        if let Some(parent) = target.parent() {
            private::create_folders(parent)?;
        }
        fs::rename(draft.path(), target)?;
        // Windows cannot open a folder as a file. NTFS journals the rename.
        if cfg!(unix) {
            for folder in target.ancestors().skip(1).take(DEPTH) {
                File::open(folder)?.sync_all()?;
            }
        }
        Ok(())
    }

    /// Removes what an export that was killed has left.
    fn discard_stale_draft(&self) -> io::Result<()> {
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
    let file = private::open_or_create_file(path)?;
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
