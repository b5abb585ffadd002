//! Where the files are, and which files are Qwen Code's.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json, walk};

use crate::{legacy, settings};

const PROJECTS: &str = "projects";

/// How far below a session's folder of subagents their files may lie.
const SUBAGENT_DEPTH: usize = 3;

pub fn discover(listing: &mut Listing<'_>) {
    let projects = listing.root(PROJECTS);
    let transcripts = add_transcripts(&projects, listing);
    if let Some(folder) = settings::runtime_folder(listing) {
        let mut searched = HashSet::from([real_path(&projects)]);
        for moved in moved_roots(&folder.join(PROJECTS), &transcripts, listing) {
            if searched.insert(real_path(&moved)) {
                let moved = listing.root(moved);
                add_transcripts(&moved, listing);
            }
        }
    }

    let tmp = listing.root("tmp");
    let files = listing.walk(&tmp, 3);
    listing.add_each(&files, |file| {
        let is_session = file.name().starts_with("session-") && file.name().ends_with(".json");
        (section(file)? == "chats" && is_session)
            .then(|| legacy::source(&file.path).0.path_as_input())
    });
}

/// Adds the transcripts below a `projects` folder, and returns them.
fn add_transcripts(projects: &Path, listing: &mut Listing<'_>) -> Vec<Entry> {
    let mut files = listing.walk(projects, 3 + SUBAGENT_DEPTH);
    files
        .retain(|file| matches!(section(file), Some("chats" | "subagents")) && is_transcript(file));
    listing.add_each(&files, |file| Some(source(&file.path).path_as_input()));
    files
}

/// Where the `projects` folder of the setting is. The harness resolves a relative path in each
/// project, and keeps no list of them, so those that the home's own transcripts name are tried.
fn moved_roots(projects: &Path, transcripts: &[Entry], listing: &mut Listing<'_>) -> Vec<PathBuf> {
    if projects.is_absolute() {
        return vec![projects.to_owned()];
    }
    let mut bases = vec![listing.expand("~")];
    bases.extend(env::current_dir());
    let by_folder = transcripts.chunk_by(|a, b| a.path.parent() == b.path.parent());
    bases.extend(by_folder.filter_map(|files| files.iter().find_map(|file| cwd(&file.path))));
    let mut roots: Vec<_> = bases.into_iter().map(|base| base.join(projects)).collect();
    roots.retain(|root| root.is_absolute() && listing.exists(root));
    if roots.is_empty() {
        let cause = "advanced.runtimeOutputDir is relative, and no known project has that folder";
        listing.unreadable(&listing.home().join(settings::FILE), cause);
    }
    roots
}

fn cwd(transcript: &Path) -> Option<PathBuf> {
    Peek::open(transcript).sniff(|line| Some(PathBuf::from(&*json::find_str(line, &["cwd"])?)))
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn identify(file: &Path) -> Vec<Source> {
    let mut has_messages = false;
    let is_ours = Peek::open(file).sniff(|line| {
        has_messages |= line == "{" || json::has(line, &["messages"]);
        is_our_line(line).then_some(())
    });
    if is_ours.is_none() {
        if has_messages && let (document, true) = legacy::source(file) {
            return vec![document];
        }
        return Vec::new();
    }
    let main = source(file);
    let folder = main.session_id.as_deref().and_then(|session| subagent_folder(file, session));
    let files = folder.map(|folder| walk(&folder, SUBAGENT_DEPTH).entries).unwrap_or_default();
    let subagents = files.iter().filter(|file| is_transcript(file)).map(|file| source(&file.path));
    [main].into_iter().chain(subagents).collect()
}

/// Where the subagents of a main transcript are. It may be in `chats` or in `chats/archive`.
pub fn subagent_folder(transcript: &Path, session: &str) -> Option<PathBuf> {
    let chats = transcript.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"))?;
    // The id comes from the file, so it must not lead elsewhere.
    Some(chats.with_file_name("subagents").join(Path::new(session).file_name()?))
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder of its project that a file lies in: `<project>/<section>/...`.
fn section(file: &Entry) -> Option<&str> {
    let up = file.depth.checked_sub(2).filter(|&up| up > 0)?;
    file.path.ancestors().nth(up)?.file_name()?.to_str()
}

/// Side files such as `<id>.ledger.jsonl` have a second extension.
fn is_transcript(file: &Entry) -> bool {
    !file.is_folder && file.name().strip_suffix(".jsonl").is_some_and(|stem| !stem.contains('.'))
}

/// Claude Code's lines have the same envelope, but `message.content` and no `systemPayload`.
fn is_our_line(line: &str) -> bool {
    json::has(line, &["uuid"])
        && json::has(line, &["sessionId"])
        && (json::has(line, &["message", "parts"]) || json::has(line, &["systemPayload"]))
}

fn source(path: &Path) -> Source {
    let mut peek = Peek::open(path);
    let first = peek.sniff(|line| {
        json::find(line, &["uuid"])?;
        let session = String::from(json::find_str(line, &["sessionId"])?);
        Some((session, time(line), is_copied(line)))
    });
    let Some((session, started, is_fork)) = first else {
        return peek.source().session_id(Some(session_by_name(path)));
    };
    if !is_fork {
        let lineage = [Key::new(&session)];
        return peek.source().session_id(Some(session)).started(started).lineage(lineage);
    }
    // A fork names only its parent, which may be a fork too, so it has no lineage.
    let home = path.ancestors().find(|folder| folder.ends_with(PROJECTS)).and_then(Path::parent);
    let started = fork_time(&mut peek).or(started);
    peek.source().session_id(Some(session)).started(started).copied_from_home(home)
}

/// Copied lines keep their times, so a fork dates from its first line of its own.
fn fork_time(peek: &mut Peek<'_>) -> Option<Timestamp> {
    let mut latest = None;
    peek.find_line(usize::MAX, |line| {
        let time = time(line)?;
        latest = Some(time);
        // A line that is cut short may have lost its `forkedFrom`.
        let is_own = !is_copied(line) && json::parse::<json::Raw<'_>>(line).is_ok();
        is_own.then_some(())
    });
    latest
}

fn session_by_name(path: &Path) -> String {
    let mut folders = path.ancestors().take(SUBAGENT_DEPTH + 1);
    let session =
        folders.find(|folder| folder.parent().is_some_and(|it| it.ends_with("subagents")));
    stem(session.unwrap_or(path))
}

fn is_copied(line: &str) -> bool {
    json::has(line, &["forkedFrom", "sessionId"])
}

fn time(line: &str) -> Option<Timestamp> {
    Timestamp::parse(&json::find_str(line, &["timestamp"])?)
}
