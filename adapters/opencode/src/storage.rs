//! Sessions as JSON files, one for each session, message and part, as before 1.2.0.
//!
//! The files were left in place when they were imported into the database. Both give the same
//! keys, so what is in both counts once.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Entry, Peek, Sink, Source, Timestamp, walk};
use harnesslens_adapter_sqlite::Document;

use crate::dialect::Dialect;
use crate::record::{HEAD_BYTES, SessionFacts, SessionFile};
use crate::session::{Family, Session, skip_orphan};
use crate::tree::{self, Outline, Selection};
use crate::v1::{self, Message};

/// A file's name is the id under which its messages or parts are kept.
pub const NOT_AN_ID: &str = "its name is not UTF-8, so the files that belong to it cannot be found";

/// Where the messages and parts are, given the folder of a session's file.
enum Layout<'p> {
    /// `storage/session/<project>/`, beside `storage/message/` and `storage/part/`.
    Global { storage: &'p Path },
    /// `project/<project>/storage/session/info/`, beside `message/` and `part/`.
    PerProject { base: &'p Path },
}

impl<'p> Layout<'p> {
    fn around(session_file: &'p Path) -> Option<Self> {
        let folder = session_file.parent()?;
        let base = folder.parent().filter(|base| base.ends_with("session"))?;
        Some(if folder.ends_with("info") {
            Self::PerProject { base }
        } else {
            Self::Global { storage: base.parent()? }
        })
    }

    fn home(&self) -> Option<&'p Path> {
        match self {
            Self::Global { storage } => storage.parent(),
            Self::PerProject { base } => base.ancestors().nth(4),
        }
    }

    fn messages(&self, session: &str) -> PathBuf {
        let (Self::Global { storage: base } | Self::PerProject { base }) = self;
        base.join("message").join(session)
    }

    fn parts(&self, session: &str, message: &str) -> PathBuf {
        match self {
            Self::Global { storage } => storage.join("part").join(message),
            Self::PerProject { base } => base.join("part").join(session).join(message),
        }
    }
}

/// The id that a file is named for. Unlike a recorded id, it cannot lead out of the folder.
fn id_of(name: &str) -> Option<&str> {
    name.strip_suffix(".json")
}

/// Whether `file` is a document whose name can be no id.
pub fn is_misnamed(file: &Entry) -> bool {
    let is_text = file.path.file_name().is_some_and(|name| name.to_str().is_some());
    !is_text && id_of(file.name()).is_some()
}

fn documents(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.retain(|entry| !entry.is_folder && id_of(entry.name()).is_some());
    entries
}

/// The sources among the `files` of one folder of sessions.
pub fn sources(files: &[Entry]) -> Vec<Source> {
    let Some(sibling) = files.first().map(|file| &file.path) else { return Vec::new() };
    let Some(layout) = Layout::around(sibling) else { return Vec::new() };
    let outlines: Vec<_> = files.iter().filter_map(|file| outline(file, &layout)).collect();
    let sources = tree::trees(&outlines).into_iter().map(|tree| {
        let names: Vec<_> = tree.members.iter().map(|member| member.file_name.clone()).collect();
        let path = sibling.with_file_name(&names[0]);
        tree.describe(Selection::Files { root: tree.root.clone(), names }.source(&path))
            .copied_from_home(layout.home().filter(|_| tree.is_fork()))
    });
    sources.collect()
}

fn outline(file: &Entry, layout: &Layout<'_>) -> Option<Outline> {
    let id = id_of(file.name()).filter(|_| !file.is_folder && !is_misnamed(file))?;
    let mut peek = Peek::open(&file.path);
    let head = peek.head(HEAD_BYTES);
    let messages = documents(walk(&layout.messages(id), 1).entries);

    Some(Outline {
        id: id.into(),
        parent: json::find_str(&head, &["parentID"]).map(String::from),
        forked_from: None,
        created: created(&head),
        first_message: opening(&messages),
        messages: messages.len() as u64,
        parts: 0,
        file_name: file.name().into(),
    })
}

fn opening(messages: &[Entry]) -> Option<Timestamp> {
    created(&Peek::open(&messages.first()?.path).head(HEAD_BYTES))
}

