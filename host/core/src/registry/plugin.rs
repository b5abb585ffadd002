//! One adapter, and the calls into it, whether it is linked in or runs in workers.

use std::path::{Path, PathBuf};
use std::thread;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::wire::{Endpoint, Request};
use harnesslens_adapter_api::{Capability, Manifest};

use super::answers::Answers;
use super::library::Library;
use super::origin::{Origin, Refusal, unreadable};
use super::worker_pool::WorkerPool;
use crate::privacy::{self, PrivateName};
use crate::worker::Workers;

/// Only the answer to a read is streamed. The host keeps any other in memory.
const MAX_KEPT_BYTES: usize = 512 << 20;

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
    Workers(WorkerPool),
}

impl Plugin {
    pub fn linked(module: ModuleRef) -> Result<Self, Refusal> {
        match module.manifest_json() {
            Ok(json) => Self::new(Origin::Bundled, Runner::Linked(module), json.as_bytes()),
            Err(reason) => Err(Refusal::new(Origin::Bundled, None, &reason)),
        }
    }

    /// Loads the library at the absolute `path` in a worker.
    pub fn drop_in(workers: &Workers, path: &Path) -> Result<Self, Refusal> {
        let origin = Origin::DropIn(path.into());
        let library = match Library::open(path) {
            Ok(library) => library,
            Err(error) => return Err(Refusal::new(origin, None, &unreadable(&error))),
        };
        match WorkerPool::start(workers, library) {
            Ok((pool, json)) => Self::new(origin, Runner::Workers(pool), &json),
            Err(error) => Err(Refusal::new(origin, None, &error.to_string())),
        }
    }

    /// Loads `libraries` side by side, so that those which hang cost one timeout between them.
    pub(super) fn drop_ins(workers: &Workers, libraries: &[PathBuf]) -> Vec<Result<Self, Refusal>> {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for path in libraries {
                threads.push((path, scope.spawn(|| Self::drop_in(workers, path))));
            }
            let mut loaded = Vec::new();
            for (path, thread) in threads {
                loaded.push(thread.join().unwrap_or_else(|_| {
                    let reason = "harnesslens failed while loading it";
                    Err(Refusal::new(Origin::DropIn(path.clone()), None, reason))
                }));
            }
            loaded
        })
    }

    fn new(origin: Origin, runner: Runner, manifest_json: &[u8]) -> Result<Self, Refusal> {
        let Ok(manifest) = serde_json::from_slice::<Manifest>(manifest_json) else {
            return Err(Refusal::new(origin, None, "its manifest is malformed"));
        };
        if let Err(reason) = manifest.validate() {
            return Err(Refusal::new(origin, Some(manifest.id), &reason.to_string()));
        }
        let private_names = manifest.private_names.iter().map(|pattern| PrivateName::new(pattern));
        let Some(private_names) = private_names.collect() else {
            let reason = "one of its private names is not a regular expression with a group";
            return Err(Refusal::new(origin, Some(manifest.id), reason));
        };
        Ok(Self { manifest, origin, overrides: Vec::new(), private_names, runner })
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    pub fn declares(&self, capability: &Capability) -> bool {
        self.manifest.capabilities.contains(capability)
    }

    /// Answers encoded `requests` in order.
    pub(super) fn answer(&self, requests: &[Vec<u8>], answers: &mut dyn Answers) {
        match &self.runner {
            Runner::Workers(pool) => pool.answer(requests, answers),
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
        let limit = if matches!(request, Request::Read(_)) { usize::MAX } else { MAX_KEPT_BYTES };
        let mut answer = OneAnswer { take_batch: batch, limit, received: 0, outcome: Ok(()) };
        self.answer(&[request.to_bytes()], &mut answer);
        if answer.received > limit {
            return Err(format!("its answer is over the limit of {} MiB", limit >> 20));
        }
        answer.outcome.map_err(|reason| privacy::one_line(&reason))
    }
}

/// The answer to a single request, which is abandoned once it is over `limit` bytes.
struct OneAnswer<'b> {
    take_batch: &'b mut dyn FnMut(&[u8]) -> bool,
    limit: usize,
    received: usize,
    outcome: Result<(), String>,
}

impl Answers for OneAnswer<'_> {
    fn batch(&mut self, batch: &[u8]) -> bool {
        self.received = self.received.saturating_add(batch.len());
        self.received <= self.limit && (self.take_batch)(batch)
    }

    fn end(&mut self, outcome: Result<(), String>) -> bool {
        self.outcome = outcome;
        true
    }
}
