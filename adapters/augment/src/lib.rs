//! The Augment adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Augment transcripts.
pub struct Augment;

impl Adapter for Augment {
    fn manifest() -> Manifest {
        Manifest::new("augment", "Augment", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
