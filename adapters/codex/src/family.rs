//! How the threads of a home are related, where a rollout does not say so itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use harnesslens_adapter_api::Peek;

use crate::mend::FORMER_MAX_NESTING;
use crate::name::Name;
use crate::thread::{Role, Thread};

/// The session of a subagent.
pub(crate) struct Root {
    pub session: String,
    /// The one that older exports have it in, if that is another.
    pub former_session: Option<String>,
}

impl Root {
    pub fn new(session: &str) -> Self {
        Self { session: session.to_owned(), former_session: None }
    }
}

pub(crate) struct Family<'f> {
    files: HashMap<String, &'f Path>,
    climbed: Mutex<HashMap<String, Climbed>>,
}

/// A thread that has been passed on the way to a session.
struct Climbed {
    /// The next thread up, if there is one.
    above: Option<String>,
    session: String,
}

impl<'f> Family<'f> {
    pub fn new(files: &'f [PathBuf]) -> Self {
        let files = files.iter().map(|file| (thread_id(file), file.as_path())).collect();
        Self { files, climbed: Mutex::default() }
    }

    /// The top-level thread at or above `id`, or else the highest that is known. Where parents
    /// form a cycle, it is the least id on the cycle.
    pub fn root_above(&self, id: &str) -> Root {
        let mut climbed = self.climbed.lock().unwrap_or_else(PoisonError::into_inner);
        let session = self.climb(id, &mut climbed);
        let upwards = std::iter::successors(Some(id), |id| climbed.get(*id)?.above.as_deref());
        let former = upwards.take(FORMER_MAX_NESTING + 1).last();
        let former_session = former.filter(|former| *former != session).map(str::to_owned);
        Root { session, former_session }
    }

    fn climb(&self, id: &str, climbed: &mut HashMap<String, Climbed>) -> String {
        let mut path: Vec<(String, Option<String>)> = Vec::new();
        let mut positions = HashMap::new();
        let mut id = id.to_owned();
        let session = loop {
            if let Some(known) = climbed.get(&id) {
                break known.session.clone();
            }
            if let Some(cycle_start) = positions.insert(id.clone(), path.len()) {
                let cycle = path[cycle_start..].iter().map(|(id, _)| id);
                break cycle.min().unwrap_or(&id).clone();
            }
            match self.thread(&id).map(|thread| thread.role) {
                Some(Role::Subagent { session: Some(session), .. }) => {
                    path.push((id, Some(session.clone())));
                    break session;
                }
                Some(Role::Subagent { parent: Some(parent), .. }) => {
                    path.push((id, Some(parent.clone())));
                    id = parent;
                }
                _ => {
                    path.push((id.clone(), None));
                    break id;
                }
            }
        };
        for (id, above) in path {
            climbed.insert(id, Climbed { above, session: session.clone() });
        }
        session
    }

    fn thread(&self, id: &str) -> Option<Thread> {
        self.files.get(id).map(|file| thread(file))
    }
}

pub(crate) fn thread(file: &Path) -> Thread {
    Thread::read(file, &mut Peek::open(file))
}

pub(crate) fn thread_id(file: &Path) -> String {
    match Name::parse(file) {
        Some(name) => name.thread,
        None => thread(file).id,
    }
}
