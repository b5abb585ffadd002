//! What differs between the harnesses that write this format.

use harnesslens_adapter_api::Manifest;
use harnesslens_adapter_api::json::Raw;

use crate::release::Release;
use crate::writer::Writer;

/// One harness's use of OpenCode's format. Its methods do the work of that harness's `Adapter`.
pub struct Dialect {
    /// Whose files [`Self::identify`] claims.
    pub writer: Writer,
    /// The name of its database, without a release channel and `.db`.
    pub database: &'static str,
    /// The variable that names another database.
    pub variable: &'static str,
    /// The release of OpenCode that it began from. Its own numbers may start lower, and would then
    /// be taken for releases whose token counts overlap.
    pub derived_from: Option<Release>,
    /// Whether a fork copies the subagents too, under new ids.
    pub forks_subagents: bool,
    /// Whether a message's cost includes that of the subagents which it started.
    pub adds_subagent_cost: bool,
    /// Whether a text part with this `metadata` is only a display of progress. Such a part is deleted
    /// later and is left out of forks, so it must not count towards the position of other parts.
    pub is_transient: fn(metadata: Raw<'_>) -> bool,
    /// The tools that search, beyond OpenCode's.
    pub search_tools: &'static [&'static str],
}

impl Dialect {
    /// Adds to `manifest` the long strings of this format that reach no event.
    pub fn with_unseen(manifest: Manifest) -> Manifest {
        manifest
            .unseen("session_meta", "*", "a session's title, settings and file diffs")
            .unseen("*", "summary", "the file diffs of a turn, which the interface shows")
            .unseen("*", "system", "early releases repeat the system prompt on every message")
            .unseen("*", "error", "a failed request is reported to the user alone")
            .unseen("*", "metadata", "signatures and ids for the model's server")
            .unseen("*", "state.metadata", "previews and diffs that the interface shows")
            .unseen("*", "state.title", "the line that the interface shows for a call")
            .unseen("*", "state.raw", "the input of a call, while it is still arriving")
            .unseen("*", "state.attachments", "images and other media, which are not text")
            .unseen("*", "native", "signatures and ids for the model's server")
            .unseen("*", "retry", "a failed attempt is reported to the user alone")
            .unseen("*", "description", "the line that the interface shows for a notice")
            .unseen("*", "content", "each item of a reply is the record of its own events")
            .unseen("*", "state.content.*.uri", "images and other media, which are not text")
            .unseen("*", "state.error.response", "the body of a failed request")
            .unseen("usage_report", "*", "a session's title, settings and file diffs")
            .unseen("user_message", "files", "an attachment's address or encoded bytes")
            .unseen("system:user_tool", "state.input", "the user's input to a tool")
            .unseen("system:file", "url", "an attachment's address or encoded bytes")
            .unseen("system:file", "source", "where in the prompt the attachment was mentioned")
    }

    /// Whether a file of this `name` in the harness's home is one of its databases.
    pub(crate) fn is_database(&self, name: &str) -> bool {
        let Some(stem) = name.strip_suffix(".db") else { return false };
        match stem.split_once('-') {
            // A derived harness may have kept OpenCode's name for the database of a release channel.
            Some((stem, _channel)) => stem == self.database || stem == crate::OPENCODE.database,
            None => stem == self.database,
        }
    }
}
