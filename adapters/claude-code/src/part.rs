//! What discovery passes on to reading in [`Source::part`].
//!
//! The first line names the [`Contents`], and each further line is a reused message id.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Source;

use crate::layout::SUBAGENTS;

const FILE_AND_FOLDER: &str = "file-and-folder";
const FOLDER: &str = "folder";

/// What a source consists of. Knowing it saves a failed system call for each session that has no
/// folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    File,
    FileAndFolder,
    /// A session's folder whose main file is gone.
    Folder,
}

impl Contents {
    pub(crate) fn from_source(source: &Source) -> Self {
        match source.part.as_deref().and_then(|part| part.lines().next()) {
            Some(FILE_AND_FOLDER) => Self::FileAndFolder,
            Some(FOLDER) => Self::Folder,
            _ => Self::File,
        }
    }

    pub(crate) fn part(self) -> Option<&'static str> {
        match self {
            Self::File => None,
            Self::FileAndFolder => Some(FILE_AND_FOLDER),
            Self::Folder => Some(FOLDER),
        }
    }

    /// The folder of subagents that belongs to a source at `path`.
    pub(crate) fn subagents(self, path: &Path) -> Option<PathBuf> {
        match self {
            Self::File => None,
            Self::FileAndFolder => Some(path.with_extension("").join(SUBAGENTS)),
            Self::Folder => Some(path.join(SUBAGENTS)),
        }
    }
}

pub(crate) fn add_reused_ids(source: &mut Source, ids: &[String]) {
    for id in ids {
        let part = source.part.get_or_insert_default();
        part.push('\n');
        part.push_str(id);
    }
}

/// The message ids that discovery has seen on two calls in the home of `source`.
pub(crate) fn reused_ids(source: &Source) -> impl Iterator<Item = &str> {
    source.part.iter().flat_map(|part| part.lines().skip(1))
}
