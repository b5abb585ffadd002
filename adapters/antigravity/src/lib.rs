//! The adapter for Google Antigravity: its CLI, desktop app and IDE.
//!
//! The harness was not run for this adapter, which follows public transcripts and descriptions.
//!
//! A conversation is a folder with a log of numbered steps. Steps have no ids, so `pairing` joins
//! results to calls by their numbers. A subagent's conversation lies beside its parent's, so
//! `discover` works out who started whom, and makes one source of each `family`. `store` reports
//! the conversations that have no log.

mod ancestry;
mod discover;
mod family;
mod folder;
mod mend;
mod message;
mod model;
mod note;
mod outcome;
mod pairing;
mod read;
mod record;
mod step;
mod store;
mod summaries;
mod tool;
mod usage;
mod workspace;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Antigravity transcripts.
pub struct Antigravity;

impl Adapter for Antigravity {
    fn manifest() -> Manifest {
        Manifest::new("antigravity", "Antigravity", env!("CARGO_PKG_VERSION"))
            .alias("agy")
            .resume_command(&["agy", "--conversation", "{id}"])
            .capability(Capability::SessionAnalysis)
            .home(Home::new(".gemini/antigravity-cli"))
            .home(Home::new(".gemini/antigravity"))
            .home(Home::new(".gemini/antigravity-ide"))
            .unseen(
                "*",
                "error",
                "the harness's note of a failure, which `content` tells the model",
            )
            .unseen("*", "media", "where an attachment is kept")
            .delivered("user_message", "content")
            .delivered("system:SYSTEM_MESSAGE", "content")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::family(source, out)
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
