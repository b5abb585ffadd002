//! The Cursor adapter, for its agent transcripts. The editor's database is not read.
//!
//! A transcript is a summary that Cursor writes of a conversation: the messages and the tool calls,
//! with no ids, token counts or tool output. The format is known only from public examples and
//! descriptions.
//!
//! - `discover` finds the files.
//! - `lines` reads the JSON Lines form, and `text` the older plain form.
//! - `read` turns what either finds into events, with `prompt` and `tool`.
//! - `workspace` works out the folder that a project's name stands for.

mod discover;
mod lines;
mod prompt;
mod read;
mod text;
mod tool;
mod transcript;
mod workspace;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Cursor's agent transcripts.
pub struct Cursor;

impl Adapter for Cursor {
    fn manifest() -> Manifest {
        Manifest::new("cursor", "Cursor", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .resume_command(&["cursor-agent", "--resume", "{id}"])
            .home(Home::new(".cursor").moved_by("CURSOR_DATA_DIR", ""))
            .unseen("user_message", "message.content", "the context around the user's words")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        Vec::from_iter(discover::identify(file))
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::read(source, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
