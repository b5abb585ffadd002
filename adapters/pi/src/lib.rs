//! The Pi adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Pi transcripts.
pub struct Pi;

impl Adapter for Pi {
    fn manifest() -> Manifest {
        Manifest::new("pi", "Pi", env!("CARGO_PKG_VERSION")).capability(Capability::SessionAnalysis)
    }
}
