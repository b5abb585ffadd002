//! The Copilot CLI adapter.
//!
//! A session is one append-only file of `{type, data, id, timestamp}` records. Every run of the
//! program appends to it, and so does every subagent, line by line. A fork copies the records with
//! their ids and times, so an event's key is made of those two.
//!
//! `read` sends each record to the agent that wrote it, whose state lies in `reply`, `tool` and
//! `skill`. The hard part is `ledger`: tokens are recorded per call, per run or per session,
//! depending on the release, and one file can hold all three. Where a file has no tokens per
//! call, `store` may. The agent in VS Code writes the same records, with no tokens at all.

mod agents;
mod assets;
mod billing;
mod call;
mod compaction;
mod discover;
mod injected;
mod kind;
mod ledger;
mod mend;
mod read;
mod record;
mod reply;
mod session;
mod skill;
mod store;
mod tool;
mod usage;
mod vscode;

use std::path::Path;

use harnesslens_adapter_api::assets::Inventory;
use harnesslens_adapter_api::assets::config::Config;
use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

const OPAQUE: &str = "an opaque token for the model's server";
const DISPLAY: &str = "shown in the terminal alone";

/// Reads Copilot CLI transcripts.
pub struct Copilot;

impl Adapter for Copilot {
    fn manifest() -> Manifest {
        Manifest::new("copilot", "Copilot CLI", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .capability(Capability::AssetInventory)
            .capability(Capability::Checkup)
            .records_plan_limits()
            .last_validated("1.0.102")
            .resume_command(&["copilot", "--resume={id}"])
            .home(Home::new(".copilot").moved_by("COPILOT_HOME", ""))
            .homes(vscode::homes())
            .delivered("user_message", "data.transformedContent")
            .unseen("user_message", "data.transformedContent", "the delivered form of the text")
            .unseen("*", "data.reasoningOpaque", OPAQUE)
            .unseen("*", "data.encryptedContent", OPAQUE)
            .unseen("thinking", "data.reasoningBlocks.blocks.*.signature", OPAQUE)
            .unseen("thinking", "data.reasoningBlocks.blocks.*.encrypted_content", OPAQUE)
            .unseen("thinking", "data.reasoningBlocks.blocks.*.data", OPAQUE)
            .unseen("thinking", "data.reasoningBlocks.blocks.*.id", OPAQUE)
            .unseen("tool_call", "data.toolRequests.*.intentionSummary", DISPLAY)
            .unseen("tool_result", "data.result.detailedContent", DISPLAY)
            .unseen("*", "data.toolTelemetry", "measurements that the harness takes of a tool")
            .unseen("session_meta", "data.agentDescription", DISPLAY)
            .unseen("system:skill.invoked*", "data.description", DISPLAY)
            .unseen(
                "system:skill.context_delivered*",
                "data",
                "the text of the activation before it",
            )
            .unseen("system:session.error", "data.stack", "where in the program the error arose")
            .unseen("system:hook.*", "data", "what a hook was given and returned")
            .unseen("system:permission.*", "data", "a question to the user, or the answer")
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
