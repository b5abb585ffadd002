//! The Gemini CLI adapter.
//!
//! A transcript is a log of changes to one document, and older releases wrote the document itself.
//! A message is written again whenever it changes, and may be removed later. Its tokens were still
//! used, so this adapter reads each fact once, when it first appears, and ignores removals.
//!
//! - `discover` finds the files, `header` says what each is, and `project` where it was written.
//! - `family` says which session a subagent belongs to.
//! - `read` takes a file apart into messages, whose shapes are in `record`.
//! - `details` keeps a message's JSON for events that are emitted later.
//! - `wording` and `turns` tell what a person wrote from what the harness wrote, or wrote again.
//! - `reply`, `tool` and `usage` read the model's messages.

mod details;
mod discover;
mod family;
mod header;
mod project;
mod read;
mod record;
mod registry;
mod reply;
mod tool;
mod turns;
mod usage;
mod wording;

use std::path::Path;

use harnesslens_adapter_api::{
    Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source, System,
};

/// The macOS sandbox keeps a store of its own.
const SANDBOX: &str = ".cache/.gemini";
const REPEATED: &str = "a rewritten message repeats what an earlier record has given";

/// Reads Gemini CLI transcripts.
pub struct Gemini;

impl Adapter for Gemini {
    fn manifest() -> Manifest {
        Manifest::new("gemini", "Gemini CLI", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("0.72.0")
            .resume_command(&["gemini", "--resume", "{id}"])
            .home(Home::new(".gemini").moved_by("GEMINI_CLI_HOME", ".gemini"))
            .home(Home::new(SANDBOX).moved_by("GEMINI_CLI_HOME", SANDBOX).on(System::MacOs))
            .unseen("*", "**.toolCalls.*.description", "the tool's manual, or a label for the user")
            .unseen("*", "**.toolCalls.*.resultDisplay", "what the terminal showed")
            .unseen("*", "**.displayContent", "the prompt as the terminal showed it")
            .unseen("*", "**.thoughtSignature", "an opaque token for the model's server")
            .unseen("*", "**.inlineData", "an image or another binary file")
            .unseen("session_meta", "summary", "a title for the list of sessions")
            .unseen("session_meta", "firstUserMessage", "a copy of a prompt, for that list")
            .unseen("session_meta", "memoryScratchpad", "notes that the harness keeps for itself")
            .unseen("*", "$set.messages", REPEATED)
            .unseen("user_message", "content.*.functionResponse", REPEATED)
            .unseen("tool_call", "content", REPEATED)
            .unseen("tool_call", "thoughts", REPEATED)
            .unseen("tool_result", "content", REPEATED)
            .unseen("tool_result", "thoughts", REPEATED)
            .unseen("tool_result", "toolCalls.*.args", REPEATED)
            .unseen("tool_result", "toolCalls.*.result", REPEATED)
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
