//! Where session files are, and which of them are subagents of another.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Listing, Source, json};

use crate::look::{Look, is_openclaws};
use crate::{fork, layout};

/// The `part` of a source that is the folder of subagents of a session whose file is gone.
pub const ORPHANS: &str = "orphans";
/// The `part` of a source that is the file of a subagent.
pub const SUBAGENT: &str = "subagent";

const SETTINGS_BYTES: usize = 1 << 20;

pub fn discover(listing: &mut Listing<'_>) {
    let sessions = listing.root("sessions");
    let entries = listing.walk(&sessions, layout::DEPTH);
    add(listing, &entries, |_| true);

    // These folders are the user's choice, and may hold other programs' files too.
    let mut searched = vec![real(&sessions)];
    for folder in other_folders(listing, &sessions) {
        if !searched.iter().any(|root| real(&folder).starts_with(root)) {
            searched.push(real(&folder));
            let root = listing.root(folder.strip_prefix(listing.home()).unwrap_or(&folder));
            let entries = chosen_folder(listing, &root);
            add(listing, &entries, |look| {
                look.is_recognised() || layout::has_session_name(&look.source.path)
            });
        }
    }
}

pub fn identify(file: &Path) -> Option<Source> {
    let look = Look::at(file);
    if !look.is_recognised() || is_openclaws(file) {
        return None;
    }
    let path = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = path.ancestors().skip(1).filter(|it| layout::is_named_after_session(it)).last();
    match folder {
        Some(folder) => {
            let session = Look::at(&layout::file_of(folder)).source;
            Some(subagent(look, session.session_id))
        }
        None => Some(outside_folder(look)),
    }
}

/// Adds one source for each session among `entries`, together with its subagents.
fn add(listing: &mut Listing<'_>, entries: &[Entry], accept: impl Fn(&Look) -> bool + Sync) {
    let files: Vec<&Entry> = entries.iter().filter(|it| layout::is_transcript(it)).collect();
    let paths: HashSet<&Path> = files.iter().map(|file| file.path.as_path()).collect();

    let mut sessions = BTreeMap::<PathBuf, Vec<&Path>>::new();
    for file in &files {
        let folders = file.path.ancestors().take(file.depth).skip(1);
        match folders.filter(|folder| holds_subagents(folder, &paths)).last() {
            Some(folder) => sessions.entry(layout::file_of(folder)).or_default().push(&file.path),
            None => _ = sessions.entry(file.path.clone()).or_default(),
        }
    }
    listing.add_each(&Vec::from_iter(sessions), |(file, subagents)| {
        let look = Look::at(file);
        let mut source = if paths.contains(file.as_path()) {
            accept(&look).then(|| outside_folder(look))?
        } else {
            orphans(look.source, subagents)
        };
        let sizes = subagents.iter().filter_map(|file| Some(file.metadata().ok()?.len()));
        source.bytes = Some(sizes.chain(source.bytes).fold(0, u64::saturating_add));
        Some(source.inputs([file.as_path()]).inputs(subagents.iter().copied()))
    });
}

/// Whether `folder` belongs to a session, by its name or by one of the `transcripts` beside it.
fn holds_subagents(folder: &Path, transcripts: &HashSet<&Path>) -> bool {
    layout::is_named_after_session(folder) || transcripts.contains(&*layout::file_of(folder))
}

/// A file that lies in no session's folder. pi-subagents can be told to keep its files apart.
fn outside_folder(look: Look) -> Source {
    let file = &look.source.path;
    let parent = look.parent_file.as_deref();
    if !(layout::is_run_file(file) || parent.is_some_and(|parent| fork::is_subagent(file, parent)))
    {
        return look.source;
    }
    let session_id = look.parent_id.clone().or(look.source.session_id.clone());
    subagent(look, session_id)
}

/// It has no lineage, because any older session may name the file and read it first.
fn subagent(look: Look, session_id: Option<String>) -> Source {
    let Source { path, started, bytes, .. } = look.source;
    Source::new(path).part(Some(SUBAGENT)).session_id(session_id).started(started).bytes(bytes)
}

fn orphans(gone: Source, subagents: &[&Path]) -> Source {
    let mut source = Source::new(layout::folder_of(&gone.path))
        .part(Some(ORPHANS))
        .session_id(gone.session_id)
        .lineage(gone.lineage);
    for file in subagents {
        let subagent = Look::at(file).source;
        source.started = source.started.into_iter().chain(subagent.started).min();
        source.lineage.extend(subagent.lineage);
    }
    source
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

/// What lies in `root` itself, and in the folders there that are named after sessions.
fn chosen_folder(listing: &mut Listing<'_>, root: &Path) -> Vec<Entry> {
    let mut entries = Vec::new();
    for entry in listing.walk(root, 1) {
        if entry.is_folder && layout::is_named_after_session(&entry.path) {
            for mut below in listing.walk(&entry.path, layout::DEPTH) {
                below.depth += 1;
                entries.push(below);
            }
        }
        entries.push(entry);
    }
    entries
}

/// The folders that sessions are sent to instead. Pi writes to one, but any may hold history.
fn other_folders(listing: &mut Listing<'_>, sessions: &Path) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let variable = listing.variable("PI_CODING_AGENT_SESSION_DIR").map(|it| listing.expand(it));
    // In a copy of a user's home, `~` is that copy.
    let user_home = home.ancestors().nth(2).filter(|_| home.ends_with(".pi/agent"));
    let setting = session_dir(listing).map(|folder| match (folder.strip_prefix("~"), user_home) {
        (Ok(below), Some(user_home)) => user_home.join(below),
        _ => listing.expand(&folder),
    });
    let mut folders: Vec<_> = variable.into_iter().chain(setting).collect();
    // A relative folder lies in whichever project Pi was started in, so it cannot be found.
    folders.retain(|folder| {
        folder.is_absolute() || user_home.is_some_and(|user| folder.starts_with(user))
    });
    // Nothing records a `--session-dir`, so the user names that folder as the home.
    if !listing.exists(sessions) && chosen_folder(listing, &home).iter().any(layout::is_transcript)
    {
        folders.push(home);
    }
    folders
}

fn session_dir(listing: &mut Listing<'_>) -> Option<PathBuf> {
    let settings = listing.home().join("settings.json");
    // `consult` would also report a folder of this name, or a home that is a file.
    if !settings.is_file() {
        return None;
    }
    let mut peek =
        listing.consult(&settings, "it cannot be opened, and may name a folder of sessions")?;
    let text = peek.head(SETTINGS_BYTES);
    json::find_str(&text, &["sessionDir"]).map(|folder| PathBuf::from(&*folder))
}
