//! `session_index.jsonl`, which has the name of each thread of a home.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use harnesslens_adapter_api::{Peek, json};

use crate::home;

const FILE: &str = "session_index.jsonl";

/// Every rollout of a home asks the same index, which would otherwise be read once for each.
static LATEST: Mutex<Option<Index>> = Mutex::new(None);

struct Index {
    version: Version,
    names: HashMap<String, String>,
}

#[derive(PartialEq)]
struct Version {
    path: PathBuf,
    bytes: u64,
    changed: SystemTime,
}

pub(crate) fn of_thread(rollout: &Path, id: &str) -> Option<String> {
    let path = home::around(rollout)?.join(FILE);
    let metadata = path.metadata().ok()?;
    let version = Version { path, bytes: metadata.len(), changed: metadata.modified().ok()? };
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(|index| index.version != version);
    let index = latest.get_or_insert_with(|| Index { names: names_in(&version.path), version });
    index.names.get(id).cloned()
}

/// A thread that is renamed gets a further line.
fn names_in(file: &Path) -> HashMap<String, String> {
    let mut names = HashMap::new();
    Peek::open(file).find_line(usize::MAX, |line| {
        let id = json::find_str(line, &["id"])?;
        names.insert(id.into(), json::find_str(line, &["thread_name"])?.into());
        None::<()>
    });
    names
}
