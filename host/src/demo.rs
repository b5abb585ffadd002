//! The synthetic home behind `--demo`.

use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use crate::exit::Failure;

/// What the demo's folder is called in the output.
pub const NAME: &str = "demo";

static HOME: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo/home");

/// Adapters open their files themselves, so the demo is written out for the length of the run.
pub fn unpack() -> Result<TempDir, Failure> {
    let unpacked = TempDir::with_prefix("harnesslens-demo-");
    unpacked.and_then(|folder| HOME.extract(&folder).map(|()| folder)).map_err(|error| {
        Failure::Failed(format!("cannot write the demo to a temporary folder: {error}"))
    })
}
