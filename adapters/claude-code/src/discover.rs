//! Where the files are.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Listing, Source, walk};

use crate::head::Head;

const PROJECTS: &str = "projects";
const SUBAGENTS: &str = "subagents";
/// How deep `subagents/` is searched. Links cannot make a walk loop, so there is no limit.
pub(crate) const ANY_DEPTH: usize = usize::MAX;

/// What a source consists of. Discovery has seen that already, and says so in [`Source::part`] to
/// spare the reading a failed system call for each session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    File,
    FileAndFolder,
    /// A session's folder that has outlived its main file.
    Folder,
}

impl Layout {
    pub(crate) fn of(source: &Source) -> Self {
        let known = [Self::FileAndFolder, Self::Folder];
        let named = known.into_iter().find(|layout| layout.part() == source.part.as_deref());
        named.unwrap_or(Self::File)
    }

    fn part(self) -> Option<&'static str> {
        match self {
            Self::File => None,
            Self::FileAndFolder => Some("file-and-folder"),
            Self::Folder => Some("folder"),
        }
    }

    /// The folder of subagents that belongs to a source at `path`.
    pub(crate) fn subagents(self, path: &Path) -> Option<PathBuf> {
        match self {
            Self::File => None,
            Self::FileAndFolder => Some(path.with_extension("").join(SUBAGENTS)),
            Self::Folder => Some(path.join(SUBAGENTS)),
        }
    }
}

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let root = listing.root(PROJECTS);
    let home = listing.home().to_owned();
    let entries = listing.walk(&root, 2);
    let listed: HashSet<&OsStr> = entries.iter().map(|entry| entry.path.as_os_str()).collect();
    let is_listed = |path: PathBuf| listed.contains(path.as_os_str());

    listing.add_each(&entries, |entry| {
        if entry.is_folder {
            let orphaned = entry.depth == 2 && !is_listed(entry.path.with_added_extension("jsonl"));
            return orphaned.then(|| orphan(entry, &home)).flatten();
        }
        (entry.path.extension()? == "jsonl").then(|| {
            let has_folder = is_listed(entry.path.with_extension(""));
            with_folder(Head::look(&entry.path, &home).1, has_folder)
        })
    });
}

pub(crate) fn identify(file: &Path) -> Vec<Source> {
    let file_in_full = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let project = file_in_full.parent().unwrap_or(&file_in_full);
    let projects = project.parent().filter(|folder| folder.ends_with(PROJECTS));
    let home = projects.and_then(Path::parent).unwrap_or(project);

    let (head, source) = Head::look(file, home);
    if !head.recognised {
        return Vec::new();
    }
    let mut sources = vec![with_folder(source, file.with_extension("").is_dir())];
    if head.flat_layout && !head.sidechain {
        let session = sources[0].session_id.clone();
        let beside = walk(project, 1).entries;
        let agents = beside.iter().filter(|entry| agent_named(&entry.path).is_some());
        let agents = agents.map(|entry| Head::look(&entry.path, home).1);
        sources.extend(agents.filter(|agent| agent.session_id == session));
    }
    sources
}

fn with_folder(source: Source, has_folder: bool) -> Source {
    source.part(if has_folder { Layout::FileAndFolder } else { Layout::File }.part())
}

/// Its lineage stays unknown: a subagent may repeat rows of the main file that is gone.
fn orphan(folder: &Entry, home: &Path) -> Option<Source> {
    let below = walk(&folder.path.join(SUBAGENTS), ANY_DEPTH).entries;
    let files = below.iter().filter(|entry| is_side_transcript(entry));
    let first = files.map(|entry| Head::look(&entry.path, home).1.started).min()?;
    let source = Source::new(&folder.path).part(Layout::Folder.part());
    Some(source.session_id(Some(folder.name())).started(first))
}

/// Whether an entry below `subagents/` holds rows.
pub(crate) fn is_side_transcript(entry: &Entry) -> bool {
    !entry.is_folder && (agent_named(&entry.path).is_some() || entry.name() == "calls.jsonl.record")
}

/// The id in the name of `agent-<id>.jsonl`.
pub(crate) fn agent_named(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// Whether `file` lies in some session's folder of subagents.
pub(crate) fn is_nested(file: &Path) -> bool {
    file.iter().any(|part| part == SUBAGENTS)
}
