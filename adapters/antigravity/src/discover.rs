//! Finds the conversations of a home or of a named file, and makes one source of each family.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use harnesslens_adapter_api::{Key, Listing, Peek, Source};

use crate::family::{Family, Member};
use crate::folder::{Folder, Opening};
use crate::kinship::{self, Glance, Kinship};
use crate::store;
use crate::workspace::Index;

pub(crate) fn home(listing: &mut Listing<'_>) {
    let brain = listing.root("brain");
    let ids = conversation_ids(&brain, listing);
    let mut kinship = Kinship::new(survey(listing, ids, |id| Glance::at(&brain, id)));
    store::report_unread(&brain, &kinship, listing);

    let index = Index::read(&brain);
    for (file, cause) in &index.unreadable {
        listing.unreadable(file, cause);
    }
    let possible_parents = kinship.possible_parents(|id| index.is_typed_into(id));
    let invoked = |id: &str| Some(kinship::invoked_children(&kinship.0.get(id)?.transcript));
    for (parent, children) in survey(listing, possible_parents, invoked) {
        kinship.adopt(&parent, &children);
    }

    for mut family in kinship.families() {
        let session_id =
            family.members.first().map(|head| head.parent.as_ref().unwrap_or(&head.id));
        let Some(session_id) = session_id.cloned() else { continue };
        family.workspaces = index.workspaces(&session_id);
        if let Some(source) = source(&kinship, session_id, &family) {
            listing.add(source);
        }
    }
}

fn conversation_ids(brain: &Path, listing: &mut Listing<'_>) -> Vec<String> {
    let mut ids = Vec::new();
    for folder in listing.walk(brain, 1).into_iter().filter(|entry| entry.is_folder) {
        if folder.path.ends_with(folder.name()) {
            ids.push(folder.name().to_owned());
        } else {
            listing
                .unreadable(&folder.path, "its name is the conversation's id, and is not Unicode");
        }
    }
    ids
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
    let session_id = kinship::top_level(id, |id| Glance::at(brain, id)?.parent);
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
        let parent = parent.or(glance.parent.clone()).filter(|_| id != session_id);
        members.push(Member { id: id.clone(), parent });
        kinship.0.insert(id, glance);
    }
    let workspaces = Index::read(brain).workspaces(&session_id);
    source(&kinship, session_id, &Family { workspaces, members, is_cycle: false })
}
