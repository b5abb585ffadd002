//! The Copilot CLI adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Copilot CLI transcripts.
pub struct Copilot;

impl Adapter for Copilot {
    fn manifest() -> Manifest {
        Manifest::new("copilot", "Copilot CLI", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
