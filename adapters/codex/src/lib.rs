//! The Codex adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Codex transcripts.
pub struct Codex;

impl Adapter for Codex {
    fn manifest() -> Manifest {
        Manifest::new("codex", "Codex", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
