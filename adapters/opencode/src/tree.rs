//! Groups sessions into sources: a top-level session with all that descend from it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use harnesslens_adapter_api::{Key, Source, Timestamp};
use serde::{Deserialize, Serialize};

/// What a source stands for. It travels in [`Source::part`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    /// A database that gave no sessions. Reading it says why.
    Database,
    /// The rows of a session and its descendants.
    Rows { root: String },
    /// Session files in the folder of the source's path, each parent before its children.
    Files { root: String, names: Vec<String> },
    /// A JSON file that was taken out of its storage folder.
    Stray,
}

impl Selection {
    pub fn of(source: &Source) -> Option<Self> {
        serde_json::from_str(source.part.as_deref()?).ok()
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
    pub created: Option<Timestamp>,
    pub first_message: Option<Timestamp>,
    pub messages: u64,
    /// The name of its file, in the JSON layouts.
    pub file_name: String,
}

/// A top-level session and its descendants.
pub struct Tree<'o> {
    /// The top-level session. It may have been deleted, and so be no member.
    pub root: &'o str,
    /// Each parent before its children. Never empty.
    pub members: Vec<&'o Outline>,
}

impl Tree<'_> {
    pub fn messages(&self) -> u64 {
        self.members.iter().map(|member| member.messages).sum()
    }

    /// Whether it opens with copies, which are older than the session itself.
    pub fn is_fork(&self) -> bool {
        let top = self.members[0];
        top.first_message.zip(top.created).is_some_and(|(first, created)| first < created)
    }

    /// Adds what the host needs to order and select `source`.
    pub fn describe(&self, source: Source) -> Source {
        let top = self.members[0];
        // Nothing links a fork to its original but the time of the message that both open with.
        let opening = top.first_message.map(|time| Key::new("opening").and(&time.to_string()));
        source
            .session_id(Some(self.root))
            .started(top.created.or(top.first_message))
            .lineage([Key::new(self.root)].into_iter().chain(opening))
    }
}

pub fn trees(outlines: &[Outline]) -> Vec<Tree<'_>> {
    let parents: HashMap<&str, &str> = outlines
        .iter()
        .filter_map(|outline| Some((outline.id.as_str(), outline.parent.as_deref()?)))
        .collect();
    let mut by_root: BTreeMap<&str, Vec<(usize, &Outline)>> = BTreeMap::new();
    for outline in outlines {
        let (root, depth) = climb(&outline.id, &parents);
        by_root.entry(root).or_default().push((depth, outline));
    }
    let trees = by_root.into_iter().map(|(root, mut members)| {
        members.sort_by_key(|&(depth, member)| (depth, member.created, &member.id));
        Tree { root, members: members.into_iter().map(|(_, member)| member).collect() }
    });
    trees.collect()
}

/// The top-level session above `id`, and how far up it is. A loop is cut at its least id.
fn climb<'o>(id: &'o str, parents: &HashMap<&str, &'o str>) -> (&'o str, usize) {
    let mut path = vec![id];
    let mut top = id;
    while let Some(&parent) = parents.get(top) {
        if let Some(start) = path.iter().position(|&seen| seen == parent) {
            return path.into_iter().zip(0..).skip(start).min().unwrap_or((id, 0));
        }
        path.push(parent);
        top = parent;
    }
    (top, path.len() - 1)
}
