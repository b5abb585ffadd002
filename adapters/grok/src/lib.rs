//! The Grok CLI adapter.
//!
//! A session is a folder, whose `updates.jsonl` holds all that happened. A subagent has a folder
//! like it, and is read with the session that started it. Tokens are recorded only for a whole
//! turn, together with those of its subagents, so `turn` takes the two apart.

mod discover;
mod read;
mod record;
mod tool;
mod turn;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Grok CLI transcripts.
pub struct Grok;

impl Adapter for Grok {
    fn manifest() -> Manifest {
        Manifest::new("grok", "Grok CLI", env!("CARGO_PKG_VERSION"))
            .alias("grok-build")
            .capability(Capability::SessionAnalysis)
            .last_validated("1.0.41")
            .resume_command(&["grok", "--resume", "{id}"])
            .home(Home::new(".grok").moved_by("GROK_HOME", ""))
            .unseen("*", "params.update.rawOutput", "the same output in other forms")
            .unseen("*", "params.update.content.data", "the encoded bytes of an image")
            .unseen("*", "params.update.content.resource", "an attached file")
            .unseen("*", "params.update.content._meta", "the text as the terminal showed it")
            .unseen("*", "params.update.agent_result", "the turn's last answer, or its error")
            .unseen("*", "params.update.title", "what the terminal showed for a tool call")
            .unseen("*", "params._meta", "what the terminal showed for a tool call")
            .unseen("tool_result", "params.update.content", "what the terminal showed")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::read(source, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
