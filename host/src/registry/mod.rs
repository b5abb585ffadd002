//! The adapters that this run knows, and the gate through which commands get them.

mod bundled;
mod crew;
mod gate;
mod installed;
mod library;
mod plugin;
mod search;

use std::path::{Path, PathBuf};
use std::thread;

pub use self::gate::{Granted, Harness, Wanted};
pub use self::installed::{Installation, UserFolder};
pub use self::plugin::{Answers, Origin, Plugin, Refusal};

/// Where adapters come from.
#[derive(Debug, Default)]
pub struct Sources {
    /// Searched before the standard folders.
    pub folders: Vec<PathBuf>,
    pub no_bundled: bool,
}

/// Every usable adapter, and every library that was refused.
#[derive(Default)]
pub struct Registry {
    /// Sorted by id.
    plugins: Vec<Plugin>,
    refused: Vec<Refusal>,
    /// The folders of `--adapter-dir`.
    named_folders: Vec<PathBuf>,
}

impl Registry {
    /// Loads the drop-ins on the search path, then the bundled adapters. The first of an id wins.
    pub fn load(sources: &Sources) -> Self {
        let mut registry = Self { named_folders: sources.folders.clone(), ..Self::default() };
        let libraries = search::libraries(&sources.folders, &mut registry.refused);
        let mut loaded = load_all(&libraries);
        if !sources.no_bundled {
            loaded.extend(bundled::modules().into_iter().map(Plugin::bundled));
        }
        for plugin in loaded {
            match plugin {
                Ok(plugin) => registry.add(plugin),
                Err(refusal) => registry.refused.push(refusal),
            }
        }
        registry.plugins.sort_by(|a, b| a.id().cmp(b.id()));
        registry
    }

    fn add(&mut self, plugin: Plugin) {
        let Some(first) = self.plugins.iter_mut().find(|first| first.id() == plugin.id()) else {
            return self.plugins.push(plugin);
        };
        // Across folders the order is the user's choice. Within one it would be an accident.
        if plugin.origin.path().map(Path::parent) == first.origin.path().map(Path::parent) {
            let reason = format!("the id `{}` is already taken by {}", first.id(), first.origin);
            self.refused.push(Refusal { origin: plugin.origin, id: None, reason });
        } else {
            first.overrides.push((plugin.origin, plugin.manifest));
        }
    }

    /// For listing and for help. A command gets its adapters from [`Self::grant`].
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    pub fn refused(&self) -> &[Refusal] {
        &self.refused
    }

    /// The library of `id` that would hide one in the user's folder.
    pub fn ahead_of_user_folder(&self, id: &str) -> Option<&Path> {
        let library = self.plugins.iter().find(|plugin| plugin.id() == id)?.origin.path()?;
        let user_folder = search::user_folder()?.canonicalize().ok()?;
        let folders = self.named_folders.iter().cloned().chain(search::standard_folders());
        let folders = folders.filter_map(|folder| folder.canonicalize().ok());
        let mut ahead = folders.take_while(|folder| *folder != user_folder);
        ahead.any(|folder| library.parent() == Some(&folder)).then_some(library)
    }

    /// The adapter with this id, or else the first with this alias.
    pub fn named(&self, name: &str) -> Option<&Plugin> {
        let has_alias =
            |plugin: &&Plugin| plugin.manifest.aliases.iter().any(|alias| alias == name);
        let by_id = self.plugins.iter().find(|plugin| plugin.id() == name);
        by_id.or_else(|| self.plugins.iter().find(has_alias))
    }
}

/// Loads side by side, so that libraries which hang cost one timeout between them.
fn load_all(libraries: &[PathBuf]) -> Vec<Result<Plugin, Refusal>> {
    thread::scope(|scope| {
        let loading: Vec<_> =
            libraries.iter().map(|path| scope.spawn(|| Plugin::drop_in(path))).collect();
        loading.into_iter().filter_map(|thread| thread.join().ok()).collect()
    })
}
