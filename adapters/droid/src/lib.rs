//! The Factory Droid adapter.
//!
//! A transcript is JSON Lines with no token counts. A settings file beside it has one running
//! total. A subagent has two such files of its own.
//!
//! - `discover` finds the files, and the session that each subagent belongs to.
//! - `read` turns their lines, shaped in `record`, into events.
//! - `tool` reads tool calls and their results.
//! - `usage` reads the total, and says which calls it leaves out.

mod discover;
mod read;
mod record;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Factory Droid transcripts.
pub struct Droid;

impl Adapter for Droid {
    fn manifest() -> Manifest {
        Manifest::new("droid", "Factory Droid", env!("CARGO_PKG_VERSION"))
            .alias("factory")
            .capability(Capability::SessionAnalysis)
            .last_validated("0.225.2")
            .resume_command(&["droid", "--resume", "{id}"])
            .home(Home::new(".factory").moved_by("FACTORY_HOME_OVERRIDE", ".factory"))
            .unseen("session_meta", "title", "the session's title, which is given apart")
            .unseen("session_meta", "sessionTitle", "the session's title, which is given apart")
            .unseen("*", "message.content.*.signature", "an opaque token for the model's server")
            .unseen("*", "message.openaiEncryptedContent", "encrypted reasoning")
            .unseen("*", "message.openaiReasoningSummary", "a second copy of the reasoning")
            .unseen("*", "message.chatCompletionReasoningContent", "a second copy of the reasoning")
            .unseen("*", "message.content.**.data", "an attachment, or encrypted reasoning")
            .unseen("compaction", "systemInfo", "the state of the workspace, gathered again")
            .unseen("compaction", "systemInfoText", "the state of the workspace, gathered again")
            .unseen("system:hook", "message", "a hook's commands and output, for the user alone")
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
