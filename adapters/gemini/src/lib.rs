//! The Gemini CLI adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Gemini CLI transcripts.
pub struct Gemini;

impl Adapter for Gemini {
    fn manifest() -> Manifest {
        Manifest::new("gemini", "Gemini CLI", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
