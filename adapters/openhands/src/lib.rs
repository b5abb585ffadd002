//! The OpenHands adapter.
//!
//! A session is a folder with one file for each event, and a state file that has the token counts
//! of every model call. A subagent has such a folder inside its parent's.
//!
//! - `discover` finds the sessions, and `folder` knows what is in one.
//! - `agents` goes through a session's agents, and `subagents` joins them to their parents.
//! - `session` counts each model call once, whichever agents repeat it.
//! - `state` reads an agent's state file, whose model `calls` then wait for their replies.
//! - `read` reads its events, shaped in `record`, with `message` and `tool`.
//! - `clock` works out the time zone, which events lack.

mod agents;
mod calls;
mod clock;
mod discover;
mod folder;
mod message;
mod read;
mod record;
mod session;
mod state;
mod subagents;
mod tool;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads OpenHands sessions.
pub struct OpenHands;

impl Adapter for OpenHands {
    fn manifest() -> Manifest {
        Manifest::new("openhands", "OpenHands", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.16.0")
            .resume_command(&["openhands", "--resume", "{id}"])
            .home(Home::new(".openhands").moved_by("OPENHANDS_PERSISTENCE_DIR", ""))
            .unseen("system:SystemPromptEvent", "tools", "the tools' manuals")
            .unseen("system:HookExecutionEvent", "*", "a hook's command, input and output")
            .unseen("tool_call", "action", "the arguments again, as parsed")
            .unseen("tool_call", "summary", "a label for the terminal")
            .unseen("tool_result", "observation", "what it holds besides the model's copy")
            .unseen("*", "**.thinking_blocks", "signed copies of the reasoning")
            .unseen("*", "**.encrypted_content", "an opaque token for the model's server")
            .unseen("*", "**.image_urls", "an image")
            .unseen("*", "critic_result", "a score of the work, for the user")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        Vec::from_iter(discover::identify(file))
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        agents::read(&source.path, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
