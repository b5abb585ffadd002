//! The workers of one drop-in.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::answers::Answers;
use super::library::Library;
use crate::worker::{Worker, WorkerError, Workers};

/// How many bytes of requests a worker is sent ahead.
const REQUESTS_AHEAD_BYTES: usize = 8 << 10;

pub struct WorkerPool {
    workers: Workers,
    /// Dropped before the library, whose copy cannot be deleted on Windows while it is loaded.
    idle: Mutex<Vec<Worker>>,
    library: Library,
}

impl WorkerPool {
    /// Starts the first worker, and returns the library's manifest.
    pub fn start(workers: &Workers, library: Library) -> Result<(Self, Vec<u8>), WorkerError> {
        let (worker, manifest) = Worker::start(workers, &library.path)?;
        let pool = Self { workers: workers.clone(), library, idle: Mutex::new(vec![worker]) };
        Ok((pool, manifest))
    }

    /// Answers encoded `requests` in order. A worker that is lost costs only the request that it
    /// was answering: a new one takes the rest.
    pub fn answer(&self, mut requests: &[Vec<u8>], answers: &mut dyn Answers) {
        let mut one_at_a_time = false;
        // The loss of a worker that no request has been found to cause.
        let mut unexplained_loss = None;
        while !requests.is_empty() {
            let ahead = if one_at_a_time { &requests[..1] } else { requests_ahead(requests) };
            let mut worker = self.checkout(ahead);
            for _ in ahead {
                let outcome = match &mut worker {
                    Ok(worker) => worker.receive(&mut |batch| answers.batch(batch)),
                    Err(error) => Err(error.clone()),
                };
                if let Err(error @ (WorkerError::Hung(_) | WorkerError::Lost(_))) = &outcome {
                    worker = Err(error.clone());
                    unexplained_loss = None;
                }
                // A later request may be to blame. Asking for one at a time shows which is.
                let is_lost = matches!(outcome, Err(WorkerError::Lost(_)));
                if is_lost && ahead.len() > 1 && answers.restart() {
                    one_at_a_time = true;
                    unexplained_loss = outcome.err();
                    break;
                }
                requests = &requests[1..];
                if !answers.end(outcome.map_err(|error| error.to_string())) {
                    return;
                }
                if worker.is_err() {
                    break;
                }
            }
            if let Ok(worker) = worker {
                self.idle().push(worker);
            }
        }
        if let Some(error) = unexplained_loss {
            answers.worker_replaced(format!(
                "a worker of {} was lost: {error}. Its sources were read again, whole",
                self.library.path.display()
            ));
        }
    }

    /// An idle worker or a new one, which has been sent `requests`.
    fn checkout(&self, requests: &[Vec<u8>]) -> Result<Worker, WorkerError> {
        let idle = self.idle().pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => {
                let library = self.library.loadable().map_err(WorkerError::not_started)?;
                Worker::start(&self.workers, &library)?.0
            }
        };
        worker.send(requests)?;
        Ok(worker)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sending requests ahead saves a worker from waiting for the host after every small source.
fn requests_ahead(requests: &[Vec<u8>]) -> &[Vec<u8>] {
    let mut bytes = 0;
    for (count, request) in requests.iter().enumerate() {
        bytes += request.len();
        if bytes > REQUESTS_AHEAD_BYTES {
            return &requests[..count.max(1)];
        }
    }
    requests
}
