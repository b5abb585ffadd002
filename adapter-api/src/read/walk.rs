//! Lists a folder, following links without looping or finding a file twice.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::input::is_absence;
use crate::outbox::Outbox;
use crate::wire::Code;

/// The most entries that one walk lists.
pub(crate) const MAX_ENTRIES: usize = 1_000_000;

/// A file or folder that a walk found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its path, through any links that led to it.
    pub path: PathBuf,
    /// 1 for an entry of the walked folder itself.
    pub depth: usize,
    /// Whether it is a folder. A FIFO or a broken link is listed as a file, which reading skips.
    pub is_folder: bool,
    /// The name as text, kept only if it is not Unicode.
    lossy_name: Option<String>,
}

impl Entry {
    fn new(path: PathBuf, depth: usize, is_folder: bool) -> Self {
        let lossy_name = match path.file_name().unwrap_or_default().to_string_lossy() {
            Cow::Borrowed(_) => None,
            Cow::Owned(name) => Some(name),
        };
        Self { path, depth, is_folder, lossy_name }
    }

    /// The last part of the path, with U+FFFD for what is not Unicode.
    pub fn name(&self) -> &str {
        let name = self.path.file_name().and_then(|name| name.to_str());
        name.or(self.lossy_name.as_deref()).unwrap_or_default()
    }
}

/// All that a [`walk`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Walk {
    /// The files and folders, sorted by path.
    pub entries: Vec<Entry>,
    /// Links that lead to something already listed, or to a folder above.
    pub repeats: Vec<PathBuf>,
    /// Folders that could not be listed.
    pub unreadable: Vec<(PathBuf, io::Error)>,
    /// Whether the walk stopped at its limit of a million entries.
    pub truncated: bool,
}

/// Lists `folder` down to `depth` levels. A folder that does not exist is empty.
///
/// Links are followed last, so each real file is listed once, under its real name if it has one
/// here. An adapter calls [`Listing::walk`](crate::Listing::walk) or
/// [`Sink::walk`](crate::Sink::walk), which also report what went wrong.
pub fn walk(folder: &Path, depth: usize) -> Walk {
    walk_at_most(MAX_ENTRIES, folder, depth)
}

fn walk_at_most(max_entries: usize, folder: &Path, max_depth: usize) -> Walk {
    let mut walker = Walker { max_entries, max_depth, ..Walker::default() };
    walker.list(folder, None, 1);
    if !walker.links.is_empty() {
        walker.follow_links(folder);
    }
    walker.walk.entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    walker.walk
}

pub(crate) fn exists(path: &Path, outbox: &mut Outbox<'_>) -> bool {
    let Err(error) = fs::symlink_metadata(path) else { return true };
    if !is_absence(&error) {
        let file = outbox.file(path);
        outbox.unreadable(file, &error);
    }
    false
}

pub(crate) fn report(walk: Walk, folder: &Path, outbox: &mut Outbox<'_>) -> Vec<Entry> {
    for (path, error) in &walk.unreadable {
        let file = outbox.file(path);
        outbox.unreadable(file, error);
    }
    if walk.truncated {
        let file = outbox.file(folder);
        let cause = "the folder is over the limit of a million files, and the rest is not listed";
        outbox.file_problem(file, Code::LimitExceeded, cause);
    }
    walk.entries
}

#[derive(Default)]
struct Walker {
    max_entries: usize,
    max_depth: usize,
    walk: Walk,
    links: Vec<(PathBuf, usize)>,
    /// Real paths with the least depth of each, gathered only once a link has been met.
    seen: HashMap<PathBuf, usize>,
}

impl Walker {
    /// `real` is the folder's real path, if a link led to it.
    fn list(&mut self, folder: &Path, real: Option<&Path>, depth: usize) {
        // The `.` makes this fail for a folder that may be listed and not entered.
        let entries = match fs::read_dir(folder.join(".")) {
            Ok(entries) => entries,
            // Only the top folder may be absent. A deeper one was just listed, so it has moved.
            Err(error) if depth == 1 && is_absence(&error) => return,
            Err(error) => return self.walk.unreadable.push((folder.to_owned(), error)),
        };
        for entry in entries {
            if self.walk.entries.len() + self.links.len() >= self.max_entries {
                self.walk.truncated = true;
                return;
            }
            let (entry, kind) = match entry.and_then(|entry| Ok((entry.file_type()?, entry))) {
                Ok((kind, entry)) => (entry, kind),
                Err(error) => return self.walk.unreadable.push((folder.to_owned(), error)),
            };
            let name = entry.file_name();
            if kind.is_symlink() {
                self.links.push((folder.join(name), depth));
            } else {
                let real = real.map(|real| real.join(&name));
                self.add(Entry::new(folder.join(name), depth, kind.is_dir()), real);
            }
        }
    }

    fn add(&mut self, entry: Entry, real: Option<PathBuf>) {
        let before = real.as_ref().and_then(|real| self.seen.get(real)).copied();
        // A folder that was first met at a greater depth is listed again, since the limit on depth
        // then left out more of it.
        if before.is_none_or(|depth| entry.depth < depth) {
            self.seen.extend(real.clone().map(|real| (real, entry.depth)));
            if entry.is_folder && entry.depth < self.max_depth {
                self.list(&entry.path, real.as_deref(), entry.depth + 1);
            }
        }
        match before {
            Some(_) => self.walk.repeats.push(entry.path),
            None => self.walk.entries.push(entry),
        }
    }

    fn follow_links(&mut self, root: &Path) {
        let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        for entry in &self.walk.entries {
            if let Ok(below) = entry.path.strip_prefix(root) {
                self.seen.insert(real_root.join(below), entry.depth);
            }
        }
        self.seen.extend(real_root.ancestors().map(|above| (above.to_owned(), 0)));
        while !self.links.is_empty() {
            let mut links = std::mem::take(&mut self.links);
            links.sort_unstable();
            for (path, depth) in links {
                let real = match path.canonicalize() {
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                        self.walk.unreadable.push((path, error));
                        continue;
                    }
                    real => real.ok(),
                };
                let is_folder = real.as_deref().is_some_and(Path::is_dir);
                self.add(Entry::new(path, depth, is_folder), real);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{self, Message};

    /// How many of five files are listed under `limit`, and the causes of the problems.
    fn walk_five_files(limit: usize) -> (usize, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "b", "c", "d", "e"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let mut causes = Vec::new();
        let mut write = |batch: &[u8]| {
            let note = |message| {
                if let Message::Problem(problem) = message {
                    assert_eq!(problem.code, Code::LimitExceeded);
                    causes.extend(problem.cause.map(String::from));
                }
            };
            wire::messages(batch, note).is_ok()
        };
        let mut outbox = Outbox::new(&mut write);
        let entries = report(walk_at_most(limit, folder.path(), 1), folder.path(), &mut outbox);
        outbox.flush();
        drop(outbox);
        (entries.len(), causes)
    }

    #[test]
    fn a_folder_over_the_limit_is_listed_up_to_it_with_one_problem() {
        assert_eq!(walk_five_files(5), (5, vec![]));
        let (listed, causes) = walk_five_files(4);
        assert_eq!((listed, causes.len()), (4, 1));
        assert!(causes[0].contains("limit of a million files"));
    }
}
