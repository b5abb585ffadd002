//! The adapter for Augment's Auggie CLI.
//!
//! A session is one JSON document, rewritten on every save. Its `chatHistory` has an entry for
//! each request to the model, and an entry holds two lists of numbered nodes: what was sent and
//! what came back. A fork or a backup copies entries with their request ids, so every key is made
//! from a request id.
//!
//! `read` walks the document, `exchange` turns one entry into events, and `agent` holds what is
//! remembered between entries. `supervisor` tells the harness's text from a prompt. No event has
//! details, and thinking and history summaries leave this crate only as sizes.

mod agent;
mod discover;
mod exchange;
mod read;
mod record;
mod subagent;
mod supervisor;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Augment transcripts.
pub struct Augment;

impl Adapter for Augment {
    fn manifest() -> Manifest {
        Manifest::new("augment", "Augment", env!("CARGO_PKG_VERSION"))
            .alias("auggie")
            .capability(Capability::SessionAnalysis)
            .last_validated("0.36.0")
            .resume_command(&["auggie", "--resume", "{id}"])
            .home(Home::new(".augment"))
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        out.document(&source.path, "session", |record, out| read::session(source, record, out));
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
