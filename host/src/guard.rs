//! Keeps what harnesslens writes out of the folders of harnesses.

use std::path::Path;

use harnesslens_core::discover::{self, Homes};
use harnesslens_core::paths::resolved;
use harnesslens_core::registry::Registry;
use harnesslens_core::scan::Reader;

use crate::exit::Failure;

/// Refuses an `output` in a folder that `reader` searches, or in the usual home of any harness.
pub fn refuse_inside(
    output: &Path,
    flag: &str,
    reader: &Reader<'_>,
    registry: &Registry,
) -> Result<(), Failure> {
    let mut folders = Vec::new();
    for home in Homes::find(&reader.harnesses, None)?.found {
        folders.push((reader.harnesses[home.harness].id(), home.path));
    }
    for root in &reader.plan.roots {
        folders.push((reader.harnesses[root.harness].id(), root.path.to_path_buf()));
    }
    for plugin in registry.plugins() {
        for home in discover::usual_homes(&plugin.manifest) {
            folders.push((plugin.id(), home));
        }
    }
    let real = resolved(output);
    for (harness, folder) in folders {
        if real.starts_with(resolved(&folder)) {
            return Err(Failure::WrongUsage(format!(
                "{} is in {}, where {harness} keeps its files. Give {flag} a path outside it.",
                output.display(),
                folder.display()
            )));
        }
    }
    Ok(())
}
