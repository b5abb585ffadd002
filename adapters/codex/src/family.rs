//! How the threads of a home are related, where a rollout does not say so itself.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use harnesslens_adapter_api::{Peek, Timestamp};

use crate::mend::FORMER_MAX_NESTING;
use crate::name::Name;
use crate::thread::{Role, Thread};

/// A name's date is local, so its midnight can be a day and 14 hours from a moment on that date.
const DATE_SLACK_MILLIS: u64 = 2 * 24 * 60 * 60 * 1000;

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

    /// The oldest known thread in the line of forks that leads to `id`.
    pub fn first_ancestor(&self, id: &str) -> String {
        let mut passed = HashSet::new();
        let mut id = id.to_owned();
        while passed.insert(id.clone())
            && let Some(original) = self.thread(&id).and_then(|thread| thread.forked_from)
        {
            id = original;
        }
        id
    }

    fn thread(&self, id: &str) -> Option<Thread> {
        self.files.get(id).map(|file| thread(file))
    }
}

/// Finds the subagents of one thread by the path that they were given, such as `/root/tests`.
pub(crate) struct Children {
    parent: String,
    /// The rollouts that have not been looked at, each with the start of the day in its name.
    unseen: Vec<(PathBuf, Option<Timestamp>)>,
    found: Vec<Thread>,
}

impl Children {
    pub fn new(parent: &str, files: Vec<PathBuf>) -> Self {
        let mut unseen = Vec::new();
        for file in files {
            let day = Name::parse(&file).and_then(|name| name.midnight());
            unseen.push((file, day));
        }
        Self { parent: parent.to_owned(), unseen, found: Vec::new() }
    }

    /// The id of the subagent at `agent_path`. A path can be used again, so the one that started
    /// nearest to `time` is meant.
    pub fn at(&mut self, agent_path: &str, time: Timestamp) -> Option<&str> {
        for (file, _) in self.unseen.extract_if(.., |(_, day)| is_near(*day, time)) {
            let thread = thread(&file);
            if thread.parent() == Some(&self.parent) {
                self.found.push(thread);
            }
        }
        let named = self.found.iter().filter(|it| it.agent_path.as_deref() == Some(agent_path));
        let nearest = named.min_by_key(|child| {
            child.started.map_or(u64::MAX, |started| distance(started, time))
        })?;
        Some(&nearest.id)
    }
}

fn thread(file: &Path) -> Thread {
    Thread::read(file, &mut Peek::open(file))
}

fn thread_id(file: &Path) -> String {
    match Name::parse(file) {
        Some(name) => name.thread,
        None => thread(file).id,
    }
}

/// Whether a rollout that is named after `day` can have begun at `time`.
fn is_near(day: Option<Timestamp>, time: Timestamp) -> bool {
    day.is_none_or(|day| distance(day, time) < DATE_SLACK_MILLIS)
}

fn distance(one: Timestamp, other: Timestamp) -> u64 {
    one.millis().abs_diff(other.millis())
}
