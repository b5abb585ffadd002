//! Which conversation started which.
//!
//! Three things can tell, and the cheapest is tried first: a child's step 0 is mail from its
//! parent; newer builds leave a note in the parent's folder; and the result of `invoke_subagent`
//! names the children. The last means reading whole transcripts, so it is done only for those that
//! began no later than a conversation whose parent is not yet known.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Peek, Timestamp, json};

use crate::family::{Family, Member};
use crate::folder::Folder;
use crate::pairing::slots_after;
use crate::record::{Kind, Step};
use crate::{outcome, tool};

/// What a look into a conversation's folder shows.
pub(crate) struct Outline {
    pub transcript: PathBuf,
    pub started: Option<Timestamp>,
    pub bytes: u64,
    pub has_steps: bool,
    pub parent: Option<String>,
    pub noted_children: Vec<String>,
}

impl Outline {
    pub fn read(brain: &Path, id: &str) -> Option<Self> {
        let folder = Folder::new(brain, id);
        let transcript = folder.transcript()?;
        let opening = folder.opening();
        let has_steps = opening.is_some();
        let started = opening.as_ref().and_then(|opening| opening.time);
        let sender = opening.and_then(|opening| opening.sender);
        Some(Self {
            started,
            has_steps,
            bytes: transcript.metadata().map_or(0, |file| file.len()),
            parent: sender.filter(|sender| is_conversation(brain, sender)),
            noted_children: folder.noted_children(),
            transcript,
        })
    }
}

/// Whether the sender of a piece of mail is a conversation, as opposed to the system or a task.
fn is_conversation(brain: &Path, sender: &str) -> bool {
    is_folder_name(sender) && (is_uuid(sender) || brain.join(sender).is_dir())
}

/// Whether an id from a transcript stays inside `brain` when it is joined to it.
pub(crate) fn is_folder_name(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// The children that the results of `invoke_subagent` name in a transcript.
pub(crate) fn invoked_children(transcript: &Path) -> Vec<String> {
    let mut children = Vec::new();
    let mut slots = HashSet::new();
    Peek::open(transcript).find_line(usize::MAX, |line| {
        if slots.is_empty() && !line.contains(tool::INVOKE_SUBAGENT) {
            return None;
        }
        let step: Step<'_> = json::parse(line).ok()?;
        let index = step.step_index?;
        if slots.remove(&index) && step.kind() == Kind::ToolResult {
            let named = step.content.iter().flat_map(outcome::children);
            children.extend(named.map(|child| child.id));
        }
        let calls = step.tool_calls.iter().flatten().zip(slots_after(index));
        slots.extend(
            calls.filter(|(call, _)| call.name == tool::INVOKE_SUBAGENT).map(|(_, slot)| slot),
        );
        None::<()>
    });
    children
}

/// The conversations of a home, by id.
pub(crate) struct Ancestry {
    pub outlines: BTreeMap<String, Outline>,
}

impl Ancestry {
    /// Starts from what the conversations say of themselves, and adds the notes of their parents.
    pub fn new(outlines: BTreeMap<String, Outline>) -> Self {
        let notes =
            outlines.iter().map(|(id, outline)| (id.clone(), outline.noted_children.clone()));
        let notes: Vec<_> = notes.filter(|(_, children)| !children.is_empty()).collect();
        let mut ancestry = Self { outlines };
        for (parent, children) in notes {
            ancestry.adopt(&parent, &children);
        }
        ancestry
    }

    pub fn adopt(&mut self, parent: &str, children: &[String]) {
        for child in children.iter().filter(|child| *child != parent) {
            if let Some(child) = self.outlines.get_mut(child) {
                child.parent.get_or_insert_with(|| parent.to_owned());
            }
        }
    }

    /// The conversations that could have started one which has no parent yet and which nobody is
    /// known to have typed into.
    pub fn possible_parents(&self, is_typed_into: impl Fn(&str) -> bool) -> Vec<String> {
        let open = self
            .outlines
            .iter()
            .filter(|(id, outline)| outline.parent.is_none() && !is_typed_into(id));
        let Some((newest, last)) = open.max_by_key(|(_, outline)| outline.started) else {
            return Vec::new();
        };
        let earlier = self.outlines.iter().filter(|(_, outline)| outline.started <= last.started);
        let has_twin =
            earlier.clone().any(|(id, other)| id != newest && other.started == last.started);
        earlier.map(|(id, _)| id).filter(|id| has_twin || *id != newest).cloned().collect()
    }

    /// Each conversation whose parent is not here, followed by its descendants.
    pub fn families(&self) -> Vec<Family> {
        let mut children = HashMap::<&str, Vec<&str>>::new();
        let mut heads = Vec::new();
        for (id, outline) in &self.outlines {
            match outline.parent.as_deref() {
                Some(parent) if self.outlines.contains_key(parent) => {
                    children.entry(parent).or_default().push(id);
                }
                absent => heads.push((id.as_str(), absent)),
            }
        }
        let mut placed = HashSet::new();
        let mut families = Vec::new();
        for (id, absent_parent) in heads {
            let members = descend(id, absent_parent, &children, &mut placed);
            families.push(Family { members, ..Family::default() });
        }
        // What is left lies on a cycle of parents, or below one.
        for id in self.outlines.keys() {
            if !placed.contains(id) {
                let head = top_level(id, |id| self.outlines.get(id)?.parent.clone());
                let members = descend(&head, None, &children, &mut placed);
                families.push(Family { members, is_cycle: true, ..Family::default() });
            }
        }
        families
    }
}

/// `head` and those of its descendants that are not yet `placed`, each parent before its children.
fn descend(
    head: &str,
    absent_parent: Option<&str>,
    children: &HashMap<&str, Vec<&str>>,
    placed: &mut HashSet<String>,
) -> Vec<Member> {
    let mut members = Vec::new();
    let mut next = vec![(head, absent_parent)];
    while let Some((id, parent)) = next.pop() {
        if placed.insert(id.to_owned()) {
            members.push(Member { id: id.into(), parent: parent.map(str::to_owned) });
            let own = children.get(id).into_iter().flatten().rev();
            next.extend(own.map(|&child| (child, Some(id))));
        }
    }
    members
}

/// The ancestor of `id` that has no parent. In a cycle of parents, the least id is used.
pub(crate) fn top_level(id: &str, parent_of: impl Fn(&str) -> Option<String>) -> String {
    let mut path = Vec::new();
    let mut passed = HashSet::new();
    let mut id = id.to_owned();
    while passed.insert(id.clone()) {
        let Some(parent) = parent_of(&id) else { return id };
        path.push(std::mem::replace(&mut id, parent));
    }
    path.into_iter().skip_while(|member| *member != id).min().unwrap_or(id)
}
