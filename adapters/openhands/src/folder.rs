//! The folder of a session or of a subagent.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Peek, Timestamp, json, walk};

use crate::clock;

pub const STATE: &str = "base_state.json";
pub const EVENTS: &str = "events";
pub const SUBAGENTS: &str = "subagents";

/// How much of a file is searched for a field before the file is read in full.
pub const PEEK_BYTES: usize = 32 << 20;

/// A folder, known by its state file, which may be absent or have another name.
pub struct Folder {
    pub state: PathBuf,
}

impl Folder {
    pub fn at(path: &Path) -> Self {
        Self { state: path.join(STATE) }
    }

    fn path(&self) -> &Path {
        self.state.parent().unwrap_or(&self.state)
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// The id as 32 digits, which is how the harness prints it and names the folder.
    pub fn id(&self) -> String {
        match json::find_str(&Peek::open(&self.state).head(1024), &["id"]) {
            Some(id) if !id.is_empty() => id.replace('-', ""),
            _ => self.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// The folder of the top-level session.
    pub fn session(&self) -> Self {
        match self.path().parent().filter(|parent| parent.ends_with(SUBAGENTS)) {
            Some(subagents) => Self { state: subagents.with_file_name(STATE) }.session(),
            None => Self { state: self.state.clone() },
        }
    }

    /// The event files, without a report of what cannot be listed.
    pub fn events(&self) -> Vec<EventFile> {
        EventFile::in_order(walk(&self.join(EVENTS), 1).entries)
    }

    /// A key that a session shares with its forks and with no other, made from its first event.
    pub fn family(&self) -> Key {
        match self.events().first() {
            Some(first) => Key::new(&first.id),
            None => Key::new(&self.id()),
        }
    }
}

/// A file named `event-<index>-<id>.json`.
pub struct EventFile {
    pub path: PathBuf,
    pub index: u64,
    id: String,
}

/// What is needed of an event before it is read.
pub struct Glance {
    pub local_time: Option<Timestamp>,
    pub response_id: Option<String>,
}

impl EventFile {
    pub fn in_order(entries: Vec<Entry>) -> Vec<Self> {
        let mut files: Vec<_> = entries.into_iter().filter_map(Self::new).collect();
        files.sort_by_key(|file| file.index);
        files
    }

    fn new(entry: Entry) -> Option<Self> {
        let name = entry.name().strip_prefix("event-")?.strip_suffix(".json")?;
        let (index, id) = name.split_once('-')?;
        Some(Self { index: index.parse().ok()?, id: id.to_owned(), path: entry.path })
    }

    pub fn glance(&self) -> Glance {
        let mut peek = Peek::open(&self.path);
        let event = peek.head(PEEK_BYTES);
        Glance {
            local_time: json::find_str(&event, &["timestamp"]).and_then(|it| clock::as_utc(&it)),
            response_id: json::find_str(&event, &["llm_response_id"]).map(String::from),
        }
    }
}
