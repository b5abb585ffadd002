//! Where the session files are, and what their first lines tell.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json};
use harnesslens_adapter_sqlite::{Refusal, files};

use crate::kind::Kind;
use crate::{store, vscode};

const ROOT: &str = "session-state";
const EVENTS: &str = "events.jsonl";
/// The `part` of a source that is read together with its rows in the store.
const WITH_STORE: &str = "with-store";

pub(crate) fn discover(listing: &mut Listing<'_>) {
    if vscode::is_home(listing.home()) {
        for root in vscode::roots(listing) {
            let files = transcripts(listing, &root, 1);
            listing.add_each(&files, |file| Some(look(&file.path).0));
        }
        return;
    }
    let root = listing.root(ROOT);
    let files = transcripts(listing, &root, 2);
    let stored = stored_sessions(listing, &root);
    listing.add_each(&files, |file| {
        let (source, _) = look(&file.path);
        let is_stored = source.session_id.as_ref().is_some_and(|id| stored.contains(id));
        Some(with_store(source, is_stored))
    });
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let (source, recognised) = look(file);
    // If the system cannot tell whether there is a store, reading it will say why.
    let has_store = store_above(file).is_some_and(|store| store.try_exists().unwrap_or(true));
    recognised.then(|| with_store(source, has_store))
}

fn with_store(source: Source, has_store: bool) -> Source {
    if !has_store {
        return source;
    }
    let store = store_above(&source.path);
    source.part(Some(WITH_STORE)).inputs(store.as_deref().into_iter().flat_map(files))
}

/// The store, if it may have rows for `source`.
pub(crate) fn store_of(source: &Source) -> Option<PathBuf> {
    source.part.as_ref().and_then(|_| store_above(&source.path))
}

fn store_above(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let root = file.ancestors().take(3).find(|folder| folder.ends_with(ROOT))?;
    Some(root.with_file_name(store::FILE))
}

/// Asking once spares a look into the store for every session that has no rows. A store that
/// cannot be read is also reported only once.
fn stored_sessions(listing: &mut Listing<'_>, root: &Path) -> HashSet<String> {
    let path = root.with_file_name(store::FILE);
    if !listing.exists(&path) {
        return HashSet::new();
    }
    listing.root(path.strip_prefix(listing.home()).unwrap_or(&path));
    match store::sessions(&path) {
        Ok(ids) => return ids,
        Err(Refusal::Failed(cause)) => listing.unreadable(&path, cause),
        Err(Refusal::Skipped("empty")) => {}
        Err(Refusal::Skipped(_)) => listing.unreadable(&path, "it is not a database file"),
    }
    HashSet::new()
}

fn transcripts(listing: &mut Listing<'_>, root: &Path, depth: usize) -> Vec<Entry> {
    let mut files = listing.walk(root, depth);
    files.retain(is_transcript);
    files
}

/// Early releases and VS Code write `<id>.jsonl` where later releases write `<id>/events.jsonl`.
fn is_transcript(entry: &Entry) -> bool {
    !entry.is_folder
        && (entry.name() == EVENTS || (entry.depth == 1 && entry.name().ends_with(".jsonl")))
}

/// The folder that holds this session alone, if `file` is still in it.
pub(crate) fn session_folder(file: &Path) -> Option<&Path> {
    file.parent().filter(|_| file.ends_with(EVENTS))
}

/// The transcript of the session `id`, in the home that `file` is in.
pub(crate) fn file_beside(file: &Path, id: &str) -> Option<PathBuf> {
    Some(session_folder(file)?.with_file_name(id).join(EVENTS))
}

/// The session's id as the path gives it, for a file whose first record is lost.
pub(crate) fn id_in_path(file: &Path) -> String {
    let name = session_folder(file).and_then(Path::file_name).or(file.file_stem());
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// `file` as a source, and whether it holds a record of Copilot's.
fn look(file: &Path) -> (Source, bool) {
    let mut peek = Peek::open(file);
    let mut opening = Opening::default();
    peek.sniff(|line| {
        opening.take(line);
        (opening.session_id.is_some() && opening.first.is_some()).then_some(())
    });

    let first_key = opening.first.map(|(key, _)| key);
    let first_time = opening.first.and_then(|(_, time)| time);
    let is_fork = first_time.zip(opening.started).is_some_and(|(first, start)| first < start);
    let home = file.ancestors().find(|folder| folder.ends_with(ROOT)).and_then(Path::parent);
    let session_id = opening.session_id.unwrap_or_else(|| id_in_path(file));
    let source = peek
        .source()
        .path_as_input()
        .lineage([Key::new(&session_id)].into_iter().chain(first_key))
        .session_id(Some(session_id))
        .started(opening.started.or(first_time))
        .copied_from_home(home.filter(|_| is_fork));
    (source, opening.recognised)
}

#[derive(Default)]
struct Opening {
    recognised: bool,
    session_id: Option<String>,
    started: Option<Timestamp>,
    /// The first record beside `session.start`. All the forks of a session share it.
    first: Option<(Key, Option<Timestamp>)>,
}

impl Opening {
    fn take(&mut self, line: &str) {
        let Some(name) = json::find_str(line, &["type"]) else { return };
        let kind = Kind::from_name(&name);
        // A name without a dot, such as `abort`, could be another program's too.
        if kind == Kind::Unknown || !name.contains('.') {
            return;
        }
        self.recognised = self.recognised || json::has(line, &["data"]);

        if kind == Kind::Start && self.session_id.is_none() {
            self.session_id = json::find_str(line, &["data", "sessionId"]).map(String::from);
            self.started =
                time(line, &["data", "startTime"]).or_else(|| time(line, &["timestamp"]));
        } else if kind != Kind::Start && self.first.is_none() {
            let id = json::find_str(line, &["id"]);
            self.first = id.map(|id| (Key::new(&id), time(line, &["timestamp"])));
        }
    }
}

fn time(line: &str, path: &[&str]) -> Option<Timestamp> {
    json::find(line, path)?.parse().ok()
}
