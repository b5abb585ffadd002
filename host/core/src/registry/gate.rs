//! The capability gate: the only way to get an adapter that can be used.

use std::borrow::Cow;
use std::path::PathBuf;

use harnesslens_adapter_api::wire::{Endpoint, Message, Request};
use harnesslens_adapter_api::{Capability, Manifest};
use typed_index_collections::{TiSlice, TiVec};

use super::answers::Answers;
use super::loaded::Registry;
use super::plugin::Plugin;
use crate::error::Error;
use crate::index::HarnessIndex;
use crate::paths::NamedFolder;
use crate::privacy::PrivateName;

/// The harnesses that the user has named.
#[derive(Debug, Clone, Default)]
pub struct HarnessChoice {
    /// Ids or aliases. With none, every adapter is chosen.
    pub names: Vec<String>,
    /// Each an adapter's id, and a folder to read in place of its usual homes.
    pub homes: Vec<(String, PathBuf)>,
    /// Copies of users' home folders, to read in place of the user's own.
    pub user_homes: Vec<NamedFolder>,
}

/// An adapter that has passed the gate, or else a harness that only stored events name.
#[derive(Clone)]
pub struct Harness<'r> {
    plugin: Option<&'r Plugin>,
    manifest: Cow<'r, Manifest>,
    /// The folders that the user gave in place of the manifest's.
    pub named_homes: Vec<PathBuf>,
    /// The users' home folders in which to look for the manifest's.
    pub user_homes: Vec<NamedFolder>,
}

/// Whether an adapter could have this id. Such an id is safe in a flag and in a path.
pub fn is_harness_id(id: &str) -> bool {
    stand_in_manifest(id).validate().is_ok()
}

fn stand_in_manifest(id: &str) -> Manifest {
    Manifest::new(id, id, "0.0.0").capability(Capability::SessionAnalysis)
}

impl<'r> Harness<'r> {
    /// One that finds nothing, and answers nothing.
    pub(crate) fn without_adapter(id: &str) -> Self {
        let manifest = Cow::Owned(stand_in_manifest(id));
        Self { plugin: None, manifest, named_homes: Vec::new(), user_homes: Vec::new() }
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn private_names(&self) -> &'r [PrivateName] {
        self.plugin.map_or(&[], |plugin| &plugin.private_names)
    }

    /// Whether it was loaded from a library, and so may send anything at all.
    pub fn is_drop_in(&self) -> bool {
        self.plugin.is_some_and(|plugin| plugin.origin.path().is_some())
    }

    /// Such a library applies no repairs, and knows fewer of the host's wants.
    pub fn is_built_before_api_1_3(&self) -> bool {
        let api = semver::Version::parse(&self.manifest().api_version);
        !api.is_ok_and(|api| (api.major, api.minor) >= (1, 3))
    }

    /// Sends one request, and hands over each message of the answer.
    pub fn ask(
        &self,
        request: &Request<'_>,
        mut each: impl FnMut(Message<'_>),
    ) -> Result<(), String> {
        self.plugin.map_or(Ok(()), |mut plugin| plugin.each(request, &mut each))
    }

    /// Sends a series of encoded requests, and hands over the answers undecoded.
    pub fn answer(&self, requests: &[Vec<u8>], answers: &mut dyn Answers) {
        if let Some(plugin) = self.plugin {
            plugin.answer(requests, answers);
        }
    }
}

/// The adapters that serve one request, sorted by id, and then any harnesses without one.
pub type Harnesses<'r> = TiSlice<HarnessIndex, Harness<'r>>;

/// What the gate has let through.
#[derive(Default)]
pub struct Granted<'r> {
    pub harnesses: TiVec<HarnessIndex, Harness<'r>>,
    /// The adapters that would have run, had they declared the capability.
    pub left_out: Vec<&'r str>,
}

impl Registry {
    /// The chosen adapters that declare `capability`. Naming one that does not is an error: a
    /// request never falls through to another harness.
    pub fn grant(
        &self,
        capability: &Capability,
        choice: &HarnessChoice,
    ) -> Result<Granted<'_>, Error> {
        let mut chosen = Vec::new();
        for name in &choice.names {
            chosen.push(self.admit(name, capability)?.id());
        }
        let mut homes = Vec::new();
        for (name, folder) in &choice.homes {
            homes.push((self.admit(name, capability)?.id(), folder));
        }

        let mut granted = Granted::default();
        for plugin in self.plugins() {
            if !chosen.is_empty() && !chosen.contains(&plugin.id()) {
                continue;
            }
            if plugin.declares(capability) {
                let own_homes = homes.iter().filter(|(id, _)| *id == plugin.id());
                let named_homes = own_homes.map(|(_, folder)| folder.to_path_buf()).collect();
                granted.harnesses.push(Harness {
                    plugin: Some(plugin),
                    manifest: Cow::Borrowed(&plugin.manifest),
                    named_homes,
                    user_homes: choice.user_homes.clone(),
                });
            } else {
                granted.left_out.push(plugin.id());
            }
        }
        Ok(granted)
    }

    /// The adapter with the id or alias `name`, if it declares `capability`.
    pub fn admit(&self, name: &str, capability: &Capability) -> Result<&Plugin, Error> {
        let Some(plugin) = self.named(name) else { return Err(self.explain_absence(name)) };
        if !plugin.declares(capability) {
            return Err(Error::Unsupported {
                harness: plugin.id().into(),
                capability: capability.clone(),
                declared: plugin.manifest.capabilities.clone(),
                supported_by: self.declaring(capability),
            });
        }
        Ok(plugin)
    }

    /// The error for a `name` that no adapter has.
    pub fn explain_absence(&self, name: &str) -> Error {
        match self.refused().iter().find(|refusal| refusal.id.as_deref() == Some(name)) {
            Some(refusal) => {
                Error::AdapterRefused { harness: name.into(), reason: refusal.reason.clone() }
            }
            None => Error::UnknownHarness {
                name: name.into(),
                known: self.plugins().iter().map(|plugin| plugin.id().into()).collect(),
            },
        }
    }
}
