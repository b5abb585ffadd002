//! Where the session files are, and what their first lines tell.

use std::path::Path;

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json};

use crate::kind::Kind;

const ROOT: &str = "session-state";
const EVENTS: &str = "events.jsonl";
/// How many lines are searched for the start of a session.
const SNIFFED_LINES: usize = 200;

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let root = listing.root(ROOT);
    let mut files = listing.walk(&root, 2);
    files.retain(is_transcript);
    listing.add_each(&files, |file| Some(look(&file.path).0));
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let (source, recognised) = look(file);
    recognised.then_some(source)
}

/// Early releases wrote `<id>.jsonl` where later ones write `<id>/events.jsonl`.
fn is_transcript(entry: &Entry) -> bool {
    !entry.is_folder
        && (entry.name() == EVENTS || (entry.depth == 1 && entry.name().ends_with(".jsonl")))
}

/// The folder that holds this session alone, if `file` is still in it.
pub(crate) fn session_folder(file: &Path) -> Option<&Path> {
    file.parent().filter(|_| file.ends_with(EVENTS))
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
    peek.find_line(SNIFFED_LINES, |line| {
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
        let kind = Kind::of(&name);
        // `abort` is the one name that is not Copilot's alone.
        if kind == Kind::Unknown || !name.contains('.') {
            return;
        }
        self.recognised = self.recognised || json::find(line, &["data"]).is_some();
        let time = |path: &[&str]| json::parse::<Timestamp>(json::find(line, path)?.as_str()).ok();
        if kind == Kind::Start && self.session_id.is_none() {
            self.session_id = json::find_str(line, &["data", "sessionId"]).map(String::from);
            self.started = time(&["data", "startTime"]).or_else(|| time(&["timestamp"]));
        } else if kind != Kind::Start && self.first.is_none() {
            let id = json::find_str(line, &["id"]);
            self.first = id.map(|id| (Key::new(&id), time(&["timestamp"])));
        }
    }
}
