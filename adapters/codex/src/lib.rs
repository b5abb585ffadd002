//! The Codex adapter.
//!
//! Codex writes each thread to a *rollout*, a JSON Lines file of `{timestamp, type, payload}`.
//! A session, a fork and a subagent are each a thread, and each rollout is one source.
//!
//! - `discover` finds rollouts in the folders of `home`. `name` and `thread` say whose each one is,
//!   and `family` how they are related.
//! - `record` holds the format, and `read` turns it into events.
//! - `key_chain` gives a copied record the key of its original.
//! - `usage` counts each model call once, from counters that repeat and restart.
//! - `tool` says what a call does, `outcome` how it ended, and `calls` what it ran on the way.
//! - `stream` reads what `codex exec --json` prints.
//! - `mend` corrects the exports of an earlier release.

mod assets;
mod calls;
mod discover;
mod family;
mod home;
mod key_chain;
mod limits;
mod mend;
mod name;
mod outcome;
mod read;
mod record;
mod relatives;
mod stamp;
mod stream;
mod thread;
mod titles;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::assets::Inventory;
use harnesslens_adapter_api::assets::config::Config;
use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Codex transcripts.
pub struct Codex;

impl Adapter for Codex {
    fn manifest() -> Manifest {
        Manifest::new("codex", "Codex", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .capability(Capability::AssetInventory)
            .capability(Capability::Checkup)
            .records_plan_limits()
            .last_validated("0.177.3")
            .resume_command(&["codex", "resume", "{id}"])
            .home(Home::new(".codex").moved_by("CODEX_HOME", ""))
            .unseen("*", "**.encrypted_content", "only the model's server can read it")
            .unseen("*", "**.image_url", "an image, which is not text")
            .unseen("user_message", "payload.images", "images, which are not text")
            .unseen("session_meta", "payload.user_instructions", "a message of its own has it")
            .unseen("session_meta", "payload.instructions", "a message of its own has it")
            .unseen("session_meta", "payload.collaboration_mode", "a message of its own has it")
            .unseen("system:Extension", "payload.item.result", "an image, which is not text")
            .unseen("system:Extension", "payload.item.results.**", "the script's output has them")
            .unseen("system:*", "**.parsed_cmd", "the terminal's summary of the command")
            .unseen("system:*", "**.stdout", "the model sees only what its script prints")
            .unseen("system:*", "**.stderr", "the model sees only what its script prints")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).or_else(|| stream::identify(file)).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        match source.secondary {
            Some(true) => stream::read(source, out),
            _ => read::read(source, out),
        }
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }

    fn assets(inventory: &mut Inventory<'_>) -> Result<(), Error> {
        assets::list(&mut Config::listing(inventory));
        Ok(())
    }

    fn checkup(inventory: &mut Inventory<'_>) -> Result<(), Error> {
        assets::list(&mut Config::checking(inventory));
        assets::trace(inventory);
        Ok(())
    }
}
