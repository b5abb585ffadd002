//! The folders that hold rollouts, between which Codex moves them.

use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use harnesslens_adapter_api::{Entry, walk};

use crate::name::Name;

pub(crate) const LIVE: &str = "sessions";
pub(crate) const ARCHIVE: &str = "archived_sessions";
/// A rollout lies in `YYYY/MM/DD/`, which leaves two levels for a user's own folders.
pub(crate) const DEPTH: usize = 6;

/// The home that `file` is in, or else its folder.
pub(crate) fn around(file: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(file).ok()?;
    let root = absolute
        .ancestors()
        .find(|folder| folder.ends_with(LIVE) || folder.ends_with(ARCHIVE))
        .unwrap_or(&absolute);
    root.parent().map(Path::to_owned)
}

/// The rollouts of `home`, for a look at a thread's relatives. Discovery reports what is unreadable.
pub(crate) fn rollouts(home: &Path) -> Vec<PathBuf> {
    let roots = [LIVE, ARCHIVE].into_iter();
    roots.flat_map(|root| rollouts_among(walk(&home.join(root), DEPTH).entries)).collect()
}

pub(crate) fn rollouts_among(entries: Vec<Entry>) -> impl Iterator<Item = PathBuf> {
    entries.into_iter().filter(is_rollout).map(|entry| entry.path)
}

fn is_rollout(entry: &Entry) -> bool {
    !entry.is_folder && entry.name().trim_end_matches(".zst").ends_with(".jsonl")
}

/// Where `file` is now, if it has been archived, restored, compressed or unpacked.
pub(crate) fn moved(file: &Path) -> Option<PathBuf> {
    if !file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return None;
    }
    let home = around(file)?;
    let mut folders = vec![file.parent()?.to_owned(), home.join(ARCHIVE)];
    if let Some(name) = Name::parse(file) {
        folders.push(home.join(LIVE).join(name.day.split('-').collect::<PathBuf>()));
    }
    let is_compressed = file.extension().is_some_and(|extension| extension == "zst");
    let plain = if is_compressed { file.file_stem()? } else { file.file_name()? };
    let mut compressed = plain.to_owned();
    compressed.push(".zst");
    let mut places = folders.iter().flat_map(|it| [it.join(plain), it.join(&compressed)]);
    places.find(|place| place.is_file())
}
