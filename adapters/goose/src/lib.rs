//! The Goose adapter.
//!
//! Goose keeps all its sessions in one SQLite file. A source is a top-level session with its
//! subagents. The hard thing is that the ledger of model calls has no link to the messages, and that
//! a fork copies only the messages (`usage`).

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

/// Reads Goose transcripts.
pub struct Goose;

impl Adapter for Goose {
    fn manifest() -> Manifest {
        let unix = Home::new(".local/share/goose")
            .moved_by("GOOSE_PATH_ROOT", "data")
            .moved_by("XDG_DATA_HOME", "goose");
        let windows = Home::new("AppData/Roaming/Block/goose/data")
            .on(System::Windows)
            .moved_by("GOOSE_PATH_ROOT", "data")
            .moved_by("APPDATA", "Block/goose/data");
        Manifest::new("goose", "Goose", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.52.0")
            .homes([unix, windows])
            .resume_command(&["goose", "session", "--resume", "--session-id", "{id}"])
            .unseen("session_meta", "*", "a session's title, recipe and settings")
            .unseen("usage_report", "*", "a session's title, recipe and settings")
            .unseen("*", "content_json.*.signature", "a signature for the model's server")
            .unseen("*", "content_json.*.metadata", "signatures and ids for the model's server")
            .unseen("*", "content_json.*._meta", "the lines that the interface shows for a call")
            .unseen("*", "content_json.*.data", "images, encrypted reasoning and dialogs")
            .unseen("tool_call", "content_json.*.thinking", "each part of a split reply repeats it")
            .unseen(
                "tool_result",
                "content_json.*.toolResult.value",
                "media, and copies of the output for the interface",
            )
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
