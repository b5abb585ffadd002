//! The OpenClaw adapter.
//!
//! OpenClaw's records descend from Pi's, and Pi's adapter reads what they have in common. Each agent
//! keeps them as rows of its own SQLite file (`database`). Archives, and the transcripts of earlier
//! releases, are JSON Lines files (`discover`).
//!
//! The hard thing is that OpenClaw writes messages again under new ids when it edits history (`key`).

mod database;
mod discover;
mod key;
mod look;
mod origin;
mod payload;
mod read;
mod tool;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads OpenClaw transcripts.
pub struct OpenClaw;

impl Adapter for OpenClaw {
    fn manifest() -> Manifest {
        let manifest = Manifest::new("openclaw", "OpenClaw", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("2026.9.6")
            .resume_command(&["openclaw", "agent", "--session-id", "{id}", "--message", "Continue"])
            .home(
                Home::new(".openclaw")
                    .moved_by("OPENCLAW_STATE_DIR", "")
                    .moved_by("OPENCLAW_HOME", ".openclaw"),
            )
            // One for each profile.
            .home(Home::new(".openclaw-*").moved_by("OPENCLAW_HOME", ".openclaw-*"))
            .home(Home::new(".clawdbot").moved_by("OPENCLAW_HOME", ".clawdbot"))
            .unseen("*", "**.__openclaw", "notes on a message's sender and delivery")
            .unseen(
                "*",
                "message.idempotencyKey",
                "an id that keeps a message from being sent twice",
            )
            .unseen("*", "message.provenance", "the session or job that sent a prompt")
            .unseen("*", "message.providerReplay", "an opaque token for the model's server");
        harnesslens_pi::format::with_unseen(manifest)
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        if source.part.as_deref() == Some(discover::LINES) {
            read::lines(source, out);
        } else {
            database::read(source, out);
        }
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
