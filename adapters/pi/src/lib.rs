//! The Pi adapter.
//!
//! A session is one JSON Lines file: a header, then entries that form a tree. Every entry counts,
//! whichever branch it is on, because its call was made. A fork copies entries unchanged, so they
//! keep their keys (`key`). Subagents are the work of extensions: a tool's result gives their
//! messages or their sum (`read::subagent`), and they may have files of their own (`family`).

mod discover;
mod family;
mod fork;
mod key;
mod layout;
mod look;
mod mend;

mod read;
mod record;

mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Pi transcripts.
pub struct Pi;

impl Adapter for Pi {
    fn manifest() -> Manifest {
        Manifest::new("pi", "Pi", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.10.0")
            .resume_command(&["pi", "--session", "{id}"])
            .home(Home::new(".pi/agent").moved_by("PI_CODING_AGENT_DIR", ""))
            .unseen("session_meta", "parentSession", "the path of the file that was forked")
            .unseen("session_meta", "branchedFrom", "the path of the file that was forked")
            .unseen("*", "**.details", "what a tool or an extension keeps for the interface")
            .unseen(
                "*",
                "**.toolsAdded",
                "tool definitions, which are not text of the conversation",
            )
            .unseen("*", "**.content.*.data", "the encoded bytes of an image")
            .unseen("*", "**.thinkingSignature", "an opaque token for the model's server")
            .unseen("*", "**.textSignature", "an opaque token for the model's server")
            .unseen("*", "**.thoughtSignature", "an opaque token for the model's server")
            .unseen("*", "**.errorMessage", "a failed request is reported to the user alone")
            .unseen("*", "**.diagnostics", "the provider's notes on a request")
            .unseen("*", "**.partialJson", "the arguments of a tool call, as far as they streamed")
            .unseen("*", "**.nestedCalls", "the calls that a tool made by itself")
            .unseen("compaction", "systemMessage", "a checkpoint of the earlier system messages")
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
