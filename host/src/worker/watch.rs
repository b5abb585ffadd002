//! Decides how long to wait for a worker, telling one that hangs from one that works in silence.

use std::io::{self, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use std::{env, fs};

const TIMEOUT_VARIABLE: &str = "HARNESSLENS_ADAPTER_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a library may take to load and give its manifest.
const LOAD_TIMEOUT: Duration = Duration::from_secs(4);
/// How many timeouts a busy worker may stay silent. A big walk or document needs more than one.
const BUSY_TIMEOUTS: u32 = 6;
/// How many timeouts the host waits for one answer in all.
const ANSWER_TIMEOUTS: u32 = 30;

/// How long an idle worker may stay silent in the middle of an answer.
pub fn timeout() -> Result<Duration, String> {
    let Some(value) = env::var_os(TIMEOUT_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(DEFAULT_TIMEOUT);
    };
    let seconds = value.to_str().and_then(|seconds| seconds.parse().ok());
    let seconds = seconds.filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        format!("{TIMEOUT_VARIABLE} is {value:?}. Give a number of seconds, from 0.01 to 86400.")
    })
}

/// A worker's socket. A read that has waited too long fails with [`ErrorKind::TimedOut`].
pub struct Watched {
    pub socket: UnixStream,
    process: u32,
    /// `None` while the library loads.
    timeout: Option<Duration>,
    /// Only time spent in reads counts, so a slow reader of the output costs the worker nothing.
    waited: Duration,
}

impl Watched {
    pub fn loading(socket: UnixStream, process: u32) -> io::Result<Self> {
        socket.set_read_timeout(Some(LOAD_TIMEOUT))?;
        Ok(Self { socket, process, timeout: None, waited: Duration::ZERO })
    }

    pub fn loaded(&mut self, timeout: Duration) -> io::Result<()> {
        self.timeout = Some(timeout);
        self.socket.set_read_timeout(self.timeout)
    }

    pub fn begin_answer(&mut self) {
        self.waited = Duration::ZERO;
    }

    fn check_patience(&self) -> io::Result<()> {
        let reason = match self.timeout.map(|timeout| timeout * ANSWER_TIMEOUTS) {
            None if self.waited >= LOAD_TIMEOUT => {
                format!("it hung: it had not loaded after {} s", LOAD_TIMEOUT.as_secs())
            }
            Some(limit) if self.waited >= limit => format!(
                "its answer had not ended after {} s; {TIMEOUT_VARIABLE} allows more time",
                limit.as_secs_f32()
            ),
            _ => return Ok(()),
        };
        Err(io::Error::new(ErrorKind::TimedOut, reason))
    }

    /// A worker that is found idle may have answered a moment ago.
    fn has_spoken(&self) -> bool {
        rustix::io::ioctl_fionread(&self.socket).is_ok_and(|bytes| bytes > 0)
    }

    /// Whether a thread of the worker is running or waiting for a disk. Without `/proc`, none is.
    fn is_busy(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process));
        threads.into_iter().flatten().flatten().any(|thread| {
            let stat = fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
            stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with(['R', 'D']))
        })
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut silences = 0;
        loop {
            self.check_patience()?;
            let started = Instant::now();
            let read = self.socket.read(buffer);
            let period = self.timeout.unwrap_or(LOAD_TIMEOUT);
            if !read.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                // Any more than this passed while the host itself was suspended.
                self.waited += started.elapsed().min(period);
                return read;
            }
            self.waited += period;
            silences += 1;
            let stalled = silences >= BUSY_TIMEOUTS || !self.is_busy();
            if self.timeout.is_some() && stalled && !self.has_spoken() {
                let seconds = (period * silences).as_secs_f32();
                let reason = format!(
                    "it hung: nothing came for {seconds} s; {TIMEOUT_VARIABLE} allows more time"
                );
                return Err(io::Error::new(ErrorKind::TimedOut, reason));
            }
        }
    }
}
