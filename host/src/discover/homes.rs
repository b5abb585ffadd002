//! Works out each harness's folders from its manifest, the environment and the flags.

use std::path::{Path, PathBuf};
use std::{env, fs};

use harnesslens_adapter_api::Manifest;

use crate::exit::Failure;
use crate::registry::Harness;

/// One folder of one harness.
#[derive(Debug)]
pub struct Home {
    /// An index into the granted harnesses.
    pub harness: usize,
    pub path: PathBuf,
    /// Whether it was chosen outright, so that no variable may move the search.
    pub named: bool,
}

/// The homes of all `harnesses`, each once. With `user_home`, the defaults below that folder are
/// taken, whatever the environment says.
pub fn of_all(harnesses: &[Harness<'_>], user_home: Option<&Path>) -> Result<Vec<Home>, Failure> {
    let mut homes = Vec::new();
    for (harness, adapter) in harnesses.iter().enumerate() {
        let manifest = adapter.manifest();
        let named = user_home.is_some() || !adapter.named_homes.is_empty();
        let mut paths = Vec::new();
        for folder in &adapter.named_homes {
            paths.extend(named_home(manifest, folder)?);
        }
        if paths.is_empty() {
            paths = match user_home {
                Some(user_home) => defaults_below(manifest, user_home).collect(),
                None => manifest.homes.iter().filter_map(from_environment).collect(),
            };
        }
        let mut real_paths = Vec::new();
        for path in paths {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            if !real_paths.contains(&real) {
                real_paths.push(real);
                homes.push(Home { harness, path, named });
            }
        }
    }
    Ok(homes)
}

/// `--<id>-home` takes the harness's own folder, or a copy of a user's home that holds one.
pub fn named_home(manifest: &Manifest, folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    fs::read_dir(folder).map_err(|error| {
        Failure::Failed(format!("cannot read --{}-home {}: {error}", manifest.id, folder.display()))
    })?;
    let inner: Vec<_> = defaults_below(manifest, folder).filter(|path| path.is_dir()).collect();
    Ok(if inner.is_empty() { vec![folder.to_owned()] } else { inner })
}

fn defaults_below(manifest: &Manifest, user_home: &Path) -> impl Iterator<Item = PathBuf> {
    manifest.homes.iter().map(|home| user_home.join(&home.default))
}

/// Where a harness keeps its files unless a flag says otherwise.
pub(super) fn from_environment(home: &harnesslens_adapter_api::Home) -> Option<PathBuf> {
    let moved = home.moved_by.iter().find_map(|(variable, below)| {
        let folder = PathBuf::from(env::var_os(variable).filter(|value| !value.is_empty())?);
        Some(if below.is_empty() { folder } else { folder.join(below) })
    });
    moved.or_else(|| Some(env::home_dir()?.join(&home.default)))
}
