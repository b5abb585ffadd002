//! Where the files are, and which files are Qwen Code's.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json, walk};

use crate::legacy;

/// How many lines are searched for a sign of the format.
const SNIFFED_LINES: usize = 200;
/// How far below a session's folder of subagents their files may lie.
const SUBAGENT_DEPTH: usize = 3;

pub fn discover(listing: &mut Listing<'_>) {
    let projects = listing.root("projects");
    let files = listing.walk(&projects, 3 + SUBAGENT_DEPTH);
    listing.add_each(&files, |file| {
        let is_ours = matches!(section(file)?, "chats" | "subagents") && is_transcript(file);
        is_ours.then(|| source(&file.path))
    });

    let tmp = listing.root("tmp");
    let files = listing.walk(&tmp, 3);
    listing.add_each(&files, |file| {
        let is_session = file.name().starts_with("session-") && file.name().ends_with(".json");
        (section(file)? == "chats" && is_session).then(|| legacy::source(&file.path).0)
    });
}

pub fn identify(file: &Path) -> Vec<Source> {
    let mut has_messages = false;
    let is_ours = Peek::open(file).find_line(SNIFFED_LINES, |line| {
        has_messages |= line == "{" || json::find(line, &["messages"]).is_some();
        is_our_line(line).then_some(())
    });
    if is_ours.is_none() {
        let document = has_messages.then(|| legacy::source(file));
        return document.filter(|&(_, is_ours)| is_ours).map(|(it, _)| it).into_iter().collect();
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
    let has = |path: &[&str]| json::find(line, path).is_some();
    has(&["uuid"]) && has(&["sessionId"]) && (has(&["message", "parts"]) || has(&["systemPayload"]))
}

fn source(path: &Path) -> Source {
    let mut peek = Peek::open(path);
    let first = peek.find_line(SNIFFED_LINES, |line| {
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
    let home = path.ancestors().find(|folder| folder.ends_with("projects")).and_then(Path::parent);
    let started = fork_time(&mut peek).or(started);
    peek.source().session_id(Some(session)).started(started).copied_from_home(home)
}

/// Copied lines keep their times, so a fork dates from its first line of its own.
fn fork_time(peek: &mut Peek<'_>) -> Option<Timestamp> {
    let mut latest = None;
    peek.find_line(usize::MAX, |line| {
        let time = time(line)?;
        latest = Some(time);
        // A line that is cut short may have lost its mark.
        (!is_copied(line) && json::parse::<json::Raw<'_>>(line).is_ok()).then_some(())
    });
    latest
}

fn session_by_name(path: &Path) -> String {
    let is_session = |folder: &&Path| folder.parent().is_some_and(|it| it.ends_with("subagents"));
    stem(path.ancestors().take(SUBAGENT_DEPTH + 1).find(is_session).unwrap_or(path))
}

fn is_copied(line: &str) -> bool {
    json::find(line, &["forkedFrom", "sessionId"]).is_some()
}

fn time(line: &str) -> Option<Timestamp> {
    Timestamp::parse(&json::find_str(line, &["timestamp"])?)
}
