//! One adapter, and the calls into it, whether it is linked in or runs in workers.

use std::fmt;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::wire::{Endpoint, Request};
use harnesslens_adapter_api::{Capability, Manifest};

use super::crew::Crew;
use super::library::Library;
use super::search;
use crate::privacy::{self, PrivateName};

/// Only the answer to a read is streamed. The host keeps any other in memory.
const MAX_KEPT_BYTES: usize = 512 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Bundled,
    DropIn(PathBuf),
}

impl Origin {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Bundled => None,
            Self::DropIn(path) => Some(path),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().unwrap_or(Path::new("bundled")).display().fmt(f)
    }
}

/// A library that is not used, and why, in one line.
#[derive(Debug)]
pub struct Refusal {
    pub origin: Origin,
    /// The id that it claimed, if it got that far.
    pub id: Option<String>,
    pub reason: String,
}

/// An adapter with a valid manifest.
pub struct Plugin {
    pub manifest: Manifest,
    pub origin: Origin,
    /// The adapters of the same id that it takes the place of.
    pub overrides: Vec<(Origin, Manifest)>,
    pub private_names: Vec<PrivateName>,
    runner: Runner,
}

enum Runner {
    Linked(ModuleRef),
    Workers(Crew),
}

/// Takes the answers to a series of requests, in order.
pub trait Answers {
    /// Takes a batch of the current answer, and returns whether to go on.
    fn batch(&mut self, batch: &[u8]) -> bool;
    /// Ends the current answer, and returns whether to go on.
    fn end(&mut self, outcome: Result<(), String>) -> bool;
    /// Forgets the batches of the current answer, and returns whether that was still possible.
    fn restart(&mut self) -> bool {
        false
    }
}

impl Plugin {
    pub(super) fn bundled(module: ModuleRef) -> Result<Self, Refusal> {
        let manifest = module.manifest_json().map(String::into_bytes);
        Self::new(Origin::Bundled, manifest.map(|json| (Runner::Linked(module), json)))
    }

    /// Loads the library at the absolute path `library` in a worker.
    pub fn drop_in(library: &Path) -> Result<Self, Refusal> {
        let held = Library::open(library).map_err(|error| search::unreadable(&error));
        let started = held.and_then(|library| {
            let (crew, json) = Crew::start(library).map_err(|fault| fault.to_string())?;
            Ok((Runner::Workers(crew), json))
        });
        Self::new(Origin::DropIn(library.into()), started)
    }

    fn new(origin: Origin, started: Result<(Runner, Vec<u8>), String>) -> Result<Self, Refusal> {
        let refuse = |id, reason: String| Refusal {
            origin: origin.clone(),
            id,
            reason: privacy::one_line(&reason),
        };
        let (runner, json) = started.map_err(|reason| refuse(None, reason))?;
        let manifest: Manifest = serde_json::from_slice(&json)
            .map_err(|_| refuse(None, "its manifest is malformed".into()))?;
        manifest
            .validate()
            .map_err(|reason| refuse(Some(manifest.id.clone()), reason.to_string()))?;
        let private_names = manifest.private_names.iter().map(|pattern| PrivateName::new(pattern));
        let Some(private_names) = private_names.collect() else {
            let reason = "one of its private names is not a regular expression with a group";
            return Err(refuse(Some(manifest.id), reason.into()));
        };
        Ok(Self { manifest, origin, overrides: Vec::new(), private_names, runner })
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    pub fn declares(&self, capability: &Capability) -> bool {
        self.manifest.capabilities.contains(capability)
    }

    /// Its capabilities, for a sentence or a table.
    pub fn capabilities(&self) -> String {
        let names: Vec<_> = self.manifest.capabilities.iter().map(ToString::to_string).collect();
        names.join(", ")
    }

    /// Answers encoded `requests` in order.
    pub(super) fn answer(&self, requests: &[Vec<u8>], answers: &mut dyn Answers) {
        match &self.runner {
            Runner::Workers(crew) => crew.answer(requests, answers),
            Runner::Linked(module) => {
                for request in requests {
                    let outcome = module.call_encoded(request, &mut |batch| answers.batch(batch));
                    if !answers.end(outcome) {
                        break;
                    }
                }
            }
        }
    }
}

impl Endpoint for &Plugin {
    fn call(
        &mut self,
        request: &Request<'_>,
        batch: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), String> {
        struct One<'b>(&'b mut dyn FnMut(&[u8]) -> bool, Result<(), String>);

        impl Answers for One<'_> {
            fn batch(&mut self, batch: &[u8]) -> bool {
                self.0(batch)
            }

            fn end(&mut self, outcome: Result<(), String>) -> bool {
                self.1 = outcome;
                true
            }
        }

        let limit = if matches!(request, Request::Read(_)) { usize::MAX } else { MAX_KEPT_BYTES };
        let mut received = 0_usize;
        let mut bounded = |bytes: &[u8]| {
            received = received.saturating_add(bytes.len());
            received <= limit && batch(bytes)
        };
        let mut one = One(&mut bounded, Ok(()));
        self.answer(&[request.to_bytes()], &mut one);
        let outcome = one.1;
        if received > limit {
            return Err(format!("its answer is over the limit of {} MiB", limit >> 20));
        }
        outcome.map_err(|reason| privacy::one_line(&reason))
    }
}
