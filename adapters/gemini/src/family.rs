//! Which session a subagent belongs to.
//!
//! A subagent's file lies in a folder that is named after its parent, which may be a subagent too.

use std::collections::{HashMap, HashSet};
use std::iter;
use std::path::Path;

use harnesslens_adapter_api::Entry;

use crate::header;

/// How many parents the first release of the adapter followed, even round a cycle.
const FORMER_DEPTH: usize = 64;

pub struct Family {
    parents: HashMap<String, String>,
    sessions: HashMap<String, String>,
}

impl Family {
    pub fn new<'e>(subagents: impl IntoIterator<Item = &'e Entry>) -> Self {
        let mut parents = HashMap::new();
        for file in subagents {
            parents.insert(header::stem(&file.path), folder_name(&file.path));
        }
        let mut sessions = HashMap::new();
        for id in parents.keys() {
            climb(id, &parents, &mut sessions);
        }
        Self { parents, sessions }
    }

    /// The ancestor that is no subagent, whether or not it has a file. Parents that form a cycle
    /// have none, and the least of their ids names the session.
    pub fn session_of(&self, file: &Path) -> String {
        let parent = folder_name(file);
        self.sessions.get(&parent).cloned().unwrap_or(parent)
    }

    /// The session that stored exports may name for `file`.
    pub fn former_session_of(&self, file: &Path) -> String {
        let parent = folder_name(file);
        let ancestors = iter::successors(Some(&parent), |&id| self.parents.get(id));
        ancestors.take(FORMER_DEPTH).last().unwrap_or(&parent).clone()
    }
}

/// Finds the session of `start`, and notes it for every subagent on the way there.
fn climb(start: &str, parents: &HashMap<String, String>, sessions: &mut HashMap<String, String>) {
    let mut path: Vec<&str> = Vec::new();
    let mut passed = HashSet::new();
    let mut id = start;
    let session = loop {
        if let Some(session) = sessions.get(id) {
            break session.clone();
        }
        let Some(parent) = parents.get(id) else { break id.to_owned() };
        if !passed.insert(id) {
            let cycle = path.iter().copied().skip_while(|&member| member != id);
            break cycle.min().unwrap_or(id).to_owned();
        }
        path.push(id);
        id = parent;
    };
    sessions.extend(path.into_iter().map(|id| (id.to_owned(), session.clone())));
}

fn folder_name(file: &Path) -> String {
    file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}
