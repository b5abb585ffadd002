//! The OpenCode adapter.
//!
//! OpenCode keeps sessions, their messages and the messages' parts: as rows of one SQLite file
//! (`database`), and before 1.2.0 as one JSON file each (`storage`). Both hold the same JSON, so
//! both feed one reader (`read`). A source is a top-level session with its subagents.
//!
//! The hard thing is recognising the copies in a fork, which all have new ids (`key`).

mod database;
mod discover;
mod key;
mod prompt;
mod read;
mod record;
mod reply;
mod schema;
mod storage;
mod tool;
mod tree;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

use crate::tree::Selection;

/// Reads OpenCode transcripts.
pub struct OpenCode;

impl Adapter for OpenCode {
    fn manifest() -> Manifest {
        Manifest::new("opencode", "OpenCode", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.19.5")
            .home(Home::new(".local/share/opencode").moved_by("XDG_DATA_HOME", "opencode"))
            .unseen("session_meta", "*", "a session's title, settings and file diffs")
            .unseen("*", "summary", "the file diffs of a turn, which the interface shows")
            .unseen("*", "system", "early releases repeat the system prompt on every message")
            .unseen("*", "error", "a failed request is reported to the user alone")
            .unseen("*", "metadata", "signatures and ids for the model's server")
            .unseen("*", "state.metadata", "previews and diffs that the interface shows")
            .unseen("*", "state.title", "the line that the interface shows for a call")
            .unseen("*", "state.raw", "the input of a call, while it is still arriving")
            .unseen("*", "state.attachments", "images and other media, which are not text")
            .unseen("system:user_tool", "state.input", "the user's input to a tool")
            .unseen("system:file", "url", "an attachment's address or encoded bytes")
            .unseen("system:file", "source", "where in the prompt the attachment was mentioned")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        match Selection::of(source).ok_or(Error::Failed("the source is not one that it listed"))? {
            Selection::Database => database::read(&source.path, None, out),
            Selection::Rows { root } => database::read(&source.path, Some(&root), out),
            Selection::Files { root, names } => storage::read(&source.path, &root, &names, out),
            Selection::Stray => out.unreadable(
                &source.path,
                "it is one piece of a session, and the rest of its storage folder is not around it",
            ),
        }
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
