//! The capability gate: the only way for a command to get an adapter.

use std::path::PathBuf;

use harnesslens_adapter_api::wire::{Endpoint, Message, Request};
use harnesslens_adapter_api::{Capability, Manifest};

use super::{Answers, Plugin, Registry};
use crate::exit::Failure;
use crate::privacy::PrivateName;

/// The harnesses that the user named, by `--harness` or by `--<id>-home`.
#[derive(Debug, Default)]
pub struct Wanted {
    pub names: Vec<String>,
    /// Each an adapter's id and a folder.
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

/// The adapters that serve one command, sorted by id.
#[derive(Default)]
pub struct Granted<'r> {
    pub harnesses: Vec<Harness<'r>>,
    /// The adapters that would have run, had they declared the capability.
    pub left_out: Vec<&'r str>,
}

impl Registry {
    /// The adapters that declare `capability`, among those wanted. Naming one that does not is an
    /// error: a command never falls through to another harness.
    pub fn grant(&self, capability: &Capability, wanted: &Wanted) -> Result<Granted<'_>, Failure> {
        let mut selected = Vec::new();
        for name in &wanted.names {
            selected.push(self.admit(name, capability)?.id());
        }
        for (id, _) in &wanted.homes {
            self.admit(id, capability)?;
            if !selected.is_empty() && !selected.contains(&id.as_str()) {
                return Err(Failure::Usage(format!(
                    "--{id}-home has no effect, because --harness leaves {id} out. Add `--harness {id}`."
                )));
            }
        }

        let mut granted = Granted::default();
        for plugin in &self.plugins {
            if !selected.is_empty() && !selected.contains(&plugin.id()) {
                continue;
            }
            if plugin.declares(capability) {
                let homes = wanted.homes.iter().filter(|(id, _)| id == plugin.id());
                let named_homes = homes.map(|(_, folder)| folder.clone()).collect();
                granted.harnesses.push(Harness { plugin, named_homes });
            } else {
                granted.left_out.push(plugin.id());
            }
        }
        Ok(granted)
    }

    /// The ids of the adapters that declare `capability`, for a sentence.
    pub fn declaring(&self, capability: &Capability) -> String {
        listed(self.plugins.iter().filter(|plugin| plugin.declares(capability)))
    }

    fn admit(&self, name: &str, capability: &Capability) -> Result<&Plugin, Failure> {
        match self.named(name) {
            Some(plugin) if plugin.declares(capability) => Ok(plugin),
            Some(plugin) => Err(Failure::Usage(format!(
                "{} does not support {capability} (it declares: {}). Harnesses that do: {}.",
                plugin.id(),
                plugin.capabilities(),
                self.declaring(capability),
            ))),
            None => Err(match self.refused.iter().find(|r| r.id.as_deref() == Some(name)) {
                Some(refusal) => Failure::Failed(format!(
                    "the adapter for {name} was refused: {}",
                    refusal.reason
                )),
                None => Failure::Usage(format!(
                    "unknown harness `{name}`. Known harnesses: {}.",
                    listed(self.plugins.iter())
                )),
            }),
        }
    }
}

fn listed<'r>(plugins: impl Iterator<Item = &'r Plugin>) -> String {
    let ids: Vec<_> = plugins.map(Plugin::id).collect();
    if ids.is_empty() { "none".into() } else { ids.join(", ") }
}
