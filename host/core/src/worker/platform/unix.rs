use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};
use rustix::stdio::{dup2_stdin, dup2_stdout};
use rustix::time::{ClockId, clock_gettime};

use super::Pipes;

pub fn prepare() {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

pub fn take_pipes() -> io::Result<Pipes> {
    let answers = io::stdout().as_fd().try_clone_to_owned()?.into();
    let requests = io::stdin().as_fd().try_clone_to_owned()?.into();
    dup2_stdin(File::open("/dev/null")?)?;
    dup2_stdout(io::stderr())?;
    Ok(Pipes { requests, answers })
}

pub fn work_of_other_threads() -> Duration {
    cpu_time(ClockId::ProcessCPUTime).saturating_sub(cpu_time(ClockId::ThreadCPUTime))
}

fn cpu_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

pub fn end_at_once() {
    let _ = kill_process(getpid(), Signal::KILL);
}

pub fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none()
}
