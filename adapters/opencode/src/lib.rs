//! The OpenCode adapter.
//!
//! OpenCode keeps its sessions as rows of one SQLite file (`database`), and before 1.2.0 as JSON
//! files (`storage`). Both can hold version 1's messages and parts (`v1`). Version 2 has tables and
//! records of its own (`v2`), and copies version 1's sessions into them. A source is a top-level
//! session with its subagents.
//!
//! The hard thing is recognising the copies in a fork, which all have new ids (`key`).
//!
//! Other harnesses share this format. Only this file, `release` and `mend` are about OpenCode alone.

mod database;
mod discover;
mod document;
mod key;
mod mend;
mod record;
mod release;
mod remainder;
mod session;
mod storage;
mod tool;
mod tree;
mod usage;
mod v1;
mod v2;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

use crate::discover::Names;
use crate::tree::Selection;

const NAMES: Names = Names { database: "opencode", variable: "OPENCODE_DB" };

/// Reads OpenCode transcripts.
pub struct OpenCode;

impl Adapter for OpenCode {
    fn manifest() -> Manifest {
        Manifest::new("opencode", "OpenCode", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("2.2.5")
            .resume_command(&["opencode", "--session", "{id}"])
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
            .unseen("*", "native", "signatures and ids for the model's server")
            .unseen("*", "retry", "a failed attempt is reported to the user alone")
            .unseen("*", "description", "the line that the interface shows for a notice")
            .unseen("*", "content", "each item of a reply is the record of its own events")
            .unseen("*", "state.content.*.uri", "images and other media, which are not text")
            .unseen("*", "state.error.response", "the body of a failed request")
            .unseen("usage_report", "*", "a session's title, settings and file diffs")
            .unseen("user_message", "files", "an attachment's address or encoded bytes")
            .unseen("system:user_tool", "state.input", "the user's input to a tool")
            .unseen("system:file", "url", "an attachment's address or encoded bytes")
            .unseen("system:file", "source", "where in the prompt the attachment was mentioned")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(&NAMES, listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(&NAMES, file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        match Selection::from_source(source)
            .ok_or(Error::Failed("the source is not one that it listed"))?
        {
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
