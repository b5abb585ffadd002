//! The worker's side: load one library, and answer for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Barrier, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::frame::{self, FrameKind};
use super::outgoing::Outgoing;
use super::{loader, timeout};

/// How often a worker checks that the host is alive, and sends what it has gathered.
const PULSE: Duration = Duration::from_millis(100);
/// A thread that has run for less than this has only woken and slept again.
const LEAST_WORK: Duration = Duration::from_millis(1);

/// Runs as the worker of the process `host`, whose socket is standard input.
pub fn serve(host: &OsStr, library: &Path) -> io::Result<()> {
    // A crash would leave transcripts in a core file, often in the user's workspace.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let host = host.to_str().and_then(|id| id.parse().ok());
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let outgoing = Arc::new(Mutex::new(Outgoing::new(socket.try_clone()?)));

    // Starting a thread takes the dynamic loader's lock, which a library holds while it opens. So
    // the thread has to be running before a library can hang there.
    static STARTED: Barrier = Barrier::new(2);
    let shared = Arc::clone(&outgoing);
    thread::spawn(move || {
        STARTED.wait();
        pulse(host, &shared);
    });
    STARTED.wait();
    answer_requests(library, BufReader::new(socket), &outgoing)
}

/// Does what must go on even if the library hangs: sends the answers that are waiting, tells the
/// host whether the library is computing, and ends the process once the host has gone.
fn pulse(host: Option<u32>, outgoing: &Mutex<Outgoing>) {
    let period = timeout::timeout().map_or(PULSE, |timeout| PULSE.min(timeout / 4));
    let mut reported_work = Duration::ZERO;
    while Some(std::os::unix::process::parent_id()) == host {
        thread::sleep(period);
        let Ok(mut outgoing) = outgoing.try_lock() else { continue };
        let work =
            cpu_time(ClockId::ProcessCPUTime).saturating_sub(cpu_time(ClockId::ThreadCPUTime));
        // A write fails only once the host has gone, which the loop then finds.
        if work > reported_work + LEAST_WORK {
            reported_work = work;
            let _ = outgoing.busy();
        }
        let _ = outgoing.flush();
    }
    // An ordinary exit would wait for the loader's lock.
    let _ = kill_process(getpid(), Signal::KILL);
}

fn cpu_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

fn answer_requests(
    library: &Path,
    mut requests: BufReader<UnixStream>,
    outgoing: &Mutex<Outgoing>,
) -> io::Result<()> {
    let loaded = loader::load(library).and_then(|module| Ok((module, module.manifest_json()?)));
    let (module, manifest) = match loaded {
        Ok(loaded) => loaded,
        Err(reason) => return lock(outgoing).end(Err(reason), false),
    };
    lock(outgoing).batch(manifest.as_bytes())?;
    lock(outgoing).end(Ok(()), false)?;

    let mut request = Vec::new();
    while frame::read(&mut requests, &mut request)? == FrameKind::Request {
        let outcome =
            module.call_encoded(&request, &mut |batch| lock(outgoing).batch(batch).is_ok());
        lock(outgoing).end(outcome, !requests.buffer().is_empty())?;
    }
    Ok(())
}

fn lock(outgoing: &Mutex<Outgoing>) -> MutexGuard<'_, Outgoing> {
    outgoing.lock().unwrap_or_else(PoisonError::into_inner)
}
