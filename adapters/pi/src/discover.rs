//! Where session files are, and what their first lines say.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, json};

use crate::key;
use crate::record::{Envelope, Header};

/// Extensions keep the sessions that they start in folders below a project's.
const DEPTH: usize = 6;
/// How far to look past damage and new kinds of record.
const SNIFFED_LINES: usize = 200;
const SETTINGS_BYTES: usize = 1 << 20;

pub fn discover(listing: &mut Listing<'_>) {
    let sessions = listing.root("sessions");
    let files = transcripts(listing, &sessions, DEPTH);
    listing.add_each(&files, |file| Some(look(&file.path).source));

    // These folders are the user's choice, and may hold other programs' files too.
    let mut searched = vec![real(&sessions)];
    for folder in other_folders(listing, &sessions) {
        if !searched.iter().any(|root| real(&folder).starts_with(root)) {
            searched.push(real(&folder));
            let root = listing.root(folder.strip_prefix(listing.home()).unwrap_or(&folder));
            let files = transcripts(listing, &root, 1);
            listing.add_each(&files, |file| {
                let look = look(&file.path);
                (look.recognised || has_session_name(&file.path)).then_some(look.source)
            });
        }
    }
}

pub fn identify(file: &Path) -> Option<Source> {
    let look = look(file);
    look.recognised.then_some(look.source)
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

fn transcripts(listing: &mut Listing<'_>, folder: &Path, depth: usize) -> Vec<Entry> {
    let mut files = listing.walk(folder, depth);
    files.retain(|file| !file.is_folder && file.path.extension().is_some_and(|e| e == "jsonl"));
    files
}

/// The folders that sessions are sent to instead. Pi writes to one, but any may hold history.
fn other_folders(listing: &mut Listing<'_>, sessions: &Path) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let settings = home.join("settings.json");
    let setting = json::find_str(&Peek::open(&settings).head(SETTINGS_BYTES), &["sessionDir"])
        .map(|folder| PathBuf::from(&*folder));
    let variable = listing.variable("PI_CODING_AGENT_SESSION_DIR").map(PathBuf::from);
    let beside = home.ancestors().nth(2).filter(|_| home.ends_with(".pi/agent"));
    let user_home = beside.map(Path::to_owned).or(listing.variable("HOME").map(PathBuf::from));

    // A relative folder lies in whichever project Pi was started in, so it cannot be found.
    let resolve = |folder: PathBuf| match folder.strip_prefix("~") {
        Ok(below) => Some(user_home.as_ref()?.join(below)),
        Err(_) => folder.is_absolute().then_some(folder),
    };
    let mut folders: Vec<_> = variable.into_iter().chain(setting).filter_map(resolve).collect();
    // Nothing records a `--session-dir`, so the user names that folder as the home.
    if !sessions.exists() && !transcripts(listing, &home, 1).is_empty() {
        folders.push(home);
    }
    folders
}

/// The id in a path that ends in `<start time>_<id>.jsonl`, written on any system.
pub fn session_id_in(path: &str) -> Option<&str> {
    let (time, id) = file_name(path).strip_suffix(".jsonl")?.split_once('_')?;
    (time.ends_with('Z') && !id.is_empty()).then_some(id)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn has_session_name(path: &Path) -> bool {
    session_id_in(&path.to_string_lossy()).is_some()
}

struct Look {
    source: Source,
    /// Whether the content is Pi's.
    recognised: bool,
}

fn look(path: &Path) -> Look {
    let mut peek = Peek::open(path);
    let mut source = peek.source();
    let mut first_entry = None;
    let mut has_header = false;
    peek.find_line(SNIFFED_LINES, |line| {
        match &*json::find_str(line, &["type"])? {
            "session" if !has_header => has_header = describe(&mut source, line).is_some(),
            kind if has_header || is_entry(kind, line) => {
                let entry: Envelope<'_> = json::parse(line).ok()?;
                source.started = source.started.or(entry.timestamp);
                first_entry = Some(key::of(entry.id.as_deref(), entry.timestamp));
            }
            _ => {}
        }
        first_entry
    });
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let named = session_id_in(&name).unwrap_or(name.trim_end_matches(".jsonl"));
    let own = Key::new(source.session_id.get_or_insert_with(|| named.into()));
    // The first entry still links a fork to its grandparent once the parent is deleted.
    let source = source.lineage([own].into_iter().chain(first_entry));
    Look { source, recognised: has_header || first_entry.is_some() }
}

/// Fills in `source` from `line`, if that is a header.
fn describe(source: &mut Source, line: &str) -> Option<()> {
    let header: Header<'_> = json::parse(line).ok()?;
    let id = header.id.as_deref().filter(|id| !id.is_empty())?;
    if header.timestamp.is_none() && header.cwd.is_none() {
        return None;
    }
    source.session_id = Some(id.into());
    source.started = header.timestamp;
    if let Some(parent) = header.parent() {
        source.lineage.extend(session_id_in(parent).map(Key::new));
        let folder = source.path.parent();
        let sessions = source.path.ancestors().find(|above| above.ends_with("sessions"));
        source.copied_from_home = sessions.and_then(Path::parent).or(folder).map(Into::into);
    }
    Some(())
}

/// Whether `line` is an entry that no other harness writes, for a file whose header is lost.
fn is_entry(kind: &str, line: &str) -> bool {
    let has = |path: &[&str]| json::find(line, path).is_some();
    match kind {
        "message" => has(&["message", "role"]) && has(&["timestamp"]),
        "model_change" | "thinking_level_change" => has(&["timestamp"]),
        _ => false,
    }
}
