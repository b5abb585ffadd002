//! Pi's records, for the adapter of a harness that has kept them.
//!
//! That adapter finds the transcripts, chooses the keys, and reads prompts and tool results itself.

use harnesslens_adapter_api::Manifest;

pub use crate::look::is_openclaws;
pub use crate::read::content::{notice, text};
pub use crate::read::other_entry;
pub use crate::read::reply::{DescribeCall, Replies};
pub use crate::record::{Block, Content, Envelope, Header, Message, MessageEntry, Tokens};
pub use crate::tool::call_of_kind;

/// Adds to `manifest` the long strings of these records that reach no event.
pub fn with_unseen(manifest: Manifest) -> Manifest {
    manifest
        .unseen("session_meta", "parentSession", "the path of the file that was forked")
        .unseen("session_meta", "branchedFrom", "the path of the file that was forked")
        .unseen("*", "**.details", "what a tool or an extension keeps for the interface")
        .unseen("*", "**.toolsAdded", "tool definitions, which are not text of the conversation")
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
