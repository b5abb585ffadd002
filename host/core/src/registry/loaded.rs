//! Loads adapters, and settles which one serves each id.

use std::path::Path;

use harnesslens_adapter_api::Capability;
use harnesslens_adapter_api::abi::ModuleRef;

use super::origin::Refusal;
use super::plugin::Plugin;
use super::search::{self, SearchPath};
use crate::error::Error;
use crate::worker;

/// The first-party adapters, if they are linked in.
pub fn bundled_modules() -> Vec<ModuleRef> {
    cfg_select! {
        feature = "bundled" => { harnesslens_bundled::modules() }
        _ => { Vec::new() }
    }
}

/// Every usable adapter, and every library that was refused.
#[derive(Default)]
pub struct Registry {
    /// Sorted by id.
    plugins: Vec<Plugin>,
    refused: Vec<Refusal>,
}

impl Registry {
    /// The `linked` adapters alone.
    pub fn linked(linked: Vec<ModuleRef>) -> Self {
        let mut registry = Self::default();
        registry.add_all(linked.into_iter().map(Plugin::linked));
        registry
    }

    /// The drop-ins on `search_path`, then the `linked` adapters. The first of an id wins.
    pub fn load(search_path: &SearchPath, linked: Vec<ModuleRef>) -> Result<Self, Error> {
        worker::timeout()?;
        let mut registry = Self::default();
        let libraries = search_path.libraries(&mut registry.refused);
        registry.add_all(Plugin::drop_ins(&search_path.workers, &libraries));
        registry.add_all(linked.into_iter().map(Plugin::linked));
        Ok(registry)
    }

    fn add_all(&mut self, loaded: impl IntoIterator<Item = Result<Plugin, Refusal>>) {
        for plugin in loaded {
            match plugin {
                Ok(plugin) => self.add(plugin),
                Err(refusal) => self.refused.push(refusal),
            }
        }
        self.plugins.sort_by(|a, b| a.id().cmp(b.id()));
    }

    fn add(&mut self, plugin: Plugin) {
        let Some(first) = self.plugins.iter_mut().find(|first| first.id() == plugin.id()) else {
            self.plugins.push(plugin);
            return;
        };
        // Across folders the order is the user's choice. Within one it would be an accident.
        if plugin.origin.path().map(Path::parent) == first.origin.path().map(Path::parent) {
            let reason = format!("the id `{}` is already taken by {}", first.id(), first.origin);
            self.refused.push(Refusal { origin: plugin.origin, id: None, reason });
        } else {
            first.overrides.push((plugin.origin, plugin.manifest));
        }
    }

    /// For listing and for help. To use adapters, ask [`Self::grant`].
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    pub fn refused(&self) -> &[Refusal] {
        &self.refused
    }

    /// The adapter with this id, or else the first with this alias.
    pub fn named(&self, name: &str) -> Option<&Plugin> {
        let name = &name.to_ascii_lowercase();
        self.with_id(name).or_else(|| {
            self.plugins.iter().find(|plugin| plugin.manifest.aliases.iter().any(|it| it == name))
        })
    }

    fn with_id(&self, id: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.id() == id)
    }

    /// The ids of the adapters that declare `capability`.
    pub fn declaring(&self, capability: &Capability) -> Vec<String> {
        let plugins = self.plugins.iter().filter(|plugin| plugin.declares(capability));
        plugins.map(|plugin| plugin.id().to_owned()).collect()
    }

    /// The library of `id` that would hide one in the user's folder.
    pub fn ahead_of_user_folder(&self, id: &str, search_path: &SearchPath) -> Option<&Path> {
        let library = self.with_id(id)?.origin.path()?;
        let user_folder = dunce::canonicalize(search::user_folder()?).ok()?;
        for folder in search_path.folders() {
            match dunce::canonicalize(folder) {
                Ok(folder) if folder == user_folder => break,
                Ok(folder) if library.parent() == Some(&folder) => return Some(library),
                _ => {}
            }
        }
        None
    }
}
