//! Keeps what harnesslens writes out of the folders of harnesses.

use std::path::{self, Component, Path, PathBuf};

use super::homes::{self, Homes};
use crate::exit::Failure;
use crate::registry::Registry;
use crate::scan::Reader;

/// Refuses an `output` in a folder that `reader` searches, or in the usual home of any harness.
pub fn refuse_inside(
    output: &Path,
    reader: &Reader<'_>,
    registry: &Registry,
) -> Result<(), Failure> {
    let id = |harness: usize| reader.harnesses[harness].id();
    let read = Homes::of_all(reader.harnesses, None)?
        .found
        .into_iter()
        .map(|home| (id(home.harness), home.path));
    let searched = reader.plan.roots.iter().map(|root| (id(root.harness), root.path.to_path_buf()));
    let usual = registry.plugins().iter().flat_map(|plugin| {
        homes::usual_homes(&plugin.manifest).into_iter().map(|folder| (plugin.id(), folder))
    });
    let real = resolved(output);
    match read.chain(searched).chain(usual).find(|(_, folder)| real.starts_with(resolved(folder))) {
        None => Ok(()),
        Some((harness, folder)) => Err(Failure::Usage(format!(
            "{} is in {}, where {harness} keeps its files. Give --output a path outside it.",
            output.display(),
            folder.display()
        ))),
    }
}

/// Where `path` leads, or would lead once its folders were made.
pub fn resolved(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}
