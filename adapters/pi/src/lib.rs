//! The Pi adapter.
//!
//! A session is one JSON Lines file: a header, then entries that form a tree. Every entry counts,
//! whichever branch it is on, because its call was made. A fork copies entries unchanged, so they
//! keep their keys (`key`). Subagents are the work of extensions: a tool's result gives their
//! messages or their sum (`read::subagent`), and they may have files of their own (`family`).
//!
//! [`format`](mod@format) is for the adapters of harnesses whose records descend from Pi's.

mod discover;
mod family;
mod fork;
pub mod format;
mod key;
mod layout;
mod look;
mod mend;
mod read;
mod record;
mod tool;
mod usage;

use std::path::Path;

use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};

/// Reads Pi transcripts.
pub struct Pi;

impl Adapter for Pi {
    fn manifest() -> Manifest {
        let manifest = Manifest::new("pi", "Pi", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("1.10.0")
            .resume_command(&["pi", "--session", "{id}"])
            .home(Home::new(".pi/agent").moved_by("PI_CODING_AGENT_DIR", ""));
        format::with_unseen(manifest)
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
