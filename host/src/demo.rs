//! The synthetic home behind `--demo`.

use std::io::{self, Write};
use std::path::Path;

use harnesslens_core::files::{Temporary, private};
use include_dir::{Dir, include_dir};

use crate::exit::Failure;

/// What the demo's folder is called in the output.
pub const NAME: &str = "demo";

static HOME: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo/home");

/// Adapters open their files themselves, so the demo is written out for the length of the run.
pub fn unpack() -> Result<Temporary, Failure> {
    write_home().map_err(|error| {
        Failure::Failed(format!("cannot write the demo to a temporary folder: {error}"))
    })
}

fn write_home() -> io::Result<Temporary> {
    let folder = Temporary::folder("harnesslens-demo-")?;
    write_entries(&HOME, folder.path())?;
    Ok(folder)
}

/// `Dir::extract` would leave the permissions to the umask, and make `home` again after a signal
/// has removed it.
fn write_entries(folder: &Dir<'_>, home: &Path) -> io::Result<()> {
    for file in folder.files() {
        private::create_file(&home.join(file.path()))?.write_all(file.contents())?;
    }
    for inner in folder.dirs() {
        private::create_folder(&home.join(inner.path()))?;
        write_entries(inner, home)?;
    }
    Ok(())
}
