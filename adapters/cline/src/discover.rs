//! Where the files are, and whose messages each holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json, walk};

use crate::record::SessionFile;

const MESSAGES: &str = ".messages.json";
/// Enough for the keys before `messages`, and the id of the first message.
const HEAD_BYTES: usize = 4 << 10;
const MAX_DOCUMENT_BYTES: usize = 512 << 20;

/// What the start of a file of messages says. Where that is damaged, its path stands in.
pub struct Header {
    pub session: String,
    /// `None` for the lead, which is the main agent.
    pub agent: Option<String>,
    first_message: Option<Key>,
    is_cline: bool,
}

impl Header {
    pub fn of(path: &Path) -> Self {
        let mut peek = Peek::open(path);
        let mut head = peek.head(HEAD_BYTES);
        // In a file whose keys have been sorted, the id comes after the messages.
        if json::find_str(&head, &["agent"]).is_some() && !json::has(&head, &["sessionId"]) {
            head = peek.head(MAX_DOCUMENT_BYTES);
        }
        let stem = name(path).trim_end_matches(MESSAGES);
        let role = json::find_str(&head, &["agent"]);
        let id = json::find_str(&head, &["sessionId"]).filter(|id| !id.is_empty());
        let is_cline =
            id.is_some() && matches!(role.as_deref(), Some("lead" | "subagent" | "teammate"));

        let id = id.as_deref().or(path.parent().map(name)).unwrap_or(stem);
        let is_lead = role.map_or(id == stem, |role| role == "lead");
        let (session, agent) = if is_lead {
            (id, None)
        } else {
            let agent = json::find_str(&head, &["origin", "subagent"]);
            let session = id.split_once("__").map_or(id, |(session, _)| session);
            (session, Some(agent.as_deref().unwrap_or(stem).to_owned()))
        };
        Self { session: session.to_owned(), agent, first_message: first_message(&head), is_cline }
    }
}

/// `json::find` cannot look into a list that is cut short.
fn first_message(head: &str) -> Option<Key> {
    let (_, rest) = head.split_once("\"messages\"")?;
    let (_, first) = rest.split_once('[')?;
    Some(Key::new(&json::find_str(first.trim_start(), &["id"])?))
}

pub fn discover(listing: &mut Listing<'_>) {
    // `CLINE_DATA_DIR` and an editor's storage have no `data` folder around their files.
    let has_data = listing.exists(&listing.home().join("data"));
    let data = Path::new(if has_data { "data" } else { "" });

    let moved = listing.variable("CLINE_SESSION_DATA_DIR").map(|folder| listing.expand(folder));
    let sessions = listing.root(moved.unwrap_or_else(|| data.join("sessions")));
    let entries = listing.walk(&sessions, 2);
    let paths: HashSet<&Path> = entries.iter().map(|entry| &*entry.path).collect();
    listing.add_each(&entries, |entry| {
        let lead = lead_file(entry.path.parent()?);
        let is_read_with_lead = entry.path != lead && paths.contains(&*lead);
        (is_messages(entry) && !is_read_with_lead)
            .then(|| source(&entry.path, Header::of(&entry.path)))
    });
    for folder in entries.iter().filter(|entry| entry.is_folder) {
        let file = folder.path.join(format!("{}.json", folder.name()));
        if !paths.contains(&*lead_file(&folder.path)) && states_usage(&file) {
            listing.unreadable(&file, "the session's file of messages is missing");
        }
    }

    let tasks = listing.home().join(data).join("tasks");
    if listing.walk(&tasks, 2).iter().any(|entry| entry.name() == "ui_messages.json") {
        listing
            .unreadable(&tasks, "these tasks are in Cline's older format, which is not supported");
    }
}

fn states_usage(session_file: &Path) -> bool {
    let mut peek = Peek::open(session_file);
    let text = peek.head(MAX_DOCUMENT_BYTES);
    json::find(&text, &["metadata", "usage", "inputTokens"]).is_some_and(|it| it.as_str() != "0")
}

pub fn identify(file: &Path) -> Option<Source> {
    let header = Header::of(file);
    header.is_cline.then(|| source(file, header))
}

fn source(path: &Path, header: Header) -> Source {
    let session_file = side_file(path, &header.session, "json");
    let mut peek = Peek::open(&session_file);
    let text = peek.head(MAX_DOCUMENT_BYTES);
    let facts = json::parse::<SessionFile<'_>>(&text).unwrap_or_default();
    let is_copy = facts.metadata.is_some_and(|metadata| metadata.parent().is_some());
    let home = path.ancestors().nth(3).filter(|_| is_copy);

    let mut source = Peek::open(path).source().path_as_input();
    if let Some(folder) = own_folder(path) {
        let entries = walk(folder, 1).entries;
        let files = entries.iter().filter(|entry| is_messages(entry));
        source.bytes = files.map(|file| Peek::open(&file.path).source().bytes).sum();
        source.inputs.push(folder.into());
    }
    source
        .started(facts.started_at.or_else(|| time_in_id(&header.session)))
        .copied_from_home(home)
        // Every fork begins with the same message, even if the session between two is deleted.
        .lineage([Key::new(&header.session)].into_iter().chain(header.first_message))
        .session_id(Some(header.session))
}

fn time_in_id(session: &str) -> Option<Timestamp> {
    Timestamp::from_millis(session.split_once('_')?.0.parse().ok()?)
}

/// The session's folder, if `path` is its lead's file under the name that Cline gave it.
pub fn own_folder(path: &Path) -> Option<&Path> {
    path.parent().filter(|folder| lead_file(folder) == path)
}

fn lead_file(folder: &Path) -> PathBuf {
    folder.join(format!("{}{MESSAGES}", name(folder)))
}

pub fn side_file(messages: &Path, session: &str, extension: &str) -> PathBuf {
    // The id comes from the file, so it must not lead elsewhere.
    messages.with_file_name(format!("{}.{extension}", name(Path::new(session))))
}

pub fn is_messages(entry: &Entry) -> bool {
    !entry.is_folder && entry.name().ends_with(MESSAGES)
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("unnamed")
}