fn created(head: &str) -> Option<Timestamp> {
    json::find(head, &["time", "created"])?.parse().ok()
}

/// The source that a session, message or part file belongs to, or `None` for any other file.
pub fn identify(file: &Path) -> Option<Source> {
    let mut peek = Peek::open(file);
    let head = peek.head(HEAD_BYTES);
    let id = json::find_str(&head, &["id"])?;
    let session = match id.split_once('_')?.0 {
        "ses" => created(&head).map(|_| id.clone())?,
        "msg" | "prt" => json::find_str(&head, &["sessionID"])?,
        _ => return None,
    };
    let name = format!("{session}.json");

    let file_in_full = std::path::absolute(file).ok()?;
    let folders = file_in_full.ancestors().skip(1).take(5).flat_map(|above| {
        walk(&above.join("session"), 1).entries.into_iter().map(|folder| folder.path)
    });
    let found = folders.filter(|folder| folder.join(&name).is_file()).find_map(|folder| {
        sources(&walk(&folder, 1).entries).into_iter().find(|source| lists(source, &name))
    });
    Some(found.unwrap_or_else(|| Selection::Stray.source(file)))
}

/// Whether the session file `name` is part of `source`.
fn lists(source: &Source, name: &str) -> bool {
    match Selection::from_source(source) {
        Some(Selection::Files { names, .. }) => names.iter().any(|listed| listed == name),
        _ => false,
    }
}

/// Reads the session files `names`, which lie in the folder of `path`.
pub fn read(
    dialect: &'static Dialect,
    path: &Path,
    root: &str,
    names: &[String],
    out: &mut Sink<'_>,
) {
    let Some(layout) = Layout::around(path) else { return out.pass_over(path, "out-of-place") };
    let members: Vec<_> = names.iter().filter_map(|name| Some((name, id_of(name)?))).collect();
    let mut family = Family::new(dialect, root, members.iter().map(|&(_, id)| id.to_owned()));
    for (name, id) in members {
        let mut session = family.enter(id, out);
        let messages = documents(out.walk(&layout.messages(id), 1));
        announce(&path.with_file_name(name), &messages, &mut session, out);
        for file in &messages {
            if is_misnamed(file) {
                out.unreadable(&file.path, NOT_AN_ID);
                continue;
            }
            let message_id = id_of(file.name()).unwrap_or_default();
            let message = load(&file.path, "message_file", out);
            let parts = documents(out.walk(&layout.parts(id, message_id), 1));
            let parts: Vec<_> =
                parts.iter().filter_map(|part| load(&part.path, "part_file", out)).collect();
            match message {
                Some(message) => v1::read(message_id, None, &message, &parts, &mut session, out),
                None => {
                    for part in &parts {
                        skip_orphan(part.at, out);
                    }
                }
            }
            if out.is_closed() {
                return;
            }
        }
    }
}

fn announce(path: &Path, messages: &[Entry], session: &mut Session<'_>, out: &mut Sink<'_>) {
    let Some(document) = load(path, "session_file", out) else { return };
    let Some(file) = document.parse::<SessionFile<'_>>(out) else { return };
    // Only replies name the repository, and in the oldest layout the working directory too.
    let place = messages.iter().take(8).find_map(|message| {
        let mut peek = Peek::open(&message.path);
        let head = peek.head(HEAD_BYTES);
        let place = json::parse::<Message<'_>>(&head).ok()?.path?;
        Some((place.cwd.map(String::from), place.root.map(String::from)))
    });
    let (cwd, root) = place.unwrap_or_default();
    let facts = file.value.facts();
    let directory = facts.directory.or(cwd.as_deref());
    let facts = SessionFacts {
        directory,
        repository: root.as_deref(),
        opening: opening(messages),
        ..facts
    };
    session.announce(&file, &facts, out);
}

fn load(path: &Path, family: &'static str, out: &mut Sink<'_>) -> Option<Document<'static>> {
    let mut document = None;
    out.document(path, family, |record, out| {
        let json = record.parse::<Raw<'_>>(out)?.as_str().to_owned();
        document = Some(Document { at: record.at, json: json.into() });
        Ok(())
    });
    document
}
