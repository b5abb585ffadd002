//! Notices a file that was moved into a folder after the folder was listed.
//!
//! If it came from a folder that was listed later, no walk has seen it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::walk::Walk;

/// How far a file system's clock may lag behind the system's.
const CLOCK_LAG: Duration = Duration::from_millis(50);

/// The folders of one search, and what was in them.
pub(crate) struct Arrivals {
    began: SystemTime,
    folders: Vec<PathBuf>,
    listed: HashSet<u64>,
}

impl Arrivals {
    pub(crate) fn new() -> Self {
        Self { began: SystemTime::now() - CLOCK_LAG, folders: Vec::new(), listed: HashSet::new() }
    }

    /// Takes note of a `walk` of `folder` down to `depth` levels.
    pub(crate) fn note(&mut self, folder: &Path, depth: usize, walk: &Walk) {
        if walk.truncated {
            return;
        }
        let entered = walk.entries.iter().filter(|entry| entry.is_folder && entry.depth < depth);
        self.folders.push(folder.to_owned());
        self.folders.extend(entered.map(|entry| entry.path.clone()));
        let paths = walk.entries.iter().map(|entry| &entry.path).chain(&walk.repeats);
        self.listed.extend(paths.map(|path| hash(path)));
    }

    /// What is in the folders now, was not listed, and is too old to have been written meanwhile.
    pub(crate) fn find(&self) -> Vec<PathBuf> {
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let mut arrived = Vec::new();
        for folder in self.folders.iter().filter(|folder| modified(folder) >= Some(self.began)) {
            // The walk has reported a folder that cannot be listed.
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                if !self.listed.contains(&hash(&path))
                    && modified(&path).is_some_and(|time| time < self.began)
                    && !self.was_listed_elsewhere(&entry.file_name())
                {
                    arrived.push(path);
                }
            }
        }
        arrived
    }

    /// Whether something called `name` was listed and has since gone. Reading it will follow the
    /// move, or report it.
    fn was_listed_elsewhere(&self, name: &OsStr) -> bool {
        let mut paths = self.folders.iter().map(|folder| folder.join(name));
        paths.any(|path| self.listed.contains(&hash(&path)) && !path.exists())
    }
}

fn hash(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_encoded_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::walk;

    #[test]
    fn only_a_file_that_moves_in_from_outside_the_listing_is_found() {
        let home = tempfile::tempdir().unwrap();
        let (live, archive) = (home.path().join("live/day"), home.path().join("archive"));
        for (folder, name) in [(&live, "listed"), (&archive, "moves")] {
            fs::create_dir_all(folder).unwrap();
            let file = fs::File::create(folder.join(name)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let mut arrivals = Arrivals::new();
        let root = home.path().join("live");
        arrivals.note(&root, 2, &walk(&root, 2));
        fs::rename(archive.join("moves"), live.join("moves")).unwrap();
        fs::rename(live.join("listed"), root.join("listed")).unwrap();
        fs::write(live.join("new"), "").unwrap();
        assert_eq!(arrivals.find(), [live.join("moves")]);
    }
}
