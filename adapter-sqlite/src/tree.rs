//! Groups sessions under their top-level session, even where parents form a loop.

use std::collections::{BTreeMap, HashMap, HashSet};

/// A top-level session and its descendants.
pub struct Tree<'o, T> {
    /// The top-level session. It may have been deleted, and so be no member.
    pub root: &'o str,
    /// Each parent before its children, and otherwise in the order given. Never empty.
    pub members: Vec<&'o T>,
}

/// Puts each of `sessions` in one tree. `link` gives a session's id and that of its parent.
pub fn trees<'o, T>(
    sessions: &'o [T],
    link: impl Fn(&'o T) -> (&'o str, Option<&'o str>),
) -> Vec<Tree<'o, T>> {
    let links = sessions.iter().map(&link);
    let parents: HashMap<&str, &str> =
        links.filter_map(|(id, parent)| Some((id, parent?))).collect();
    let mut ancestries = HashMap::new();
    let mut by_root: BTreeMap<&str, Vec<(usize, &T)>> = BTreeMap::new();
    for session in sessions {
        let (id, _) = link(session);
        let Ancestry { root, depth } = climb(id, &parents, &mut ancestries);
        by_root.entry(root).or_default().push((depth, session));
    }
    let trees = by_root.into_iter().map(|(root, mut members)| {
        members.sort_by_key(|&(depth, _)| depth);
        Tree { root, members: members.into_iter().map(|(_, member)| member).collect() }
    });
    trees.collect()
}

/// The ids of the tree under `root`, itself first, and each parent before its `children`.
pub fn descendants(
    root: &str,
    children: impl Fn(&str) -> rusqlite::Result<Vec<String>>,
) -> rusqlite::Result<Vec<String>> {
    let mut ids = vec![root.to_owned()];
    let mut seen = HashSet::from([root.to_owned()]);
    let mut next = 0;
    while let Some(id) = ids.get(next) {
        let found = children(id)?;
        ids.extend(found.into_iter().filter(|child| seen.insert(child.clone())));
        next += 1;
    }
    Ok(ids)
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

    struct Session {
        id: String,
        parent: Option<String>,
    }

    fn sessions(parents: impl IntoIterator<Item = Option<usize>>) -> Vec<Session> {
        let session = |(number, parent): (usize, Option<usize>)| Session {
            id: number.to_string(),
            parent: parent.map(|parent| parent.to_string()),
        };
        parents.into_iter().enumerate().map(session).collect()
    }

    fn link(session: &Session) -> (&str, Option<&str>) {
        (&session.id, session.parent.as_deref())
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
            let mut sessions = sessions(parents);
            let mut listings = Vec::new();
            for _ in 0..2 {
                let mut listed = Vec::new();
                for Tree { root, members } in trees(&sessions, link) {
                    let mut above = vec![root];
                    for member in members {
                        let parent = member.parent.as_deref().unwrap_or_default();
                        prop_assert!(member.id == root || above.contains(&parent));
                        above.push(&member.id);
                        listed.push((root.to_owned(), member.id.clone()));
                    }
                }
                prop_assert_eq!(listed.len(), sessions.len());
                listed.sort();
                listings.push(listed);
                sessions.reverse();
            }
            prop_assert_eq!(&listings[0], &listings[1]);
        }
    }

    #[test]
    fn a_long_loop_is_one_tree_under_its_least_id() {
        let length = 50_000;
        let sessions = sessions((0..length).map(|number| Some((number + 1) % length)));
        let [tree] = &trees(&sessions, link)[..] else { panic!("one tree") };
        assert_eq!((tree.root, tree.members.len()), ("0", length));
    }

    #[test]
    fn descending_a_loop_meets_each_session_once() {
        let children = |id: &str| Ok(vec![if id == "a" { "b" } else { "a" }.to_owned()]);
        assert_eq!(descendants("a", children).unwrap(), ["a", "b"]);
    }
}
