//! Lists the sources in a home, or those of a named file.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

use harnesslens_adapter_api::{Entry, Listing, Source, walk};

use crate::head::Head;
use crate::layout::{self, ANY_DEPTH, PROJECTS, SUBAGENTS};
use crate::part::{self, Contents};
use crate::reused_ids;

/// From `projects` to `<project>/<session>.jsonl`.
const SESSION_DEPTH: usize = 2;

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let root = listing.root(PROJECTS);
    let home = listing.home().to_owned();
    let entries = listing.walk(&root, SESSION_DEPTH);
    let listed: HashSet<&OsStr> = entries.iter().map(|entry| entry.path.as_os_str()).collect();
    let sources = listing.look_at_each(&entries, |entry| source_at(entry, &listed, &home));
    // A folder has no size.
    let reused = reused_ids::find(sources.iter().filter_map(|it| Some((it.bytes?, &*it.path))));
    for mut source in sources {
        part::add_reused_ids(&mut source, &reused);
        listing.add(source);
    }
}

fn source_at(entry: &Entry, listed: &HashSet<&OsStr>, home: &Path) -> Option<Source> {
    if layout::is_transcript(entry) {
        let has_folder = listed.contains(entry.path.with_extension("").as_os_str());
        let (_, source) = Head::read(&entry.path, home);
        return Some(with_folder(source, has_folder));
    }
    let is_session_folder = entry.is_folder && entry.depth == SESSION_DEPTH;
    if is_session_folder && !listed.contains(entry.path.with_added_extension("jsonl").as_os_str()) {
        return folder_without_main_file(entry, home);
    }
    None
}

pub(crate) fn identify(file: &Path) -> Vec<Source> {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let project = absolute.parent().unwrap_or(&absolute);
    let projects = layout::projects_around(file);
    let home = projects.as_deref().and_then(Path::parent).unwrap_or(project);

    let (head, source) = Head::read(file, home);
    if !head.recognised {
        return Vec::new();
    }
    let mut subagents = Vec::new();
    if head.flat_layout && !head.sidechain {
        subagents = subagents_beside(&source, project, home);
    }
    // A copy's keys are compared with its original's, so both must distrust the same ids.
    let reused = match &projects {
        Some(projects) if source.copied_from_home.is_some() => {
            reused_ids_in(&walk(projects, SESSION_DEPTH).entries)
        }
        _ => Vec::new(),
    };
    let mut sources = vec![with_folder(source, may_be_folder(&file.with_extension("")))];
    sources.extend(subagents);
    for source in &mut sources {
        part::add_reused_ids(source, &reused);
    }
    sources
}

/// The subagents of `session` that the flat layout keeps in the folder `project`.
fn subagents_beside(session: &Source, project: &Path, home: &Path) -> Vec<Source> {
    let mut subagents = Vec::new();
    for entry in walk(project, 1).entries {
        if layout::is_agent_file(&entry) && !layout::is_aside_history(&entry) {
            let (_, source) = Head::read(&entry.path, home);
            if source.session_id == session.session_id {
                subagents.push(source);
            }
        }
    }
    subagents
}

fn reused_ids_in(entries: &[Entry]) -> Vec<String> {
    let transcripts = entries.iter().filter(|entry| layout::is_transcript(entry));
    // An error is reported later, when the file is read.
    let size = |entry: &Entry| entry.path.metadata().map_or(0, |metadata| metadata.len());
    reused_ids::find(transcripts.map(|entry| (size(entry), entry.path.as_path())))
}

/// True also if the system cannot tell, so that reading the folder reports the error.
fn may_be_folder(path: &Path) -> bool {
    match path.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

fn with_folder(source: Source, has_folder: bool) -> Source {
    let contents = if has_folder { Contents::FileAndFolder } else { Contents::File };
    let subagents = contents.subagents(&source.path);
    source.part(contents.part()).path_as_input().inputs(subagents)
}

/// The source has no lineage, because a subagent may repeat rows of the main file that is gone.
fn folder_without_main_file(folder: &Entry, home: &Path) -> Option<Source> {
    let below = walk(&folder.path.join(SUBAGENTS), ANY_DEPTH);
    let mut starts = Vec::new();
    for entry in &below.entries {
        if layout::is_side_transcript(entry) && !layout::is_aside_history(entry) {
            let (_, source) = Head::read(&entry.path, home);
            starts.push(source.started);
        }
    }
    // An unreadable folder is listed, so that reading it reports the error.
    if starts.is_empty() && below.unreadable.is_empty() {
        return None;
    }
    let started = starts.into_iter().min().flatten();
    let source = Source::new(&folder.path).part(Contents::Folder.part()).path_as_input();
    Some(source.session_id(Some(folder.name())).started(started))
}
