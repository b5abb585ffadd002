//! Where the files are, and which files are Cursor's.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Str};

use crate::{prompt, text};

const TRANSCRIPTS: &str = "agent-transcripts";
const SUBAGENTS: &str = "subagents";
const UUID_BYTES: usize = 36;

pub fn discover(listing: &mut Listing<'_>) {
    let projects = listing.root("projects");
    let mut files = Vec::new();
    // A project's other folders hold terminal logs and tool output, many of them as `.txt`.
    for project in listing.walk(&projects, 1) {
        files.extend(listing.walk(&project.path.join(TRANSCRIPTS), 3));
    }
    files.retain(is_transcript);
    let read_with_parent: HashSet<_> =
        files.iter().filter_map(|file| subagent_folder(&file.path)).collect();
    files.retain(|file| file.path.parent().is_none_or(|it| !read_with_parent.contains(it)));
    listing.add_each(&files, |file| Some(source(&file.path)));
}

pub fn is_transcript(file: &Entry) -> bool {
    !file.is_folder && (file.name().ends_with(".jsonl") || file.name().ends_with(".txt"))
}

pub fn identify(file: &Path) -> Option<Source> {
    let is_text = text::is_plain(file);
    let is_ours = |line: &str| if is_text { line.contains(prompt::OPEN) } else { is_message(line) };
    Peek::open(file).sniff(|line| is_ours(line).then_some(()))?;
    Some(source(file))
}

/// Other harnesses have lines with these keys too, but give each an id or a type.
fn is_message(line: &str) -> bool {
    matches!(json::find_str(line, &["role"]).as_deref(), Some("user" | "assistant"))
        && json::has(line, &["message", "content"])
        && json::parse::<BTreeMap<Str<'_>, Raw<'_>>>(line).is_ok_and(|keys| keys.len() == 2)
}

fn source(file: &Path) -> Source {
    let session = session_id(file);
    let mut peek = Peek::open(file);
    let started = peek.sniff(prompt::time);
    peek.source()
        .started(started)
        .lineage([Key::new(&session)])
        .session_id(Some(session))
        .inputs(subagent_folder(file))
        .path_as_input()
}

/// Only its path gives a transcript's id. A copy under another name is known by its start, so
/// that two which are both called `transcript.jsonl` stay apart.
pub fn session_id(file: &Path) -> String {
    let name = stem(session_of_subagent(file).unwrap_or(file));
    if project(file).is_some() || name.len() == UUID_BYTES {
        return name;
    }
    Key::new(&Peek::open(file).head(64 << 10)).to_string()
}

pub fn agent_id(file: &Path) -> Option<String> {
    session_of_subagent(file).map(|_| stem(file))
}

fn session_of_subagent(file: &Path) -> Option<&Path> {
    file.parent().filter(|folder| folder.ends_with(SUBAGENTS))?.parent()
}

/// For `<id>/<id>.jsonl`, the folder beside it.
pub fn subagent_folder(file: &Path) -> Option<PathBuf> {
    let is_main = file.extension()? == "jsonl" && file.parent()?.file_name() == file.file_stem();
    is_main.then(|| file.with_file_name(SUBAGENTS))
}

pub fn project(file: &Path) -> Option<&Path> {
    file.ancestors().take(4).find(|folder| folder.ends_with(TRANSCRIPTS))?.parent()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
