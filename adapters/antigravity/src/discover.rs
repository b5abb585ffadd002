//! Finds the conversations of a home or of a named file, and makes one source of each family.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use harnesslens_adapter_api::{Key, Listing, Peek, Source};

use crate::family::{Family, Member};
use crate::folder::{Folder, Opening};
use crate::kinship::{self, Glance, Kinship};
use crate::workspace;

pub(crate) fn home(listing: &mut Listing<'_>) {
    let brain = listing.root("brain");
    let folders = listing.walk(&brain, 1).into_iter().filter(|entry| entry.is_folder);
    let ids = folders.map(|folder| folder.name().to_owned()).collect();
    let mut kinship = Kinship::new(survey(listing, ids, |id| Glance::at(&brain, id)));

    let history = workspace::history(&brain);
    let possible_parents = kinship.possible_parents(|id| history.contains_key(id));
    let invoked = |id: &str| Some(kinship::invoked_children(&kinship.0.get(id)?.transcript));
    for (parent, children) in survey(listing, possible_parents, invoked) {
        kinship.adopt(&parent, &children);
    }

    for members in kinship.families() {
        let session_id = members.first().map(|head| head.parent.as_ref().unwrap_or(&head.id));
        let Some(session_id) = session_id.cloned() else { continue };
        let workspaces = history.get(&session_id).cloned().unwrap_or_default();
        if let Some(source) = source(&kinship, session_id, &Family { workspaces, members }) {
            listing.add(source);
        }
    }
}

/// What `look` finds for each conversation. It runs on the listing's threads, and adds no source.
fn survey<T: Send + Sync>(
    listing: &mut Listing<'_>,
    ids: Vec<String>,
    look: impl Fn(&str) -> Option<T> + Sync,
) -> BTreeMap<String, T> {
    let slots: Vec<_> = ids.into_iter().map(|id| (id, OnceLock::new())).collect();
    listing.add_each(&slots, |(id, slot)| {
        slot.get_or_init(|| look(id));
        None
    });
    slots.into_iter().filter_map(|(id, slot)| Some((id, slot.into_inner()??))).collect()
}

fn source(kinship: &Kinship, session_id: String, family: &Family) -> Option<Source> {
    let glances = || family.members.iter().filter_map(|member| kinship.0.get(&member.id));
    let head = glances().next()?;
    let source = Source::new(&head.transcript)
        .part(Some(family.encode()))
        .started(head.started)
        .bytes(Some(glances().map(|glance| glance.bytes).fold(0, u64::saturating_add)))
        .lineage([Key::new(&session_id)]);
    Some(source.session_id(Some(session_id)))
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let opening = Opening::of(file)?;
    let placed = std::path::absolute(file).ok();
    match placed.as_deref().and_then(Folder::around) {
        Some((brain, id)) => in_place(brain, id),
        None => Some(loose(file, &opening)),
    }
}

/// A transcript outside its folder has lost its only id, and is named after its first step.
fn loose(file: &Path, opening: &Opening) -> Source {
    let source = Peek::open(file).source().started(opening.time).lineage([opening.fingerprint]);
    source.session_id(Some(opening.fingerprint.to_string()))
}

/// One conversation with its descendants, found without a look at the rest of the home.
fn in_place(brain: &Path, id: &str) -> Option<Source> {
    let mut kinship = Kinship(BTreeMap::new());
    let mut members = Vec::new();
    let mut next = vec![(id.to_owned(), None)];
    while let Some((id, parent)) = next.pop() {
        let is_new = !kinship.0.contains_key(&id);
        let Some(glance) = is_new.then(|| Glance::at(brain, &id)).flatten() else { continue };
        let mut children = kinship::invoked_children(&glance.transcript);
        children.extend(glance.noted_children.iter().cloned());
        children.retain(|child| kinship::is_folder_name(child));
        children.sort_unstable();
        next.extend(children.into_iter().rev().map(|child| (child, Some(id.clone()))));
        members.push(Member { id: id.clone(), parent: parent.or(glance.parent.clone()) });
        kinship.0.insert(id, glance);
    }
    let session_id = top_level(brain, id);
    let workspaces = workspace::history(brain).remove(&session_id).unwrap_or_default();
    source(&kinship, session_id, &Family { workspaces, members })
}

fn top_level(brain: &Path, id: &str) -> String {
    let mut passed = HashSet::new();
    let mut id = id.to_owned();
    while passed.insert(id.clone())
        && let Some(parent) = Glance::at(brain, &id).and_then(|glance| glance.parent)
    {
        id = parent;
    }
    id
}
