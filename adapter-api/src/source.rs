//! The unit of reading.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::schema::growing_struct;
use crate::{Key, Timestamp, platform};

growing_struct! {
    /// What one call of [`Adapter::read`](crate::Adapter::read) reads: a file with its side files,
    /// a folder, or one session of a database.
    ///
    /// Only `path` is needed. The rest is what a cheap look at the source reveals, and lets the
    /// host credit a copied event to its original and leave unread what the user did not select.
    pub struct Source {
        required {
            /// The main file or folder.
            path: NativePath,
        }
        optional {
            /// Tells apart the sources that share a path. The host does not look into it.
            part: String,
            /// The session that **all** its events belong to, if there is just one.
            session_id: String,
            /// When it was begun. For a fork that is the time of forking, where the format tells.
            /// Sources are counted oldest first, so the original of a copied event comes first.
            started: Timestamp,
            /// Its size in bytes, roughly.
            bytes: u64,
            /// Set for a source that is seen to begin with a copy of another, to the home in which
            /// that other would be. It sorts after others that were begun at the same time, and if
            /// the user names its file alone, the host still looks there for the originals.
            copied_from_home: NativePath,
            /// Set for a second record of a session, such as what a harness prints when it runs
            /// headless. It is left unread if a source that is not secondary, of any harness, has the
            /// same `session_id`.
            secondary: bool,
            /// The tokens of its last running total, where its session's usage is known only as
            /// that. Of the session's sources that began together, the highest is counted first.
            running_total: u64,
        }
        lists {
            /// Keys that link it to every source that it may have copied from: directly, through
            /// other sources, or by sharing a session id. A source that copies nothing has a key of
            /// its own. With none, it may have copied from any older source.
            lineage: Key,
            /// Every file and folder that its events come from, `path` included. If no file among
            /// or below them has changed since a time window began, the host may leave the source
            /// unread. With none, it is always read.
            inputs: NativePath,
        }
    }
}

impl Source {
    /// Adds `path` to the [`inputs`](field@Self::inputs).
    #[must_use]
    pub fn path_as_input(mut self) -> Self {
        self.inputs.push(self.path.clone());
        self
    }
}

/// A path that crosses the ABI whole, even if it is not Unicode.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NativePath(PathBuf);

impl NativePath {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        platform::path_from_bytes(bytes).into()
    }
}

impl std::ops::Deref for NativePath {
    type Target = std::path::Path;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<P: Into<PathBuf>> From<P> for NativePath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}

impl Serialize for NativePath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_os_str().as_encoded_bytes())
    }
}

impl<'de> Deserialize<'de> for NativePath {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Self::from_bytes)
    }
}
