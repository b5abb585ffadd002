//! Where the rollouts are, and how they are related.

use std::collections::HashMap;
use std::path::{self, Path};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, json, walk};

use crate::thread::{self, Role, SNIFFED_LINES, Thread};

const ROOTS: [&str; 2] = ["sessions", "archived_sessions"];
/// A rollout lies in `YYYY/MM/DD/`, which leaves two levels for a user's own folders.
const DEPTH: usize = 6;
/// Ends the search for a subagent's root if damaged ids form a loop.
const MAX_NESTING: usize = 64;

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let mut files = Vec::new();
    for root in ROOTS {
        let root = listing.root(root);
        files.extend(listing.walk(&root, DEPTH).into_iter().filter(is_rollout));
    }
    let home = listing.home().to_owned();
    let index = Index::of(&files);
    listing.add_each(&files, |file| {
        Some(source(&file.path, &home, |parent| index.root_above(parent)))
    });
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    Peek::open(file).find_line(SNIFFED_LINES, |line| is_record(line).then_some(()))?;
    let absolute = path::absolute(file).ok()?;
    let root = absolute.ancestors().find(|folder| ROOTS.iter().any(|root| folder.ends_with(root)));
    let home = root.unwrap_or(&absolute).parent()?;
    Some(source(file, home, |parent| {
        let entries = ROOTS.iter().flat_map(|root| walk(&home.join(root), DEPTH).entries);
        Index::of(&entries.filter(is_rollout).collect::<Vec<_>>()).root_above(parent)
    }))
}

fn is_rollout(entry: &Entry) -> bool {
    !entry.is_folder && entry.name().trim_end_matches(".zst").ends_with(".jsonl")
}

fn is_record(line: &str) -> bool {
    let member = match json::find_str(line, &["type"]).as_deref() {
        Some("session_meta") => "id",
        Some("response_item" | "event_msg") => "type",
        Some("turn_context") => "cwd",
        Some("token_usage_record") => "response_id",
        _ => return false,
    };
    json::find(line, &["payload", member]).is_some()
}

/// `root_above` finds the session of a subagent that records only its parent.
fn source(file: &Path, home: &Path, root_above: impl FnOnce(&str) -> String) -> Source {
    let mut peek = Peek::open(file);
    let source = peek.source();
    let thread = Thread::of(file, &mut peek);
    let session = match &thread.role {
        Role::Subagent { session: Some(session), .. } => session.clone(),
        Role::Subagent { parent: Some(parent), .. } => root_above(parent),
        _ => thread.id.clone(),
    };
    let mut kin = vec![Key::new(&thread.id), Key::new(&session)];
    kin.extend(thread.parent().map(Key::new));
    if let Some(original) = &thread.forked_from {
        kin.push(Key::new(original));
        kin.extend(thread::copied_threads(file).iter().map(|id| Key::new(id)));
    }
    kin.sort_unstable();
    kin.dedup();
    source
        .session_id(Some(session))
        .started(thread.started)
        .copied_from_home(thread.forked_from.is_some().then_some(home))
        .lineage(kin)
}

/// The rollouts of a home, by the thread id in their names.
struct Index<'f>(HashMap<&'f str, &'f Path>);

impl<'f> Index<'f> {
    fn of(files: &'f [Entry]) -> Self {
        let named = |file: &'f Entry| Some((thread::id_in_name(&file.path)?, &*file.path));
        Self(files.iter().filter_map(named).collect())
    }

    /// The top-level thread at or above `id`, or else the highest that is known.
    fn root_above(&self, id: &str) -> String {
        let mut id = id.to_owned();
        for _ in 0..MAX_NESTING {
            let Some(file) = self.0.get(id.as_str()) else { break };
            match Thread::of(file, &mut Peek::open(file)).role {
                Role::Subagent { session: Some(session), .. } => return session,
                Role::Subagent { parent: Some(parent), .. } => id = parent,
                _ => break,
            }
        }
        id
    }
}
