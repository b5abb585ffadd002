//! The host's side: a handle on one worker.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

use super::frame::{self, FrameKind};
use super::incoming::Incoming;
use super::launch::Workers;
use super::platform;
use super::timeout::timeout;

/// When this is set, what libraries print goes to standard error.
const LOG_VARIABLE: &str = "HARNESSLENS_ADAPTER_LOG";
/// Several times what the largest source gives, with all of its content.
const MAX_ANSWER_BYTES: u64 = 16 << 30;
/// What even an empty frame counts for, so that a flood of them reaches the limit too.
const LEAST_FRAME_BYTES: u64 = 1 << 10;

/// Why a worker gave no whole answer.
#[derive(Debug, Clone, thiserror::Error)]
pub enum WorkerError {
    /// The adapter said that it failed. The worker can go on.
    #[error("{0}")]
    Declined(String),
    /// The worker took too long over this answer.
    #[error("{0}")]
    Hung(String),
    /// The worker is of no further use. It may have been at work on a later answer already.
    #[error("{0}")]
    Lost(String),
}

impl WorkerError {
    pub fn not_started(cause: io::Error) -> Self {
        Self::Lost(format!("no worker could be started: {cause}"))
    }
}

/// A process that has loaded one library. Dropping it ends the process.
pub struct Worker {
    child: Child,
    requests: ChildStdin,
    answers: Incoming,
    payload: Vec<u8>,
}

impl Worker {
    /// Starts a worker for the library at the absolute path `library`, and returns its manifest.
    pub fn start(workers: &Workers, library: &Path) -> Result<(Self, Vec<u8>), WorkerError> {
        let mut worker = Self::spawn(workers, library).map_err(WorkerError::not_started)?;
        let mut manifest = Vec::new();
        worker.receive(&mut |json| {
            manifest = json.to_vec();
            true
        })?;
        let timeout = timeout().map_err(|error| WorkerError::Lost(error.to_string()))?;
        worker.answers.waiting.timeout = Some(timeout);
        Ok((worker, manifest))
    }

    fn spawn(workers: &Workers, library: &Path) -> io::Result<Self> {
        // On macOS a new pipe can be inherited for a moment. A worker that got another's would
        // keep it open, and the end of that pipe would never be seen.
        static SPAWNING: Mutex<()> = Mutex::new(());

        let mut command = workers.command(library)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(library_output());
        let spawning = SPAWNING.lock();
        let mut child = command.spawn()?;
        drop(spawning);
        let requests = child.stdin.take().expect("it is piped");
        let answers = Incoming::new(child.stdout.take().expect("it is piped"))?;
        Ok(Self { child, requests, answers, payload: Vec::new() })
    }

    /// Sends encoded requests, which the worker answers in order.
    pub fn send(&mut self, requests: &[Vec<u8>]) -> Result<(), WorkerError> {
        self.write_requests(requests).map_err(|error| self.lost(&error))
    }

    fn write_requests(&mut self, requests: &[Vec<u8>]) -> io::Result<()> {
        let mut frames = Vec::new();
        for request in requests {
            frame::write(&mut frames, FrameKind::Request, request)?;
        }
        self.requests.write_all(&frames)
    }

    /// Hands the batches of the next answer to `batch`, until that returns `false`.
    pub fn receive(&mut self, batch: &mut dyn FnMut(&[u8]) -> bool) -> Result<(), WorkerError> {
        self.answers.waiting.begin_answer();
        let mut received = 0;
        while received <= MAX_ANSWER_BYTES {
            match frame::read(&mut self.answers, &mut self.payload) {
                Ok(FrameKind::Batch) if batch(&self.payload) => {
                    self.answers.waiting.end_silence();
                    received += LEAST_FRAME_BYTES.max(self.payload.len() as u64);
                }
                Ok(FrameKind::Batch) => {
                    return Err(WorkerError::Lost("its answer was abandoned".into()));
                }
                Ok(FrameKind::Busy) => received += LEAST_FRAME_BYTES,
                Ok(FrameKind::Done) => return Ok(()),
                Ok(FrameKind::Failed) => {
                    return Err(WorkerError::Declined(
                        String::from_utf8_lossy(&self.payload).into(),
                    ));
                }
                Ok(FrameKind::Request) => return Err(self.lost(&ErrorKind::InvalidData.into())),
                Err(error) => return Err(self.lost(&error)),
            }
        }
        Err(WorkerError::Lost(format!(
            "its answer is over the limit of {} GiB",
            MAX_ANSWER_BYTES >> 30
        )))
    }

    fn lost(&mut self, error: &io::Error) -> WorkerError {
        WorkerError::Lost(match error.kind() {
            ErrorKind::TimedOut => return WorkerError::Hung(error.to_string()),
            ErrorKind::FileTooLarge => {
                format!("it sent a frame over the limit of {} MiB", frame::MAX_BYTES >> 20)
            }
            ErrorKind::InvalidData => "it sent a malformed frame".into(),
            _ => self.describe_exit(),
        })
    }

    /// A process closes its pipe a moment before its status can be had.
    fn describe_exit(&mut self) -> String {
        for _ in 0..200 {
            match self.child.try_wait() {
                Ok(Some(status)) if platform::is_crash(status) => {
                    return format!("it crashed ({status})");
                }
                Ok(Some(status)) => return format!("it exited before it had answered ({status})"),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
        "it closed its connection".into()
    }
}

/// What a library prints could be a transcript's content, or garble the result.
fn library_output() -> Stdio {
    let is_logged = env::var_os(LOG_VARIABLE).is_some_and(|value| !value.is_empty());
    if is_logged { io::stderr().into() } else { Stdio::null() }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
