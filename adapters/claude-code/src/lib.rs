//! The Claude Code adapter.
//!
//! A session is `projects/<project>/<session id>.jsonl`, with its subagents and the calls made
//! outside the conversation under `<session id>/subagents/`. Together they are one source.
//!
//! Two things make the format easy to miscount. A response is written as one row for each of its
//! blocks, and every row repeats the usage; `usage` folds them into one call. A fork copies its
//! parent's rows under a new session id and announces nothing; so events are keyed by the ids that
//! a copy keeps, and `head` looks for the signs that tell which file came first.
//!
//! - `discover` lists sources, by the names in `layout` and the first lines that `head` reads.
//! - `read` hands each row, shaped in `record`, to an `agent`, which turns it into events.
//! - `usage`, `tokens`, `relay` and `side_call` count model calls.
//! - `cost` reports the cost that the harness recorded.
//! - `prompt`, `wording` and `queue` tell which messages a person sent.
//! - `tool` and `outcome` read tool calls and their results.
//! - `family`, `progress` and `chains` find subagents and their parents.
//! - `stream` reads what a headless run prints.
//! - `mend` retracts the wrong rows in earlier exports.
//! - `assets` lists the configuration.

mod agent;
mod agent_id;
mod assets;
mod attachment;
mod block;
mod chains;
mod cost;
mod discover;
mod facts;
mod family;
mod head;
mod late_rows;
mod layout;
mod mend;
mod outcome;
mod own_file;
mod part;
mod placeholder;
mod progress;
mod prompt;
mod queue;
mod read;
mod record;
mod relay;
mod release;
mod reused_ids;
mod row_kind;
mod session;
mod side_call;
mod sidecar;
mod state;
mod stream;
mod title;
mod tokens;
mod tool;
mod usage;
mod warm_up;
mod wording;

use std::path::Path;

use harnesslens_adapter_api::assets::Inventory;
use harnesslens_adapter_api::assets::config::Config;
use harnesslens_adapter_api::{
    Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source, System,
};

/// The desktop app gives each Cowork task a home of its own, at one of these depths.
const COWORK_HOMES: [&str; 2] = [
    "Claude/local-agent-mode-sessions/*/*/*/.claude",
    "Claude/local-agent-mode-sessions/*/*/*/*/.claude",
];

/// Windows redirects the files of an app that was installed as a package.
fn in_app_package(below: &str) -> Home {
    let below = format!("Packages/Claude_*/LocalCache/Roaming/{below}");
    Home::new(&format!("AppData/Local/{below}"))
        .on(System::Windows)
        .moved_by("LOCALAPPDATA", &below)
}

/// Reads Claude Code transcripts.
pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn manifest() -> Manifest {
        Manifest::new("claude-code", "Claude Code", env!("CARGO_PKG_VERSION"))
            .alias("claude")
            .capability(Capability::SessionAnalysis)
            .capability(Capability::AssetInventory)
            .capability(Capability::Checkup)
            .last_validated("2.1.358")
            .resume_command(&["claude", "--resume", "{id}"])
            .home(Home::new(".claude").moved_by("CLAUDE_CONFIG_DIR", ""))
            .homes(COWORK_HOMES.into_iter().flat_map(Home::in_app_data).map(Home::sessions_only))
            .homes(COWORK_HOMES.map(in_app_package).map(Home::sessions_only))
            .private_name(agent_id::LABEL_IN_PATH)
            .delivered("system:*", "rendered.*.content")
            .delivered("system:*", "renderedInHumanTurn.*.content")
            .unseen(
                "system:prompt_snapshot",
                "attachment.tools",
                "definitions, which are no message",
            )
            .unseen("system:queued_command", "rendered", "one of two wordings is not sent")
            .unseen(
                "system:queued_command",
                "renderedInHumanTurn",
                "one of two wordings is not sent",
            )
            .unseen("system:api_error", "error", "a failed request, which the model never saw")
            .unseen("tool_result", "toolUseResult", "the harness's own copy of the output")
            .unseen("tool_result", "tool_use_result", "the harness's own copy of the output")
            .unseen("*", "result", "a headless run's last answer again")
            .unseen("user_message", "planContent", "the harness's own copy of the plan")
            .unseen("*", "data.prompt", "a subagent's task, which every progress row repeats")
            .unseen("*", "data.normalizedMessages", "the subagent's earlier rows")
            .unseen("*", "data.message.toolUseResult", "the harness's own copy of the output")
            .unseen("thinking", "message.content.*.signature", "a token for the model's server")
            .unseen("thinking", "message.content.*.data", "encrypted reasoning")
            .unseen("*", "message.content.**.source.data", "an image or document, in base64")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        stream::identify(file).map_or_else(|| discover::identify(file), |stream| vec![stream])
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
