//! The adapter for ATIF, the Agent Trajectory Interchange Format of Harbor.
//!
//! A trajectory is one JSON document, with a list of steps. It embeds its subagents or names their
//! files, and may go on in another file. Together they are one source. Most trajectories are made
//! from a harness's own transcript, so each is a secondary record.
//!
//! - `discover` finds the files, and `record` holds the format.
//! - `read` follows a trajectory to its relatives, and `step` and `tool` turn it into events.
//! - `usage` reads the counts, whose meaning differs between Harbor's converters.

mod discover;
mod read;
mod record;
mod step;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Listing, Manifest, Sink, Source};

/// Reads ATIF trajectories.
pub struct Atif;

impl Adapter for Atif {
    fn manifest() -> Manifest {
        Manifest::new("atif", "ATIF trajectories", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.8.0")
            .unseen("*", "**.extra.**", "a converter's own data, of any shape")
            .unseen("*", "**.source.path", "an image or a sound, which is not text")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        discover::discover(listing);
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        discover::identify(file).into_iter().collect()
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        read::read(source, out);
        Ok(())
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
