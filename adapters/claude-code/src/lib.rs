//! The Claude Code adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Claude Code transcripts.
pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn manifest() -> Manifest {
        Manifest::new("claude-code", "Claude Code", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
