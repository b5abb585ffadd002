//! The workers of one drop-in.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Answers;
use super::library::Library;
use crate::output;
use crate::worker::{Fault, Worker};

/// How many bytes of requests a worker is sent ahead. Any socket holds this much.
const REQUESTS_AHEAD_BYTES: usize = 8 << 10;

pub struct Crew {
    library: Library,
    idle: Mutex<Vec<Worker>>,
}

impl Crew {
    /// Starts the first worker, and returns the library's manifest.
    pub fn start(library: Library) -> Result<(Self, Vec<u8>), Fault> {
        let (worker, manifest) = Worker::start(&library.loadable())?;
        Ok((Self { library, idle: vec![worker].into() }, manifest))
    }

    /// Answers encoded `requests` in order. A worker that is lost costs only the request that it
    /// was answering: a new one takes the rest.
    pub fn answer(&self, mut requests: &[Vec<u8>], answers: &mut dyn Answers) {
        let (mut singly, mut unexplained) = (false, None);
        while !requests.is_empty() {
            let ahead = if singly { &requests[..1] } else { requests_ahead(requests) };
            let mut worker = self.engage(ahead);
            for _ in ahead {
                let outcome = match &mut worker {
                    Ok(worker) => worker.receive(&mut |batch| answers.batch(batch)),
                    Err(fault) => Err(fault.clone()),
                };
                if let Err(fault @ (Fault::Hung(_) | Fault::Lost(_))) = &outcome {
                    (worker, unexplained) = (Err(fault.clone()), None);
                }
                // A later request may be to blame. Asking for one at a time shows which is.
                if ahead.len() > 1 && matches!(outcome, Err(Fault::Lost(_))) && answers.restart() {
                    (singly, unexplained) = (true, outcome.err());
                    break;
                }
                requests = &requests[1..];
                if !answers.end(outcome.map_err(|fault| fault.to_string())) {
                    return;
                }
                if worker.is_err() {
                    break;
                }
            }
            self.idle().extend(worker);
        }
        if let Some(fault) = unexplained {
            output::say(format_args!(
                "warning: a worker of {} was lost: {fault}. Its sources were read again, whole",
                self.library.path.display()
            ));
        }
    }

    /// An idle worker or a new one, which has been sent `requests`.
    fn engage(&self, requests: &[Vec<u8>]) -> Result<Worker, Fault> {
        let idle = self.idle().pop();
        let mut worker = idle.map_or_else(|| Ok(Worker::start(&self.library.loadable())?.0), Ok)?;
        worker.send(requests.iter().map(Vec::as_slice))?;
        Ok(worker)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sending requests ahead saves a worker from waiting for the host after every small source.
fn requests_ahead(requests: &[Vec<u8>]) -> &[Vec<u8>] {
    let mut bytes = 0;
    let fitting = requests.iter().take_while(|request| {
        bytes += request.len();
        bytes <= REQUESTS_AHEAD_BYTES
    });
    &requests[..fitting.count().max(1)]
}
