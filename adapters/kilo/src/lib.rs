//! The Kilo Code adapter.
//!
//! Kilo's command line is derived from OpenCode and keeps its store, so OpenCode's adapter does the
//! reading. This file says what differs.

use std::path::Path;

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Listing, Manifest, Sink, Source};
use harnesslens_opencode::{Dialect, Release, Writer};

const KILO: Dialect = Dialect {
    writer: Writer::Kilo,
    database: "kilo",
    variable: "KILO_DB",
    derived_from: Some(Release(1, 1, 0)),
    forks_subagents: true,
    adds_subagent_cost: true,
    is_transient,
    search_tools: &["codebase_search", "semantic_search"],
};

/// The folder in an editor's storage where Kilo's earlier extension kept its tasks, in another format.
const EXTENSION: &str = "kilocode.kilo-code";

fn report_tasks(listing: &mut Listing<'_>) {
    let tasks = listing.home().join("tasks");
    if !listing.walk(&tasks, 1).is_empty() {
        listing
            .unreadable(&tasks, "it holds tasks of Kilo's earlier extension, which are not read");
    }
}

fn is_transient(metadata: Raw<'_>) -> bool {
    metadata.get_str(&["kilocode.lifecycle"]).as_deref() == Some("transient")
}

/// Reads the transcripts of Kilo Code's command line.
pub struct Kilo;

impl Adapter for Kilo {
    fn manifest() -> Manifest {
        let manifest = Manifest::new("kilo", "Kilo Code", env!("CARGO_PKG_VERSION"))
            .capability(Capability::SessionAnalysis)
            .last_validated("7.7.9")
            .resume_command(&["kilo", "--session", "{id}"])
            .home(Home::new(".local/share/kilo").moved_by("XDG_DATA_HOME", "kilo"))
            .homes(Home::in_app_data(&format!("*/User/globalStorage/{EXTENSION}")));
        Dialect::with_unseen(manifest)
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        if listing.home().ends_with(EXTENSION) {
            report_tasks(listing);
        } else {
            KILO.discover(listing);
        }
        Ok(())
    }

    fn identify(file: &Path) -> Vec<Source> {
        KILO.identify(file)
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        KILO.read(source, out)
    }

    fn baseline() -> Option<&'static str> {
        Some(include_str!("../baseline.json"))
    }
}
