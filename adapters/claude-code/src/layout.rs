//! The names of Claude Code's files and folders.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Entry;

pub(crate) const PROJECTS: &str = "projects";
pub(crate) const SUBAGENTS: &str = "subagents";
/// How deep `subagents/` is searched. Links cannot make a walk loop, so there is no limit.
pub(crate) const ANY_DEPTH: usize = usize::MAX;

pub(crate) fn is_transcript(entry: &Entry) -> bool {
    !entry.is_folder
        && entry.path.extension().is_some_and(|extension| extension == "jsonl")
        && !is_aside_history(entry)
}

/// The `projects` folder, if `file` is a session's file in one.
pub(crate) fn projects_around(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let folder = file.parent()?.parent()?;
    folder.ends_with(PROJECTS).then(|| folder.to_owned())
}

/// Whether an entry below `subagents/` holds rows.
pub(crate) fn is_side_transcript(entry: &Entry) -> bool {
    is_agent_file(entry) || (!entry.is_folder && entry.name() == "calls.jsonl.record")
}

pub(crate) fn is_agent_file(entry: &Entry) -> bool {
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
pub(crate) fn agent_file_beside(main_file: &Path, agent: &str) -> PathBuf {
    main_file.with_file_name(format!("agent-{agent}.jsonl"))
}

/// The file of `session` in the folder that holds `path`, unless that id is no plain name.
pub(crate) fn main_file_beside(path: &Path, session: &str) -> Option<PathBuf> {
    if session.contains(['/', '\\']) {
        return None;
    }
    Some(path.with_file_name(format!("{session}.jsonl")))
}

fn agent_in(name: &str) -> Option<&str> {
    name.strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// Whether `file` lies in some session's folder of subagents.
pub(crate) fn is_nested(file: &Path) -> bool {
    file.iter().any(|part| part == SUBAGENTS)
}
