//! How long to wait for a worker.

use std::env;
use std::time::Duration;

use crate::error::Error;

const VARIABLE: &str = "HARNESSLENS_ADAPTER_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a library may take to load and give its manifest.
pub const LOAD_TIMEOUT: Duration = Duration::from_secs(4);
/// How many timeouts a busy worker may stay silent. A big walk or document needs more than one.
const BUSY_TIMEOUTS: u32 = 6;
/// How many timeouts the host waits for one answer in all.
const ANSWER_TIMEOUTS: u32 = 30;

/// How long an idle worker may stay silent in the middle of an answer.
pub fn timeout() -> Result<Duration, Error> {
    let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(DEFAULT_TIMEOUT);
    };
    match value.to_str().and_then(|seconds| seconds.parse().ok()) {
        Some(seconds @ 0.01..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(Error::InvalidTimeout(value)),
    }
}

/// The time that the host has spent waiting for the current answer.
///
/// Only time spent in reads counts, so a slow reader of the output costs the worker nothing.
#[derive(Default)]
pub struct Waiting {
    /// `None` while the library loads.
    pub timeout: Option<Duration>,
    for_answer: Duration,
    /// Since the last part of the answer.
    in_silence: Duration,
}

impl Waiting {
    /// The longest that one read may take.
    pub fn period(&self) -> Duration {
        self.timeout.unwrap_or(LOAD_TIMEOUT)
    }

    pub fn begin_answer(&mut self) {
        self.for_answer = Duration::ZERO;
        self.in_silence = Duration::ZERO;
    }

    pub fn end_silence(&mut self) {
        self.in_silence = Duration::ZERO;
    }

    pub fn add(&mut self, waited: Duration) {
        // Any more than a period passed while the host itself was suspended.
        let waited = waited.min(self.period());
        self.for_answer += waited;
        self.in_silence += waited;
    }

    /// Why to give up on a worker that is still at work, if it has had all its time.
    pub fn overdue(&self) -> Option<String> {
        let Some(timeout) = self.timeout else {
            return (self.for_answer >= LOAD_TIMEOUT).then(|| self.hung(LOAD_TIMEOUT));
        };
        if self.in_silence >= timeout * BUSY_TIMEOUTS {
            return Some(self.hung(timeout * BUSY_TIMEOUTS));
        }
        let limit = timeout * ANSWER_TIMEOUTS;
        if self.for_answer >= limit {
            let seconds = limit.as_secs_f32();
            return Some(format!(
                "its answer had not ended after {seconds} s; {VARIABLE} allows more time"
            ));
        }
        None
    }

    /// Why to give up on a worker that has been `silent` for this long.
    pub fn hung(&self, silent: Duration) -> String {
        let seconds = silent.as_secs_f32();
        match self.timeout {
            None => format!("it hung: it had not loaded after {seconds} s"),
            Some(_) => {
                format!("it hung: nothing came for {seconds} s; {VARIABLE} allows more time")
            }
        }
    }
}
