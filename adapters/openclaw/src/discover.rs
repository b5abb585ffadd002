//! Where each agent's database and transcript files are.

use std::path::Path;

use harnesslens_adapter_api::{Entry, Listing, Peek, Source};
use harnesslens_pi::format;

use crate::database::FORMAT;
use crate::look::Look;

/// The `part` of a source that is a JSON Lines file.
pub const LINES: &str = "lines";

const DATABASE: &str = "openclaw-agent.sqlite";

pub fn discover(listing: &mut Listing<'_>) {
    let home = listing.home().to_owned();
    if let Some(name) = home.file_name().filter(|_| home.is_file()) {
        for source in identify(&listing.root(name)) {
            listing.add(source);
        }
        return;
    }
    let mut agents = listing.walk(&home.join("agents"), 1);
    agents.retain(|agent| agent.is_folder);
    if agents.is_empty() {
        listing.root("agents");
    }
    for agent in agents {
        // The roots are narrow, because an agent's folder also holds credentials.
        let folder = Path::new("agents").join(agent.path.file_name().unwrap_or_default());
        let database = listing.root(folder.join("agent").join(DATABASE));
        if listing.exists(&database) {
            for source in FORMAT.sources(&database) {
                listing.add(source);
            }
        }
        let sessions = listing.root(folder.join("sessions"));
        let mut files = listing.walk(&sessions, 1);
        files.retain(is_transcript);
        listing.add_each(&files, |file| Some(source(&file.path, &look_at(&file.path))));
    }
}

pub fn identify(file: &Path) -> Vec<Source> {
    let sources = FORMAT.identify(file, file.ends_with(DATABASE));
    if !sources.is_empty() {
        return sources;
    }
    let look = look_at(file);
    if look.has_records() && format::is_openclaws(file) {
        vec![source(file, &look)]
    } else {
        Vec::new()
    }
}

/// Whether it is `<id>.jsonl`, or an archive such as `<id>.jsonl.reset.<time>.zst`.
fn is_transcript(file: &Entry) -> bool {
    let Some((stem, suffix)) = file.name().split_once(".jsonl") else { return false };
    let is_archive = [".reset.", ".deleted.", ".bak."].iter().any(|it| suffix.starts_with(it));
    let is_trace = stem.ends_with(".trajectory") || stem.ends_with(".acp-stream");
    let is_snapshot = stem.contains(".checkpoint.");
    !file.is_folder && (suffix.is_empty() || is_archive) && !is_trace && !is_snapshot
}

fn look_at(file: &Path) -> Look {
    let mut look = Look::default();
    Peek::open(file).sniff(|line| look.note(line));
    look
}

fn source(file: &Path, look: &Look) -> Source {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let named = name.split_once(".jsonl").map_or(&*name, |(stem, _)| stem);
    let id = look.session_id.as_deref().unwrap_or(named);
    look.describe(Peek::open(file).source(), id).part(Some(LINES)).path_as_input()
}
