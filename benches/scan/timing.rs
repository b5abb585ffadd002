//! Times commands in turn, so that a change in the machine's load falls on all of them.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;

pub struct Job {
    name: &'static str,
    command: Command,
    input: Option<PathBuf>,
    exit_code: i32,
    /// Shortest first.
    times: Vec<Duration>,
    peak_bytes: u64,
}

impl Job {
    pub fn new(name: &'static str, mut command: Command) -> Self {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Self { name, command, input: None, exit_code: 0, times: Vec::new(), peak_bytes: 0 }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Gives each run this file on standard input.
    pub fn input(self, file: PathBuf) -> Self {
        Self { input: Some(file), ..self }
    }

    pub fn exits_with(self, exit_code: i32) -> Self {
        Self { exit_code, ..self }
    }

    fn run(&mut self) -> Result<Duration> {
        if let Some(file) = &self.input {
            self.command.stdin(File::open(file)?);
        }
        let start = Instant::now();
        let ended = self.command.spawn()?.wait4()?;
        if ended.status.code() != Some(self.exit_code) {
            return Err(format!("{}: {}", self.name, ended.status).into());
        }
        self.peak_bytes = self.peak_bytes.max(ended.rusage.maxrss);
        Ok(start.elapsed())
    }

    fn median(&self) -> Duration {
        self.times[self.times.len() / 2]
    }
}

/// Times each job `runs` times.
pub fn measure(jobs: &mut [Job], runs: usize) -> Result<()> {
    // The first round only fills the page cache.
    for job in &mut *jobs {
        job.run()?;
    }
    for _ in 0..runs {
        for job in &mut *jobs {
            let time = job.run()?;
            job.times.push(time);
            job.times.sort();
        }
    }
    Ok(())
}

/// Prints each job's times, and its median as a multiple of the first job's.
pub fn print(jobs: &[Job]) {
    println!(
        "{:20} {:>9} {:>9} {:>9} {:>9} {:>8}",
        "", "median", "fastest", "slowest", "relative", "memory"
    );
    for job in jobs {
        let median = job.median().as_secs_f64();
        let fastest = job.times[0].as_secs_f64();
        let slowest = job.times[job.times.len() - 1].as_secs_f64();
        let relative = job.median().div_duration_f64(jobs[0].median());
        let megabytes = job.peak_bytes / 1_000_000;
        println!(
            "{:20} {median:7.3} s {fastest:7.3} s {slowest:7.3} s {relative:8.2}x {megabytes:5} MB",
            job.name
        );
    }
}
