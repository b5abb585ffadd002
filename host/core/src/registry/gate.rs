//! The capability gate: the only way to get an adapter that can be used.

use std::path::PathBuf;

use harnesslens_adapter_api::wire::{Endpoint, Message, Request};
use harnesslens_adapter_api::{Capability, Manifest};
use typed_index_collections::{TiSlice, TiVec};

use super::answers::Answers;
use super::loaded::Registry;
use super::plugin::Plugin;
use crate::error::Error;
use crate::index::HarnessIndex;
use crate::privacy::PrivateName;

/// The harnesses that the user has named.
#[derive(Debug, Clone, Default)]
pub struct HarnessChoice {
    /// Ids or aliases. With none, every adapter is chosen.
    pub names: Vec<String>,
    /// Each an adapter's id, and a folder to read in place of its usual homes.
    pub homes: Vec<(String, PathBuf)>,
}

/// An adapter that has passed the gate. Nothing else can make one.
pub struct Harness<'r> {
    plugin: &'r Plugin,
    /// The folders that the user gave in place of the manifest's.
    pub named_homes: Vec<PathBuf>,
}

impl<'r> Harness<'r> {
    pub fn id(&self) -> &'r str {
        self.plugin.id()
    }

    pub fn manifest(&self) -> &'r Manifest {
        &self.plugin.manifest
    }

    pub fn private_names(&self) -> &'r [PrivateName] {
        &self.plugin.private_names
    }

    /// Whether it was loaded from a library, and so may send anything at all.
    pub fn is_drop_in(&self) -> bool {
        self.plugin.origin.path().is_some()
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
        let mut plugin = self.plugin;
        plugin.each(request, &mut each)
    }

    /// Sends a series of encoded requests, and hands over the answers undecoded.
    pub fn answer(&self, requests: &[Vec<u8>], answers: &mut dyn Answers) {
        self.plugin.answer(requests, answers);
    }
}

/// The adapters that serve one request, sorted by id.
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
                granted.harnesses.push(Harness { plugin, named_homes });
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

    fn explain_absence(&self, name: &str) -> Error {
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
