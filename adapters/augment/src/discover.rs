//! Where the session files are, and what their first bytes tell.

use std::path::Path;

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Key, Listing, Peek, Source, Str, Timestamp};

const SESSIONS: &str = "sessions";
/// How much is read to find the opening facts. The first size is enough unless the first exchange
/// is long, and the last is for a file whose keys were reordered.
const HEADS: [usize; 4] = [8 << 10, 128 << 10, 2 << 20, 512 << 20];
const SNIFFED_BYTES: usize = 256 << 10;
/// A new session is first saved as its first exchange ends. A fork is saved later than that.
const FIRST_SAVE_MS: u64 = 1000;

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let root = listing.root(SESSIONS);
    let home = listing.home().to_owned();
    let entries = listing.walk(&root, 1);
    listing.add_each(&entries, |entry| {
        let is_session = !entry.is_folder && entry.path.extension()? == "json";
        is_session.then(|| source(&entry.path, Some(&home)))
    });
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let home = file.parent().filter(|folder| folder.ends_with(SESSIONS)).and_then(Path::parent);
    looks_like_a_session(&Peek::open(file).head(SNIFFED_BYTES)).then(|| source(file, home))
}

fn looks_like_a_session(head: &str) -> bool {
    json::has(head, &["chatHistory"])
|| (json::has(head, &["sessionId"]) && json::has(head, &["created"]))
// In JSON Lines these keys could only belong to something that a tool returned.
|| (head.contains("\"chatHistory\"") && head.contains("\"exchange\"") && !is_json_lines(head))
}

fn is_json_lines(head: &str) -> bool {
    head.lines().any(|line| line.starts_with("{\"") && json::parse::<Raw<'_>>(line).is_ok())
}

/// The session id that a file's name gives, and whether the name is that of a backup.
pub(crate) fn named_id(path: &Path) -> (String, bool) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match stem.rsplit_once("-backup") {
        Some((id, number)) if number.parse::<u64>().is_ok() => (id.to_owned(), true),
        _ => (stem.into_owned(), false),
    }
}

fn source(path: &Path, home: Option<&Path>) -> Source {
    let mut peek = Peek::open(path);
    let source = peek.source().path_as_input();
    let opening = Opening::find(&mut peek, source.bytes.unwrap_or(0));
    let (named_id, is_backup) = named_id(path);
    let is_copy = is_backup || opening.is_fork();
    let session_id = opening.session_id.unwrap_or(named_id);
    source
        .started(opening.created.or(opening.first_finished))
        .copied_from_home(home.filter(|_| is_copy))
        .lineage([Key::new(&session_id)])
        .lineage(opening.first_request)
        .session_id(Some(session_id))
}

/// What a file says up to the end of its first exchange.
#[derive(Default)]
struct Opening {
    session_id: Option<String>,
    created: Option<Timestamp>,
    /// The only thing that a fork is sure to share with its original.
    first_request: Option<Key>,
    first_finished: Option<Timestamp>,
}

impl Opening {
    fn find(peek: &mut Peek<'_>, file_bytes: u64) -> Self {
        let mut opening = Self::default();
        for bytes in HEADS {
            opening = Self::parse(&peek.head(bytes));
            let is_complete = opening.session_id.is_some()
                && opening.created.is_some()
                && opening.first_finished.is_some();
            let is_too_large_to_read = file_bytes > HEADS[HEADS.len() - 1] as u64;
            if is_complete || is_too_large_to_read || file_bytes <= bytes as u64 {
                break;
            }
        }
        opening
    }

    fn parse(head: &str) -> Self {
        let entry = first_entry(head).unwrap_or_default();

        Self {
            session_id: id(head, &["sessionId"]).map(String::from),
            created: time(head, "created"),
            first_request: id(entry, &["exchange", "request_id"]).map(|id| Key::new(&id)),
            first_finished: time(entry, "finishedAt"),
        }
    }

    fn is_fork(&self) -> bool {
        let wait = self.created.zip(self.first_finished).and_then(|(at, first)| at.since(first));
        wait.is_some_and(|wait| wait > FIRST_SAVE_MS)
    }
}

/// The text from the start of the first entry on. The list around it may be cut short.
fn first_entry(head: &str) -> Option<&str> {
    let (_, rest) = head.split_once("\"chatHistory\"")?;
    rest.trim_start().strip_prefix(':')?.trim_start().strip_prefix('[')
}

fn time(json: &str, key: &str) -> Option<Timestamp> {
    json::find(json, &[key])?.parse().ok()
}

fn id<'a>(json: &'a str, path: &[&str]) -> Option<Str<'a>> {
    json::find_str(json, path).filter(|id| !id.is_empty())
}
