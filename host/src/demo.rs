//! The synthetic home behind `--demo`.

use std::io;

use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use crate::exit::Failure;

/// What the demo's folder is called in the output.
pub const NAME: &str = "demo";

static HOME: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo/home");

/// Adapters open their files themselves, so the demo is written out for the length of the run.
pub fn unpack() -> Result<TempDir, Failure> {
    write_home().map_err(|error| {
        Failure::Failed(format!("cannot write the demo to a temporary folder: {error}"))
    })
}

fn write_home() -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("harnesslens-demo-")?;
    HOME.extract(&folder)?;
    Ok(folder)
}
