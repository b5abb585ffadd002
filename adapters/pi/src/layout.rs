//! What the path of a session file says.
//!
//! Extensions keep the sessions that they start in a folder with the name of their parent's file.
//! pi-subagents uses `<run id>/run-N/session.jsonl` and `forks/` in there.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Entry;

/// How deep files are looked for. Each level of subagents adds three folders.
pub const DEPTH: usize = 24;
/// Where pi-subagents keeps further copies of its subagents' messages, for debugging.
const ARTIFACTS: &str = "subagent-artifacts";

pub fn is_transcript(entry: &Entry) -> bool {
    let mut folders = entry.path.ancestors().take(entry.depth);
    !entry.is_folder
        && entry.name().ends_with(".jsonl")
        && !folders.any(|folder| folder.ends_with(ARTIFACTS))
}

/// The id in a path that ends in `<start time>_<id>.jsonl`, written on any system.
pub fn session_id_in(path: &str) -> Option<&str> {
    id_in_stem(file_name(path).strip_suffix(".jsonl")?)
}

pub fn id_in_stem(stem: &str) -> Option<&str> {
    let (time, id) = stem.split_once('_')?;
    let is_time = time.starts_with(|first: char| first.is_ascii_digit()) && time.ends_with('Z');
    (is_time && !id.is_empty()).then_some(id)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn has_session_name(file: &Path) -> bool {
    file.ends_with("session.jsonl") || session_id_in(&file.to_string_lossy()).is_some()
}

pub fn is_named_after_session(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| id_in_stem(&name.to_string_lossy()).is_some())
}

/// Whether pi-subagents wrote `file`, wherever it was told to put it.
pub fn is_run_file(file: &Path) -> bool {
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let number = folder.strip_prefix("run-");
    file.ends_with("session.jsonl") && number.is_some_and(|number| number.parse::<u64>().is_ok())
}

/// The folder that holds the subagents of `file`.
pub fn folder_of(file: &Path) -> PathBuf {
    file.with_extension("")
}

/// The file whose subagents `folder` holds.
pub fn file_of(folder: &Path) -> PathBuf {
    let mut file = folder.as_os_str().to_owned();
    file.push(".jsonl");
    file.into()
}

/// The last three names in `path`, which tell the subagents of one session apart.
pub fn tail(path: &str) -> String {
    path.rsplit(['/', '\\']).take(3).collect::<Vec<_>>().join("/")
}

/// Where the file that was `recorded` in `file` may be now. Homes are moved and copied, so the
/// recorded path itself is never opened.
pub fn places_of(recorded: &str, file: &Path) -> Vec<PathBuf> {
    let names: Vec<&str> = recorded.split(['/', '\\']).collect();
    let beside = names.iter().position(|name| id_in_stem(name).is_some());
    let sessions = file.ancestors().find(|above| above.ends_with("sessions"));
    let in_sessions = names.iter().rposition(|&name| name == "sessions").map(|at| at + 1);
    let mut places = Vec::new();
    for (folder, start) in [(file.parent(), beside), (sessions, in_sessions)] {
        if let Some(folder) = folder
            && let Some(start) = start
            && names[start..].iter().all(|name| is_plain_name(name))
        {
            places.push(folder.join(names[start..].iter().collect::<PathBuf>()));
        }
    }
    places
}

/// Whether joining `name` to a folder gives a path inside that folder.
fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "..") && !name.contains(':')
}
