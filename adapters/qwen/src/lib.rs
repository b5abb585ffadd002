//! The Qwen Code adapter.
//!
//! A transcript is JSON Lines that are only appended. It records each model call twice, as a
//! telemetry event and with the reply, and a subagent's calls three times.
//!
//! - `discover` finds the files, also where `settings` has moved them.
//! - `read` turns their lines, shaped in `record`, into events.
//! - `calls` joins the main agent's events to its replies, and `compaction` says which have none.
//! - `open_calls` joins tool calls to their results.
//! - `subagents` gives a subagent's activity the same keys in its own file and in its parent's.
//! - `tool` and `usage` read tool calls and token counts.
//! - `legacy` reads the documents of the earliest releases.

mod calls;
mod compaction;
mod discover;
mod legacy;
mod open_calls;
mod read;
mod record;
mod settings;
mod subagents;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Qwen Code transcripts.
pub struct Qwen;

impl Adapter for Qwen {
    fn manifest() -> Manifest {
        Manifest::new("qwen", "Qwen Code", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("0.24.4")
            .resume_command(&["qwen", "--resume", "{id}"])
            .home(Home::new(".qwen").moved_by("QWEN_RUNTIME_DIR", "").moved_by("QWEN_HOME", ""))
            .unseen("*", "systemPayload", "telemetry, display text and the harness's own state")
            .unseen("tool_result", "toolCallResult", "what the terminal showed")
            .unseen("*", "**.thoughtSignature", "an opaque token for the model's server")
            .unseen("*", "**.inlineData", "an image or another binary file")
            .unseen("tool_result", "toolCalls.*.description", "the tool's manual")
            .unseen("tool_result", "toolCalls.*.resultDisplay", "what the terminal showed")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        let session = source.session_id.clone().unwrap_or_else(|| discover::stem(&source.path));
        if source.part.as_deref() == Some(legacy::PART) {
            legacy::read(&source.path, &session, out);
        } else {
            read::read(&source.path, &session, out);
        }
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
