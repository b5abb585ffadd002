//! Groups sessions into sources: a top-level session with all that descend from it.

use std::collections::{BTreeMap, HashMap};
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
    pub root: &'o str,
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
            .session_id(Some(self.root))
            .bytes(Some(self.bytes()))
            .started(top.created.or(top.first_message))
            .lineage([Key::new(self.root)].into_iter().chain(opening))
            .lineage(top.forked_from.as_deref().map(Key::new))
    }
}

pub fn trees(outlines: &[Outline]) -> Vec<Tree<'_>> {
    let parents: HashMap<&str, &str> = outlines
        .iter()
        .filter_map(|outline| Some((outline.id.as_str(), outline.parent.as_deref()?)))
        .collect();
    let mut ancestries = HashMap::new();
    let mut by_root: BTreeMap<&str, Vec<(usize, &Outline)>> = BTreeMap::new();
    for outline in outlines {
        let Ancestry { root, depth } = climb(&outline.id, &parents, &mut ancestries);
        by_root.entry(root).or_default().push((depth, outline));
    }
    let trees = by_root.into_iter().map(|(root, mut members)| {
        members.sort_by_key(|&(depth, member)| (depth, member.created, &member.id));
        Tree { root, members: members.into_iter().map(|(_, member)| member).collect() }
    });
    trees.collect()
}

/// The top-level session above a session, and how far up it is.
#[derive(Clone, Copy)]
struct Ancestry<'o> {
    root: &'o str,
    depth: usize,
}

/// Finds the ancestry of `id`, and adds every session on the way to `ancestries`, so that none is climbed
/// through again. A loop is cut at its least id.
fn climb<'o>(
    id: &'o str,
    parents: &HashMap<&str, &'o str>,
    ancestries: &mut HashMap<&'o str, Ancestry<'o>>,
) -> Ancestry<'o> {
    let mut path: Vec<&str> = Vec::new();
    let mut positions = HashMap::new();
    let mut current = id;
    let mut ancestry = loop {
        if let Some(&known) = ancestries.get(current) {
            break known;
        }
        let root = match (positions.insert(current, path.len()), parents.get(current)) {
            (None, Some(&parent)) => {
                path.push(current);
                current = parent;
                continue;
            }
            (None, None) => current,
            (Some(start), _) => {
                let least = (start..path.len()).min_by_key(|&index| path[index]).unwrap_or(start);
                let root = path[least];
                path.truncate(least);
                root
            }
        };
        break *ancestries.entry(root).or_insert(Ancestry { root, depth: 0 });
    };
    for below in path.into_iter().rev() {
        ancestry.depth += 1;
        ancestries.insert(below, ancestry);
    }
    ancestry
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn outlines(parents: impl IntoIterator<Item = Option<usize>>) -> Vec<Outline> {
        let outline = |(number, parent): (usize, Option<usize>)| Outline {
            id: number.to_string(),
            parent: parent.map(|parent| parent.to_string()),
            ..Outline::default()
        };
        parents.into_iter().enumerate().map(outline).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn each_session_is_in_one_tree_after_its_parent_whatever_the_order(
            parents in prop::collection::vec(prop::option::weighted(0.9, 0..12_usize), 1..10),
        ) {
            let mut outlines = outlines(parents);
            let mut listings = Vec::new();
            for _ in 0..2 {
                let mut listed = Vec::new();
                for Tree { root, members } in trees(&outlines) {
                    let mut above = vec![root];
                    for member in members {
                        let parent = member.parent.as_deref().unwrap_or_default();
                        prop_assert!(member.id == root || above.contains(&parent));
                        above.push(&member.id);
                        listed.push((root.to_owned(), member.id.clone()));
                    }
                }
                prop_assert_eq!(listed.len(), outlines.len());
                listings.push(listed);
                outlines.reverse();
            }
            prop_assert_eq!(&listings[0], &listings[1]);
        }
    }

    #[test]
    fn a_long_loop_is_one_tree_under_its_least_id() {
        let length = 50_000;
        let outlines = outlines((0..length).map(|number| Some((number + 1) % length)));
        let [tree] = &trees(&outlines)[..] else { panic!("one tree") };
        assert_eq!((tree.root, tree.members.len()), ("0", length));
    }
}
