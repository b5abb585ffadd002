//! The Antigravity adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Antigravity transcripts.
pub struct Antigravity;

impl Adapter for Antigravity {
    fn manifest() -> Manifest {
        Manifest::new("antigravity", "Antigravity", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
