//! The worker's side: load one library, and answer for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Barrier, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};

use super::frame::{self, Kind};
use super::outgoing::Outgoing;
use super::{loader, watch};

/// How often a worker checks that the host is alive, and sends what it has gathered.
const PULSE: Duration = Duration::from_millis(100);

/// Runs as the worker of the process `host`, whose socket is standard input.
pub fn serve(host: &OsStr, library: &Path) -> ExitCode {
    // A crash would leave transcripts in a core file, often in the user's workspace.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let host = host.to_str().and_then(|id| id.parse().ok());
    // Every error here means that the host has gone, so there is nobody to tell.
    work(host, library).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn work(host: Option<u32>, library: &Path) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let outgoing = Arc::new(Mutex::new(Outgoing::new(socket.try_clone()?)));

    // A thread needs the loader's lock to start, and a library that hangs as it opens keeps that.
    static WATCHING: Barrier = Barrier::new(2);
    let watched = Arc::clone(&outgoing);
    thread::spawn(move || {
        WATCHING.wait();
        pulse(host, &watched);
    });
    WATCHING.wait();
    answer_requests(library, BufReader::new(socket), &outgoing)
}

/// A library that hangs never sees its socket close, and would keep earlier answers from the host.
/// It may also hold the loader's lock, for which an ordinary exit would wait.
fn pulse(host: Option<u32>, outgoing: &Mutex<Outgoing>) {
    let period = watch::timeout().map_or(PULSE, |timeout| PULSE.min(timeout / 4));
    while Some(std::os::unix::process::parent_id()) == host {
        thread::sleep(period);
        let _ = outgoing.try_lock().map(|mut outgoing| outgoing.flush());
    }
    let _ = kill_process(getpid(), Signal::KILL);
}

fn answer_requests(
    library: &Path,
    mut requests: BufReader<UnixStream>,
    outgoing: &Mutex<Outgoing>,
) -> io::Result<()> {
    let answers = || outgoing.lock().unwrap_or_else(PoisonError::into_inner);
    let loaded = loader::load(library).and_then(|module| Ok((module, module.manifest_json()?)));
    let (module, manifest) = match loaded {
        Ok(loaded) => loaded,
        Err(reason) => return answers().end(Err(reason), false),
    };
    answers().batch(manifest.as_bytes())?;
    answers().end(Ok(()), false)?;

    let mut request = Vec::new();
    while frame::read(&mut requests, &mut request)? == Kind::Request {
        let outcome = module.call_encoded(&request, &mut |batch| answers().batch(batch).is_ok());
        answers().end(outcome, !requests.buffer().is_empty())?;
    }
    Ok(())
}
