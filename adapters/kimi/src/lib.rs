//! The Kimi Code CLI adapter.
//!
//! A session is a folder with one JSON Lines file for each agent, its *wire*. A fork copies every
//! wire unchanged, so keys are made from what a wire holds, and never from its session (`key`). A
//! model call is spread over several records, which `calls` puts together.

mod calls;
mod discover;
mod key;
mod message;
mod read;
mod record;
mod tool;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Kimi Code CLI transcripts.
pub struct Kimi;

impl Adapter for Kimi {
    fn manifest() -> Manifest {
        Manifest::new("kimi", "Kimi Code CLI", env!("CARGO_PKG_VERSION"))
            .alias("kimi-code")
            .capability(Capability::SessionAnalysis)
            .last_validated("2.1.0")
            .resume_command(&["kimi", "--session", "{id}"])
            .home(Home::new(".kimi-code").moved_by("KIMI_CODE_HOME", ""))
            .home(Home::new(".kimi").moved_by("KIMI_SHARE_DIR", ""))
            .unseen("*", "**.display", "what the terminal showed for a tool call")
            .unseen("*", "**.toolCallDisplays", "what the terminal showed for tool calls")
            .unseen("*", "**.encrypted", "an opaque token for the model's server")
            .unseen("*", "**.extras", "opaque tokens for the model's server")
            .unseen("*", "**.url", "an image, a sound or a video")
            .unseen("*", "**.origin", "the parts from which a message was made")
            .unseen("*", "event.result.message", "a status line for the terminal")
            .unseen("*", "agentsMdPaths", "the paths of instructions in the system prompt")
            .unseen("*", "systemPrompt", "the instructions, which are no part of the conversation")
            .unseen("system:compaction_summary", "summary", "`contextSummary` holds it")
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
