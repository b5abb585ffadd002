//! The OpenCode adapter.
//!
//! OpenCode keeps its sessions as rows of one SQLite file (`database`), and before 1.2.0 as JSON
//! files (`storage`). Both can hold version 1's messages and parts (`v1`). Version 2 has tables and
//! records of its own (`v2`), and copies version 1's sessions into them. A source is a top-level
//! session with its subagents.
//!
//! The hard thing is recognising the copies in a fork, which all have new ids (`key`).
//!
//! The adapter of a harness that is derived from OpenCode describes it as a [`Dialect`].

mod adapter;
mod database;
mod dialect;
mod discover;
mod key;
mod mend;
mod record;
mod release;
mod remainder;
mod session;
mod storage;
mod tool;
mod tree;
mod usage;
mod v1;
mod v2;
mod writer;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

pub use crate::dialect::Dialect;
pub use crate::release::Release;
pub use crate::writer::Writer;

const OPENCODE: Dialect = Dialect {
    writer: Writer::OpenCode,
    database: "opencode",
    variable: "OPENCODE_DB",
    derived_from: None,
    forks_subagents: false,
    adds_subagent_cost: false,
    is_transient: |_| false,
    search_tools: &[],
};

/// Reads OpenCode transcripts.
pub struct OpenCode;

impl Adapter for OpenCode {
    fn manifest() -> Manifest {
        let manifest = Manifest::new("opencode", "OpenCode", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("2.2.5")
            .resume_command(&["opencode", "--session", "{id}"])
            .home(Home::new(".local/share/opencode").moved_by("XDG_DATA_HOME", "opencode"));
        Dialect::with_unseen(manifest)
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        OPENCODE.discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        OPENCODE.identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        OPENCODE.read(source, out)
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
