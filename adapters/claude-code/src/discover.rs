//! Where the files are.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Listing, Source, walk};

use crate::head::Head;
use crate::survey;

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
        let name = source.part.as_deref().and_then(|part| part.lines().next());
        let known = [Self::FileAndFolder, Self::Folder];
        let named = known.into_iter().find(|layout| layout.part() == name);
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
    let reused = reused_ids_in(&entries);

    let look = |entry: &Entry| {
        if entry.is_folder {
            let orphaned = entry.depth == 2 && !is_listed(entry.path.with_added_extension("jsonl"));
            return orphaned.then(|| orphan(entry, &home)).flatten();
        }
        is_transcript(entry).then(|| {
            let has_folder = is_listed(entry.path.with_extension(""));
            with_folder(Head::look(&entry.path, &home).1, has_folder)
        })
    };
    listing.add_each(&entries, |entry| Some(with_reused_ids(look(entry)?, &reused)));
}

pub(crate) fn identify(file: &Path) -> Vec<Source> {
    let file_in_full = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let project = file_in_full.parent().unwrap_or(&file_in_full);
    let projects = projects_around(file);
    let home = projects.as_deref().and_then(Path::parent).unwrap_or(project);

    let (head, source) = Head::look(file, home);
    if !head.recognised {
        return Vec::new();
    }
    let mut sources = vec![with_folder(source, may_be_folder(&file.with_extension("")))];
    if head.flat_layout && !head.sidechain {
        let session = sources[0].session_id.clone();
        let beside = walk(project, 1).entries;
        let agents = beside.iter().filter(|entry| is_agent_file(entry) && !is_aside_history(entry));
        let agents = agents.map(|entry| Head::look(&entry.path, home).1);
        sources.extend(agents.filter(|agent| agent.session_id == session));
    }
    // A copy is held against its original, so the two must have the same keys.
    let reused = match &projects {
        Some(projects) if sources[0].copied_from_home.is_some() => {
            reused_ids_in(&walk(projects, 2).entries)
        }
        _ => Vec::new(),
    };
    sources.into_iter().map(|source| with_reused_ids(source, &reused)).collect()
}

fn is_transcript(entry: &Entry) -> bool {
    !entry.is_folder
        && entry.path.extension().is_some_and(|extension| extension == "jsonl")
        && !is_aside_history(entry)
}

fn reused_ids_in(entries: &[Entry]) -> Vec<String> {
    survey::reused_ids(entries.iter().filter(|it| is_transcript(it)).map(|it| it.path.as_path()))
}

/// Adds `ids` to [`Source::part`], each on a line of its own after the [`Layout`].
fn with_reused_ids(mut source: Source, ids: &[String]) -> Source {
    for id in ids {
        source.part.get_or_insert_default().extend(["\n", id]);
    }
    source
}

/// The message ids that discovery has seen on two calls in the home of `source`.
pub(crate) fn reused_ids(source: &Source) -> impl Iterator<Item = &str> {
    source.part.iter().flat_map(|part| part.lines().skip(1))
}

/// The `projects` folder, if `file` is a session's file in one.
pub(crate) fn projects_around(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.parent()?.parent().filter(|folder| folder.ends_with(PROJECTS)).map(Path::to_owned)
}

/// Where the system cannot tell, reading the folder will report why.
fn may_be_folder(path: &Path) -> bool {
    path.metadata().map_or_else(|error| error.kind() != ErrorKind::NotFound, |it| it.is_dir())
}

fn with_folder(source: Source, has_folder: bool) -> Source {
    source.part(if has_folder { Layout::FileAndFolder } else { Layout::File }.part())
}

/// Its lineage stays unknown: a subagent may repeat rows of the main file that is gone.
fn orphan(folder: &Entry, home: &Path) -> Option<Source> {
    let below = walk(&folder.path.join(SUBAGENTS), ANY_DEPTH);
    let files = below.entries.iter().filter(|it| is_side_transcript(it) && !is_aside_history(it));
    let first = match files.map(|entry| Head::look(&entry.path, home).1.started).min() {
        Some(started) => started,
        None if below.unreadable.is_empty() => return None,
        // Reading it will report what cannot be read.
        None => None,
    };
    let source = Source::new(&folder.path).part(Layout::Folder.part());
    Some(source.session_id(Some(folder.name())).started(first))
}

/// Whether an entry below `subagents/` holds rows.
pub(crate) fn is_side_transcript(entry: &Entry) -> bool {
    is_agent_file(entry) || (!entry.is_folder && entry.name() == "calls.jsonl.record")
}

fn is_agent_file(entry: &Entry) -> bool {
    !entry.is_folder && agent_in(entry.name()).is_some()
}

/// Whether `entry` keeps the history of a side chat, and is no subagent despite its name.
pub(crate) fn is_aside_history(entry: &Entry) -> bool {
    agent_in(entry.name())
        .is_some_and(|id| id.starts_with("aside_chat-") && id.ends_with("-history"))
}

/// The id in the name of `agent-<id>.jsonl`.
pub(crate) fn agent_named(file: &Path) -> Option<String> {
    agent_in(&file.file_name()?.to_string_lossy()).map(str::to_owned)
}

/// Where the flat layout keeps a subagent of the session in `main_file`.
pub(crate) fn beside(main_file: &Path, agent: &str) -> PathBuf {
    main_file.with_file_name(format!("agent-{agent}.jsonl"))
}

/// The file of `session` in the folder that holds `path`, unless that id is no plain name.
pub(crate) fn main_file_beside(path: &Path, session: &str) -> Option<PathBuf> {
    (!session.contains(['/', '\\'])).then(|| path.with_file_name(format!("{session}.jsonl")))
}

fn agent_in(name: &str) -> Option<&str> {
    name.strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// Whether `file` lies in some session's folder of subagents.
pub(crate) fn is_nested(file: &Path) -> bool {
    file.iter().any(|part| part == SUBAGENTS)
}
