//! Finds the conversations of a home or of a named file, and makes one source of each family.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use harnesslens_adapter_api::{Key, Listing, Peek, Source};

use crate::ancestry::{self, Ancestry, Outline};
use crate::family::{Family, Member};
use crate::folder::{Folder, Opening};
use crate::store;
use crate::workspace::Index;

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let brain = listing.root("brain");
    let ids = conversation_ids(&brain, listing);
    let mut ancestry = Ancestry::new(look_at_each(listing, ids, |id| Outline::read(&brain, id)));
    store::report_unread(&brain, &ancestry, listing);

    let index = Index::read(&brain, Some(listing));
    let possible_parents = ancestry.possible_parents(|id| index.is_typed_into(id));
    let invoked = look_at_each(listing, possible_parents, |id| {
        Some(ancestry::invoked_children(&ancestry.outlines.get(id)?.transcript))
    });
    for (parent, children) in invoked {
        ancestry.adopt(&parent, &children);
    }

    for mut family in ancestry.families() {
        let session_id =
            family.members.first().map(|head| head.parent.as_ref().unwrap_or(&head.id));
        let Some(session_id) = session_id.cloned() else { continue };
        family.workspaces = index.workspaces(&session_id);
        if let Some(source) = source(&ancestry, session_id, &family) {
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
fn look_at_each<T: Send + Sync>(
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

fn source(ancestry: &Ancestry, session_id: String, family: &Family) -> Option<Source> {
    let outlines: Vec<_> =
        family.members.iter().filter_map(|member| ancestry.outlines.get(&member.id)).collect();
    let head = outlines.first()?;
    let source = Source::new(&head.transcript)
        .part(Some(family.encode()))
        .started(head.started)
        .bytes(Some(outlines.iter().map(|outline| outline.bytes).fold(0, u64::saturating_add)))
        .inputs(outlines.iter().filter_map(|outline| outline.transcript.parent()))
        .lineage([Key::new(&session_id)]);
    Some(source.session_id(Some(session_id)))
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let opening = Opening::read(file)?;
    let placed = std::path::absolute(file).ok();
    match placed.as_deref().and_then(Folder::around) {
        Some((brain, id)) => in_place(brain, id),
        None => Some(loose(file, &opening)),
    }
}

/// A transcript outside its folder has no id, so its first step's fingerprint is used.
fn loose(file: &Path, opening: &Opening) -> Source {
    let source = Peek::open(file).source().started(opening.time).lineage([opening.fingerprint]);
    source.session_id(Some(opening.fingerprint.to_string()))
}

/// One conversation with its descendants, found without a look at the rest of the home.
fn in_place(brain: &Path, id: &str) -> Option<Source> {
    let session_id = ancestry::top_level(id, |id| Outline::read(brain, id)?.parent);
    let mut ancestry = Ancestry::new(BTreeMap::new());
    let mut members = Vec::new();
    let mut next = vec![(id.to_owned(), None)];
    while let Some((id, parent)) = next.pop() {
        if ancestry.outlines.contains_key(&id) {
            continue;
        }
        let Some(outline) = Outline::read(brain, &id) else { continue };
        let mut children = ancestry::invoked_children(&outline.transcript);
        children.extend(outline.noted_children.iter().cloned());
        children.retain(|child| ancestry::is_folder_name(child));
        children.sort_unstable();
        next.extend(children.into_iter().rev().map(|child| (child, Some(id.clone()))));
        let parent = parent.or(outline.parent.clone()).filter(|_| id != session_id);
        members.push(Member { id: id.clone(), parent });
        ancestry.outlines.insert(id, outline);
    }
    let workspaces = Index::read(brain, None).workspaces(&session_id);
    source(&ancestry, session_id, &Family { workspaces, members, is_cycle: false })
}
