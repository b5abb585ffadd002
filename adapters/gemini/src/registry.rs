//! `projects.json`, which maps each project's root to the name of its folder.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use harnesslens_adapter_api::{Sink, Str, json};
use serde::Deserialize;
use sha2::{Digest, Sha256};

const MAX_BYTES: usize = 16 << 20;

/// The size of a file and the time of its last change.
type Version = (u64, SystemTime);

#[derive(Deserialize)]
struct Registry<'a> {
    #[serde(borrow, default)]
    projects: BTreeMap<Str<'a>, Str<'a>>,
}

/// The roots in one version of the file.
#[derive(Default)]
struct Roots {
    version: Option<Version>,
    by_folder: HashMap<String, String>,
    /// An older folder is named by the root's hash.
    by_hash: HashMap<String, String>,
}

impl Roots {
    fn parse(json: &str, version: Option<Version>) -> Option<Self> {
        let Registry { projects } = json::parse(json).ok()?;
        let mut roots = Self { version, ..Self::default() };
        for (root, folder) in projects {
            roots.by_folder.entry(folder.to_string()).or_insert_with(|| root.to_string());
            roots.by_hash.insert(format!("{:x}", Sha256::digest(&*root)), root.to_string());
        }
        Some(roots)
    }
}

/// The root of the project that has this `folder`, or else this `hash`.
pub fn root(home: &Path, folder: &str, hash: Option<&str>, out: &mut Sink<'_>) -> Option<String> {
    // Parsing all projects anew for each session would take quadratic time.
    static PARSED: Mutex<BTreeMap<PathBuf, Roots>> = Mutex::new(BTreeMap::new());

    let path = home.join("projects.json");
    let version = path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
    let mut peek = out.consult(&path)?;
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let roots = parsed.entry(path.clone()).or_default();
    if version.is_none() || roots.version != version {
        let Some(current) = Roots::parse(&peek.head(MAX_BYTES), version) else {
            // The sink may wait for the host, which may wait for a thread that needs the lock.
            drop(parsed);
            out.unreadable(&path, "it is not a list of projects");
            return None;
        };
        *roots = current;
    }
    let by_hash = || roots.by_hash.get(&hash?.to_ascii_lowercase());
    roots.by_folder.get(folder).or_else(by_hash).cloned()
}
