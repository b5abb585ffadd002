//! The Hermes Agent adapter.
//!
//! Hermes keeps all its sessions in one SQLite file. A source is a top-level session with its
//! subagents, and with the sessions that continue either after a compaction.
//!
//! Two things are hard. Tokens are recorded only as totals (`usage`), and a compaction or a branch
//! writes messages again with no mark that they are copies (`copies`).

mod copies;
mod discover;
mod message;
mod read;
mod record;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{
    Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source, System,
};

/// Reads Hermes Agent transcripts.
pub struct Hermes;

impl Adapter for Hermes {
    fn manifest() -> Manifest {
        let windows = Home::new("AppData/Local/hermes")
            .on(System::Windows)
            .moved_by("HERMES_HOME", "")
            .moved_by("LOCALAPPDATA", "hermes");
        Manifest::new("hermes", "Hermes Agent", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("0.19.0")
            .resume_command(&["hermes", "--resume", "{id}"])
            .homes([Home::new(".hermes").moved_by("HERMES_HOME", ""), windows])
            .unseen("session_meta", "*", "a session's title, system prompt and settings")
            .unseen("*", "content", "images, and the copy of a message that carries a summary")
            .unseen("*", "api_content", "the content again, as it was sent to the model's server")
            .unseen("*", "reasoning_content", "the reasoning again, for the model's server")
            .unseen("*", "reasoning_details", "signed reasoning for the model's server")
            .unseen("*", "codex_reasoning_items", "encrypted reasoning for the model's server")
            .unseen("*", "codex_message_items", "the reply again, for the model's server")
            .unseen("*", "tool_calls.*.extra_content", "signatures for the model's server")
            .unseen("compaction", "*", "the copy of a message that carries a summary")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::read(source, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
