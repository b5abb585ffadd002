//! The Cline adapter.
//!
//! A session is a folder of JSON documents, which Cline writes again as the session grows.
//!
//! - `discover` finds the files of messages, one for each agent.
//! - `read` goes through the files of a session, shaped in `record`.
//! - `message` turns one message into events, and `tool` reads its calls and results.
//! - `compaction` reads the latest compaction, which has a file of its own.
//! - `spawns` joins subagents to the calls that started them.

mod compaction;
mod discover;
mod message;
mod read;
mod record;
mod spawns;
mod tool;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Where an editor keeps the extension's tasks, which are reported and not read.
const EXTENSION: &str = "User/globalStorage/saoudrizwan.claude-dev";

/// Reads Cline sessions.
pub struct Cline;

impl Adapter for Cline {
    fn manifest() -> Manifest {
        Manifest::new("cline", "Cline", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("3.0.76")
            .resume_command(&["cline", "--id", "{id}"])
            .home(Home::new(".cline").moved_by("CLINE_DATA_DIR", "").moved_by("CLINE_DIR", ""))
            .homes(Home::in_app_data(&format!("*/{EXTENSION}")).map(Home::sessions_only))
            .home(Home::new(&format!(".vscode-server/data/{EXTENSION}")).sessions_only())
            .unseen("user_message", "content.*.text", "the prompt is given without its tags")
            .unseen("user_message", "content.*.content", "an attached file")
            .unseen("*", "content.*.signature", "an opaque token for the model's server")
            .unseen("*", "content.*.details", "the provider's own form of the reasoning")
            .unseen("*", "content.**.data", "an image, or encrypted reasoning")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::read(&source.path, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
