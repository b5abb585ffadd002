//! The subagents of one session that have files of their own, and the ways to find each.

use std::cmp;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Key, Sink, Timestamp, Usage};

use crate::layout;
use crate::look::Look;

/// An index into a family's files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child(usize);

pub struct File {
    pub path: PathBuf,
    /// What it would be called as a session.
    pub session_id: String,
    pub agent_id: String,
    started: Option<Timestamp>,
    pub is_in_own_folder: bool,
    has_entries: bool,
    /// The usage of its events, once reading has begun.
    pub usage: Option<Usage>,
}

pub struct Family<'s> {
    pub session_id: &'s str,
    /// The session's own file, which may be gone.
    path: PathBuf,
    /// When that file was begun. What is older in it is a fork's copy.
    pub started: Option<Timestamp>,
    /// Whether the user named a subagent's file, and not its session's.
    pub is_one_subagent: bool,
    /// The entries that have been read. A subagent that is a fork opens with copies of them.
    pub entries: HashSet<Key>,
    files: Vec<File>,
    by_tail: HashMap<String, Child>,
    by_folder: HashMap<String, Vec<Child>>,
}

impl<'s> Family<'s> {
    /// The session in `path`, with the subagents in the folder of its name.
    pub fn new(session_id: &'s str, path: PathBuf, out: &mut Sink<'_>) -> Self {
        let mut entries = out.walk(&layout::folder_of(&path), layout::DEPTH);
        entries.retain(layout::is_transcript);
        entries.sort_by_key(|entry| entry.depth);
        let mut family = Self {
            session_id,
            path,
            started: None,
            is_one_subagent: false,
            entries: HashSet::new(),
            files: Vec::new(),
            by_tail: HashMap::new(),
            by_folder: HashMap::new(),
        };
        for entry in entries {
            let look = Look::at(&entry.path);
            // A file that cannot be opened looks empty, and reading it says why.
            let is_empty = look.source.bytes == Some(0);
            if !(look.is_recognised() || is_empty || layout::has_session_name(&entry.path)) {
                out.pass_over(&entry.path, "not-a-session");
                continue;
            }
            let child = family.add(look, true);
            for folder in entry.path.iter().rev().take(entry.depth).skip(1) {
                let name = folder.to_string_lossy().into_owned();
                family.by_folder.entry(name).or_default().push(child);
            }
        }
        family
    }

    pub fn add(&mut self, look: Look, is_in_own_folder: bool) -> Child {
        let child = Child(self.files.len());
        let path = look.source.path.to_path_buf();
        let tail = layout::tail(&path.to_string_lossy());
        let session_id = look.source.session_id.unwrap_or_default();
        let agent_id =
            if look.has_header { session_id.clone() } else { Key::new(&tail).to_string() };

        self.by_tail.entry(tail).or_insert(child);
        self.files.push(File {
            path,
            session_id,
            agent_id,
            started: look.source.started,
            is_in_own_folder,
            has_entries: look.has_entries,
            usage: None,
        });
        child
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn agent_id(&self, child: Child) -> &str {
        &self.files[child.0].agent_id
    }

    /// Whether it holds a conversation. It may be empty, or unreadable.
    pub fn has_entries(&self, child: Child) -> bool {
        self.files[child.0].has_entries
    }

    pub fn is_unread(&self, child: Child) -> bool {
        self.files[child.0].usage.is_none()
    }

    /// The file that a result names by its path on the machine that wrote it.
    pub fn named(&mut self, recorded: &str, out: &mut Sink<'_>) -> Option<Child> {
        if let Some(&child) = self.by_tail.get(&layout::tail(recorded)) {
            return Some(child);
        }
        let path = layout::places_of(recorded, &self.path).into_iter().find(|it| out.exists(it))?;
        if let Some(&child) = self.by_tail.get(&layout::tail(&path.to_string_lossy())) {
            return Some(child);
        }
        let look = Look::at(&path);
        let is_other = look.source.session_id.as_deref() != Some(self.session_id);
        (look.is_recognised() && is_other).then(|| self.add(look, false))
    }

    /// The files below a folder called `name`, such as a run's id. The least deep come first.
    fn below(&self, name: &str) -> &[Child] {
        self.by_folder.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those of them that are not subagents of the others.
    pub fn outermost_below(&self, name: &str) -> Vec<Child> {
        let mut folders = HashSet::new();
        let mut outermost = Vec::new();
        for &child in self.below(name) {
            let path = &self.files[child.0].path;
            if !path.ancestors().any(|above| folders.contains(above)) {
                folders.insert(layout::folder_of(path));
                outermost.push(child);
            }
        }
        outermost
    }

    /// The file of the `index`th subagent of a run.
    pub fn in_run(&self, run_id: &str, index: usize) -> Option<Child> {
        let name = format!("run-{index}");
        let folder = Path::new(run_id).join(&name);
        // Both lists hold the file. One is long if the run is large, the other if runs are many.
        let shorter = cmp::min_by_key(self.below(run_id), self.below(&name), |files| files.len());
        shorter.iter().copied().find(|&child| {
            self.file(child).path.parent().is_some_and(|above| above.ends_with(&folder))
        })
    }

    /// The `index`th subagent's file for a result that names no run: one begun `during` the call.
    pub fn begun(&self, during: RangeInclusive<Timestamp>, index: usize) -> Option<Child> {
        self.below(&format!("run-{index}")).iter().copied().find(|&child| {
            let started = self.file(child).started;
            self.is_unread(child) && started.is_some_and(|started| during.contains(&started))
        })
    }

    /// Whether what happened at `time` was copied into this session by a fork.
    pub fn is_copied(&self, time: Option<Timestamp>) -> bool {
        time.is_some() && time < self.started
    }

    /// The files that are known so far.
    pub fn children(&self) -> impl Iterator<Item = Child> + use<> {
        (0..self.files.len()).map(Child)
    }

    pub fn file(&self, child: Child) -> &File {
        &self.files[child.0]
    }

    pub fn set_usage(&mut self, child: Child, usage: Usage) {
        self.files[child.0].usage = Some(usage);
    }
}
