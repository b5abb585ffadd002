//! The Qwen Code adapter.

use harnesslens_adapter_api::{Adapter, Capability, Manifest};

/// Reads Qwen Code transcripts.
pub struct Qwen;

impl Adapter for Qwen {
    fn manifest() -> Manifest {
        Manifest::new("qwen", "Qwen Code", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
    }
}
