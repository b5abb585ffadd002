//! Where the files are, and which session each belongs to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Key, Listing, Peek, Source, Timestamp, json, walk};

use crate::record::{SessionStart, Settings};

const SESSIONS: &str = "sessions";
const TRANSCRIPT: &str = ".jsonl";
const SETTINGS: &str = ".settings.json";
const MAX_SETTINGS_BYTES: usize = 16 << 20;
/// Ends the search for a subagent's session, if files name each other as their callers.
const MAX_SUBAGENT_DEPTH: usize = 32;

/// What a look at a transcript and its settings shows.
struct Found {
    /// It has no `session_id` yet.
    source: Source,
    id: String,
    caller: Option<String>,
    subagents: Vec<String>,
}

pub fn discover(listing: &mut Listing<'_>) {
    let sessions = listing.root(SESSIONS);
    // Early releases have no folder for each project.
    let mut files = listing.walk(&sessions, 2);
    files.retain(|file| !file.is_folder);
    let paths: HashSet<&Path> = files.iter().map(|file| &*file.path).collect();
    let found = listing.look_at_each(&files, |file| {
        if file.name().ends_with(TRANSCRIPT) {
            return Some(look(&file.path));
        }
        let id = file.name().strip_suffix(SETTINGS)?;
        if paths.contains(&*transcript_beside(&file.path, id)) {
            return None;
        }
        Some(look(&file.path)).filter(|settings| settings.source.running_total > Some(0))
    });

    let callers: HashMap<_, _> =
        found.iter().filter_map(|it| Some((it.id.clone(), it.caller.clone()?))).collect();
    for transcript in found {
        listing.add(transcript.into_source(|id| callers.get(id).cloned()));
    }
}

pub fn identify(file: &Path) -> Vec<Source> {
    if Peek::open(file).sniff(|line| is_our_line(line).then_some(())).is_none() {
        return Vec::new();
    }
    let mut sources = Vec::new();
    let mut seen = HashSet::from([file.to_owned()]);
    let mut pending = vec![file.to_owned()];
    while let Some(path) = pending.pop() {
        let found = look(&path);
        let subagents = found.subagents.iter().filter_map(|id| find_transcript(&path, id));
        pending.extend(subagents.filter(|subagent| seen.insert(subagent.clone())));
        sources.push(found.into_source(|id| look(&find_transcript(&path, id)?).caller));
    }
    sources
}

/// Pi's messages have the same envelope, so a message counts only with a key of Droid's own.
fn is_our_line(line: &str) -> bool {
    match json::find_str(line, &["type"]).as_deref() {
        Some("session_start") => ["id", "title", "owner"].iter().all(|key| json::has(line, &[key])),
        Some("agent_turn_outcome") => json::has(line, &["turnId"]),
        Some("message") => {
            json::has(line, &["message", "modelId"])
                && json::has(line, &["message", "reasoningEffort"])
        }
        _ => false,
    }
}

impl Found {
    fn into_source(self, caller_of: impl Fn(&str) -> Option<String>) -> Source {
        let callers = std::iter::successors(self.caller, |id| caller_of(id));
        let session = callers.take(MAX_SUBAGENT_DEPTH).last().unwrap_or_else(|| self.id.clone());
        let mut source = self.source;
        source.lineage.push(Key::new(&session));
        source.part(Some(self.id)).session_id(Some(session))
    }
}

fn look(path: &Path) -> Found {
    let settings_path = settings_path(path);
    let mut settings = Peek::open(&settings_path);
    let settings = settings.head(MAX_SETTINGS_BYTES);
    let settings: Settings<'_> = json::parse(&settings).unwrap_or_default();

    let mut peek = Peek::open(path);
    let first_line = peek.find_line(1, |line| Some(line.to_owned())).unwrap_or_default();
    let start = json::parse::<SessionStart<'_>>(&first_line).ok().filter(|start| {
        !start.id.is_empty()
            && json::find_str(&first_line, &["type"]).as_deref() == Some("session_start")
    });
    let mut source = peek
        .source()
        .inputs([path, &settings_path])
        .running_total(settings.token_usage.and_then(|tokens| tokens.lanes().total()));
    if let Some((first_message, time)) = peek.sniff(id_and_time) {
        let boundary = start.as_ref().and_then(|start| start.forked_at_message_id.as_deref());
        source.started = boundary.and_then(|id| fork_time(path, id)).or(Some(time));
        // Every fork begins with the same message, even if the session between two is deleted.
        source.lineage.push(first_message);
    }
    if start.as_ref().is_some_and(|start| start.parent.is_some()) {
        source = source.copied_from_home(sessions_folder(path).and_then(Path::parent));
    }
    Found {
        source,
        id: start.as_ref().map_or_else(|| stem(path), |start| start.id.to_string()),
        caller: start
            .and_then(|it| it.calling_session_id)
            .map(String::from)
            .filter(|id| !id.is_empty()),
        subagents: settings.subagents.into_iter().flatten().map(|(id, _)| id.into()).collect(),
    }
}

fn id_and_time(line: &str) -> Option<(Key, Timestamp)> {
    let time = Timestamp::parse(&json::find_str(line, &["timestamp"])?)?;
    Some((Key::new(&json::find_str(line, &["id"])?), time))
}

/// Copied lines keep their times, so a fork dates from its first line of its own, or else its last.
fn fork_time(path: &Path, last_copy: &str) -> Option<Timestamp> {
    let last_copy = Key::new(last_copy);
    let mut latest = None;
    let mut is_own = false;
    Peek::open(path).find_line(usize::MAX, |line| {
        let (id, time) = id_and_time(line)?;
        latest = Some(time);
        if is_own {
            return Some(());
        }
        is_own = id == last_copy;
        None
    });
    latest
}

/// The transcript of session `id`: beside `near`, or in another project of the same home.
pub fn find_transcript(near: &Path, id: &str) -> Option<PathBuf> {
    let beside = transcript_beside(near, id);
    if beside.is_file() {
        return Some(beside);
    }
    let projects = walk(sessions_folder(near)?, 1).entries;
    let name = beside.file_name()?;
    projects.iter().map(|project| project.path.join(name)).find(|path| path.is_file())
}

fn transcript_beside(path: &Path, id: &str) -> PathBuf {
    // An id may come from a file, so it must not lead elsewhere.
    path.with_file_name(id.replace(['/', '\\', ':'], "_") + TRANSCRIPT)
}

fn sessions_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).take(2).find(|folder| folder.ends_with(SESSIONS))
}

/// A settings file is its own.
pub fn settings_path(transcript: &Path) -> PathBuf {
    transcript.with_file_name(stem(transcript) + SETTINGS)
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_suffix(SETTINGS).or_else(|| Some(name.rsplit_once(TRANSCRIPT)?.0));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(&name).to_owned()
}
