//! The OpenCode adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads OpenCode transcripts.
pub struct OpenCode;

impl Adapter for OpenCode {
    fn manifest() -> Manifest {
        Manifest::new("opencode", "OpenCode", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
