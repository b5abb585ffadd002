//! Groups sessions into sources: a top-level session with all that descend from it.

use std::path::Path;

use harnesslens_adapter_api::{Key, Source, Timestamp};
use serde::{Deserialize, Serialize};

/// Guesses at sizes, since measuring would mean reading everything twice. Of two copies of a
/// session the host prefers the larger, so the size must depend on the session alone.
const MESSAGE_BYTES: u64 = 4 << 10;
const PART_BYTES: u64 = 1 << 10;

/// What a source stands for. It travels in [`Source::part`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    /// A database that listed no sessions. Reading it says why.
    Database,
    /// The rows of a session and its descendants.
    Rows { root: String },
    /// Session files in the folder of the source's path, each parent before its children.
    Files { root: String, names: Vec<String> },
    /// A JSON file that was taken out of its storage folder.
    Stray,
}

impl Selection {
    pub fn from_source(source: &Source) -> Option<Self> {
        match &source.part {
            Some(part) => serde_json::from_str(part).ok(),
            None => Some(Self::Database),
        }
    }

    pub fn source(&self, path: &Path) -> Source {
        Source::new(path).part(serde_json::to_string(self).ok())
    }
}

/// What a cheap look reveals about one session.
#[derive(Default)]
pub struct Outline {
    pub id: String,
    pub parent: Option<String>,
    pub forked_from: Option<String>,
    pub created: Option<Timestamp>,
    pub first_message: Option<Timestamp>,
    pub messages: u64,
    /// 0 where they are not cheap to count.
    pub parts: u64,
    /// The name of its file, in the JSON layouts.
    pub file_name: String,
}

/// A top-level session and its descendants.
pub struct Tree<'o> {
    /// The top-level session. It may have been deleted, and so be no member.
    pub root: String,
    /// Each parent before its children. Never empty.
    pub members: Vec<&'o Outline>,
}

impl Tree<'_> {
    fn bytes(&self) -> u64 {
        self.members.iter().map(|it| it.messages * MESSAGE_BYTES + it.parts * PART_BYTES).sum()
    }

    /// Whether it opens with copies, which are older than the session itself.
    pub fn is_fork(&self) -> bool {
        let top = self.members[0];
        top.first_message.zip(top.created).is_some_and(|(first, created)| first < created)
    }

    /// Adds what the host needs to order and select `source`.
    pub fn describe(&self, source: Source) -> Source {
        let top = self.members[0];
        // Version 1 links a fork to its original only by the time of the message that both open with.
        let opening = top.first_message.map(|time| Key::new("opening").and(&time.to_string()));
        source
            .session_id(Some(&*self.root))
            .bytes(Some(self.bytes()))
            .started(top.created.or(top.first_message))
            .lineage([Key::new(&self.root)].into_iter().chain(opening))
            .lineage(top.forked_from.as_deref().map(Key::new))
    }
}

pub fn trees(outlines: &[Outline]) -> Vec<Tree<'_>> {
    let mut oldest_first: Vec<_> = outlines.iter().collect();
    oldest_first.sort_by_key(|outline| (outline.created, &outline.id));
    let trees =
        harnesslens_adapter_sqlite::trees(&oldest_first, |it| (&it.id, it.parent.as_deref()));
    let trees = trees.into_iter().map(|tree| Tree {
        root: tree.root.into(),
        members: tree.members.into_iter().copied().collect(),
    });
    trees.collect()
}
