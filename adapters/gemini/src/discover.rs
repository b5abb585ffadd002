//! Where the files are, and which files are Gemini CLI's.

use std::path::Path;

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Str, json, walk};
use serde::Deserialize;

use crate::family::Family;
use crate::header::{Header, Layout};
use crate::project;

/// `<project>/chats/<file>`
const MAIN_DEPTH: usize = 3;
/// `<project>/chats/<parent id>/<file>`
const SUBAGENT_DEPTH: usize = 4;

pub fn discover(listing: &mut Listing<'_>) {
    let root = listing.root("tmp");
    let mut files = listing.walk(&root, SUBAGENT_DEPTH);
    files.retain(|file| {
        let folder = file.depth.checked_sub(2).and_then(|up| file.path.ancestors().nth(up));
        file.depth >= MAIN_DEPTH
            && folder.is_some_and(|it| it.ends_with("chats"))
            && is_transcript(file)
    });
    let family = Family::new(files.iter().filter(|file| file.depth == SUBAGENT_DEPTH));
    listing.add_each(&files, |file| {
        Some(match file.depth {
            SUBAGENT_DEPTH => subagent_source(&file.path, &family),
            _ => source(&file.path, None),
        })
    });
}

pub fn identify(file: &Path) -> Vec<Source> {
    let header = Header::read(file);
    if !is_ours(file, header.layout) {
        return Vec::new();
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    if let Some(chats) = project::chats(file).filter(|&chats| chats != folder) {
        return vec![subagent_source(file, &Family::new(&subagent_files(chats)))];
    }
    let mut sources = vec![source(file, None)];
    if let Some(id) = header.id.filter(|id| folder.join(id).is_dir()) {
        let files = subagent_files(folder);
        let family = Family::new(&files);
        let own = files.iter().filter(|file| family.session_of(&file.path) == id);
        sources.extend(own.map(|file| subagent_source(&file.path, &family)));
    }
    sources
}

/// Includes files that the harness renamed as unreadable: they may hold messages that no other has.
fn is_transcript(file: &Entry) -> bool {
    let name = file.name();
    let name = name.split_once(".unreadable-").map_or(name, |(name, _)| name);
    !file.is_folder && (name.ends_with(".jsonl") || name.ends_with(".json"))
}

fn subagent_files(chats: &Path) -> Vec<Entry> {
    let mut files = walk(chats, 2).entries;
    files.retain(|file| file.depth == 2 && is_transcript(file));
    files
}

/// If stored exports file the subagent under another session, the source's `part` is that session.
fn subagent_source(path: &Path, family: &Family) -> Source {
    let session = family.session_of(path);
    let former = Some(family.former_session_of(path)).filter(|former| *former != session);
    source(path, Some(session)).part(former)
}

/// `session` is the top-level session, for a file in a folder of subagents.
fn source(path: &Path, session: Option<String>) -> Source {
    let mut peek = Peek::open(path);
    let header = Header::peek(path, &mut peek);
    let session = session.unwrap_or_else(|| header.id_or_name(path));
    // An import names only a file, which may itself be an import, so it has no lineage.
    let lineage = (!header.is_import).then(|| Key::new(&session));
    peek.source()
        .path_as_input()
        .session_id(Some(session))
        .started(header.started)
        .lineage(lineage)
        .copied_from_home(project::home(path).filter(|_| header.is_import))
}

fn is_ours(file: &Path, layout: Layout) -> bool {
    let mut peek = Peek::open(file);
    match layout {
        Layout::Log => peek.sniff(|line| is_our_line(line).then_some(())).is_some(),
        Layout::Document => is_our_document(&peek.head(512 << 20)),
    }
}

fn is_our_line(line: &str) -> bool {
    (json::has(line, &["sessionId"]) && json::has(line, &["projectHash"]))
        || json::has(line, &["$set", "lastUpdated"])
        || (json::has(line, &["id"])
            && json::find_str(line, &["type"]).is_some_and(|kind| kind == "gemini"))
}

/// Early releases of Qwen Code wrote the same document, with their own name on the replies.
fn is_our_document(document: &str) -> bool {
    #[derive(Deserialize)]
    struct Tagged<'a> {
        #[serde(borrow, rename = "type")]
        kind: Option<Str<'a>>,
    }

    let messages = json::find(document, &["messages"]);
    let messages: Vec<Tagged<'_>> = messages.and_then(|list| list.parse().ok()).unwrap_or_default();
    let kinds: Vec<&str> = messages.iter().filter_map(|message| message.kind.as_deref()).collect();
    kinds.contains(&"gemini") || (is_our_line(document) && !kinds.contains(&"qwen"))
}
