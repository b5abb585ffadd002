//! Finds the threads that a rollout refers to, while that rollout is being read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use harnesslens_adapter_api::Timestamp;

use crate::name::Name;
use crate::thread::Thread;
use crate::{family, home};

/// A name's date is local, so its midnight can be a day and 14 hours from a moment on that date.
const DATE_SLACK_MILLIS: u64 = 2 * 24 * 60 * 60 * 1000;
/// How far a file's time may lag behind the clock.
const TIME_SLACK: Duration = Duration::from_secs(1);

/// The rollouts of one home.
struct Index {
    listed: SystemTime,
    files: HashMap<String, PathBuf>,
    /// The rollouts that have not been looked at, by the start of the day in their names.
    unseen: BTreeMap<Option<Timestamp>, Vec<PathBuf>>,
    /// The subagents among the others, by their parent and the path that it gave them.
    children: HashMap<(String, String), Vec<Child>>,
}

struct Child {
    id: String,
    day: Option<Timestamp>,
    started: Option<Timestamp>,
}

/// The relatives of the thread in one rollout.
pub(crate) struct Relatives {
    home: PathBuf,
}

/// Listing a home anew for each of its rollouts would take quadratic time.
static INDEXES: Mutex<BTreeMap<PathBuf, Index>> = Mutex::new(BTreeMap::new());

impl Relatives {
    /// Lists the home of `file`, unless the last listing is recent enough.
    pub fn new(file: &Path) -> Option<Self> {
        let home = home::around(file)?;
        let mut indexes = INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
        if indexes.get(&home).is_none_or(|index| index.predates(file)) {
            indexes.insert(home.clone(), Index::list(&home));
        }
        Some(Self { home })
    }

    /// The oldest known thread in the line of forks that leads to `id`.
    pub fn first_ancestor(&self, id: &str) -> String {
        let mut passed = HashSet::new();
        let mut id = id.to_owned();
        while passed.insert(id.clone())
            && let Some(original) = self.file_of(&id).and_then(|file| thread(&file).forked_from)
        {
            id = original;
        }
        id
    }

    /// The id of the subagent that `parent` started as `agent_path`, such as `/root/tests`. A path
    /// can be used again, so the one that started nearest to `time` is meant.
    pub fn child(&self, parent: &str, agent_path: &str, time: Timestamp) -> Option<String> {
        let mut indexes = INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
        let index = indexes.get_mut(&self.home)?;
        index.look_near(time);
        let named = index.children.get(&(parent.to_owned(), agent_path.to_owned()))?;
        let nearest =
            named.iter().filter(|child| is_near(child.day, time)).min_by_key(|child| {
                (child.started.map_or(u64::MAX, |started| distance(started, time)), child.day)
            })?;
        Some(nearest.id.clone())
    }

    fn file_of(&self, id: &str) -> Option<PathBuf> {
        let indexes = INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
        indexes.get(&self.home)?.files.get(id).cloned()
    }
}

impl Index {
    fn list(home: &Path) -> Self {
        let mut index = Self {
            listed: SystemTime::now(),
            files: HashMap::new(),
            unseen: BTreeMap::new(),
            children: HashMap::new(),
        };
        for file in home::rollouts(home) {
            let day = Name::parse(&file).and_then(|name| name.midnight());
            index.files.insert(family::thread_id(&file), file.clone());
            index.unseen.entry(day).or_default().push(file);
        }
        index
    }

    /// Whether `file` has come or been written since the listing, and so may name newer threads.
    fn predates(&self, file: &Path) -> bool {
        let written = file.metadata().and_then(|metadata| metadata.modified());
        written.is_ok_and(|it| it >= self.listed - TIME_SLACK && it <= SystemTime::now())
            || !self.files.contains_key(&family::thread_id(file))
    }

    /// Looks at the rollouts that can have begun at `time`.
    fn look_near(&mut self, time: Timestamp) {
        for (day, files) in self.unseen.extract_if(.., |&day, _| is_near(day, time)) {
            for thread in files.iter().map(|file| thread(file)) {
                if let Some(parent) = thread.parent().map(str::to_owned)
                    && let Some(agent_path) = thread.agent_path
                {
                    let child = Child { id: thread.id, day, started: thread.started };
                    self.children.entry((parent, agent_path)).or_default().push(child);
                }
            }
        }
    }
}

/// The thread in `file`, which Codex may have moved since the listing.
fn thread(file: &Path) -> Thread {
    family::thread(home::moved(file).as_deref().unwrap_or(file))
}

/// Whether a rollout that is named after `day` can have begun at `time`.
fn is_near(day: Option<Timestamp>, time: Timestamp) -> bool {
    day.is_none_or(|day| distance(day, time) < DATE_SLACK_MILLIS)
}

fn distance(one: Timestamp, other: Timestamp) -> u64 {
    one.millis().abs_diff(other.millis())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const TIME: &str = "2026-11-30T09:00:00.000Z";

    fn write_subagent(home: &Path, id: &str, parent: &str) -> PathBuf {
        let source = format!(
            r#"{{"subagent":{{"thread_spawn":{{"parent_thread_id":"{parent}","agent_path":"/root/a"}}}}}}"#
        );
        let meta = format!(
            r#"{{"type":"session_meta","payload":{{"id":"{id}","timestamp":"{TIME}","source":{source}}}}}"#
        );
        let file = home.join(home::LIVE).join(format!("{id}.jsonl"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, meta + "\n").unwrap();
        file
    }

    #[test]
    fn each_parent_finds_its_own_subagent_even_if_that_is_new() {
        let home = tempfile::tempdir().unwrap();
        let child_of = |file: &Path, parent| {
            Relatives::new(file)?.child(parent, "/root/a", Timestamp::parse(TIME)?)
        };
        let first = write_subagent(home.path(), "first", "main");
        assert_eq!(child_of(&first, "first"), None);

        write_subagent(home.path(), "second", "first");
        write_subagent(home.path(), "first", "main");
        assert_eq!(child_of(&first, "first").as_deref(), Some("second"));
        assert_eq!(child_of(&first, "main").as_deref(), Some("first"));
    }
}
