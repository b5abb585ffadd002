//! Where the sessions are, and which files are OpenHands's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Key, Listing, Peek, Source, Timestamp, json};

use crate::clock::Clock;
use crate::folder::{EVENTS, EventFile, Folder, PEEK_BYTES, SUBAGENTS};
use crate::record::{Metrics, State};

pub fn discover(listing: &mut Listing<'_>) {
    let moved = listing.variable("OPENHANDS_CONVERSATIONS_DIR").map(std::path::absolute);
    let root = listing.root(moved.and_then(Result::ok).unwrap_or(PathBuf::from("conversations")));
    let mut folders = listing.walk(&root, 1);
    folders.retain(|entry| entry.is_folder);
    listing.add_each(&folders, |entry| Some(source(&Folder::at(&entry.path))));

    let earlier = listing.home().join("sessions");
    if listing.walk(&earlier, 2).iter().any(|entry| entry.name() == EVENTS) {
        listing.unreadable(&earlier, "sessions of releases before 1.0 are not supported");
    }
}

pub fn identify(file: &Path) -> Option<Source> {
    let mut peek = Peek::open(file);
    // Both come first in the file, so most other files are rejected by their start.
    let start = peek.head(4096);
    if !json::has(&start, &["id"]) || !start.contains("\"agent\"") {
        return None;
    }
    let state = peek.head(PEEK_BYTES);
    let is_ours = json::has(&state, &["workspace", "working_dir"])
        && (json::has(&state, &["stats"]) || json::has(&state, &["persistence_dir"]));
    is_ours.then(|| source(&Folder { state: file.to_owned() }))
}

fn source(folder: &Folder) -> Source {
    let session = folder.session();
    let id = session.id();
    let mut peek = Peek::open(&folder.state);
    let (started, is_fork) = start(folder, &peek.head(PEEK_BYTES));
    let conversations = session.state.ancestors().nth(2);
    let home = conversations.filter(|it| it.ends_with("conversations")).and_then(Path::parent);

    let state = peek.source();
    let events = folder.events().into_iter().filter_map(|file| file.path.metadata().ok());
    let bytes = events.fold(state.bytes.unwrap_or(0), |sum, file| sum.saturating_add(file.len()));
    state
        .bytes(Some(bytes))
        .started(started)
        .copied_from_home(home.filter(|_| is_fork))
        .lineage([Key::new(&id), session.family()])
        .session_id(Some(id))
        .inputs([folder.state.clone(), folder.join(EVENTS), folder.join(SUBAGENTS)])
}

/// When a session began, and whether it begins with replies whose calls are not in its state.
///
/// A fork does, and keeps the times of what it copies. So it dates from the event before its first
/// call. Without a call it has no start, which has it counted last.
fn start(folder: &Folder, state: &str) -> (Option<Timestamp>, bool) {
    let state = json::parse::<State<'_>>(state).ok();
    let metrics = state.iter().flat_map(|state| state.stats.usage_to_metrics.values());
    let own_calls: HashMap<_, _> = metrics.flat_map(Metrics::call_times).collect();
    let mut started = None;
    let mut has_copies = false;
    for event in folder.events().iter().map(EventFile::glance) {
        if let Some(&call_time) = event.response_id.as_deref().and_then(|id| own_calls.get(id)) {
            let mut clock = Clock::default();
            clock.learn(event.local_time, call_time);
            return (started.and_then(|local| clock.to_utc(local)), has_copies);
        }
        has_copies |= event.response_id.is_some();
        if has_copies || started.is_none() {
            started = event.local_time;
        }
    }
    (started.filter(|_| !has_copies), has_copies)
}
