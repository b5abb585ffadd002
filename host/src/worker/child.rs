//! The worker's side: load one library, and answer for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};

use super::frame::{self, Kind};
use super::loader;

/// How often a worker checks that the host is alive, and shows that it is itself.
const PULSE: Duration = Duration::from_millis(100);

/// Runs as the worker of the process `host`, whose socket is standard input.
pub fn serve(host: &OsStr, library: &Path) -> ExitCode {
    let host = host.to_str().and_then(|id| id.parse().ok());
    // A thread needs the loader's lock to start, and a library that hangs as it opens keeps that.
    static WATCHING: Barrier = Barrier::new(2);
    thread::spawn(move || {
        WATCHING.wait();
        die_with(host);
    });
    WATCHING.wait();
    // A crash would leave transcripts in a core file, often in the user's workspace.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // Every error here means that the host has gone, so there is nobody to tell.
    answer_requests(library).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// A library that hangs never sees its socket close. It may also hold the loader's lock, for
/// which an ordinary exit would wait.
fn die_with(host: Option<u32>) {
    while Some(std::os::unix::process::parent_id()) == host {
        thread::sleep(PULSE);
    }
    let _ = kill_process(getpid(), Signal::KILL);
}

fn answer_requests(library: &Path) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let mut requests = BufReader::new(&socket);
    let mut answers = BufWriter::with_capacity(64 << 10, &socket);

    let loaded = loader::load(library).and_then(|module| Ok((module, module.manifest_json()?)));
    let (module, manifest) = match loaded {
        Ok(loaded) => loaded,
        Err(reason) => return finish(&mut answers, Err(reason)),
    };
    frame::write(&mut answers, Kind::Batch, manifest.as_bytes())?;
    finish(&mut answers, Ok(()))?;

    let mut request = Vec::new();
    while frame::read(&mut requests, &mut request)? == Kind::Request {
        let mut flushed = Instant::now();
        let outcome = module.call_encoded(&request, &mut |batch| {
            let mut sent = frame::write(&mut answers, Kind::Batch, batch);
            if flushed.elapsed() > PULSE {
                (sent, flushed) = (sent.and_then(|()| answers.flush()), Instant::now());
            }
            sent.is_ok()
        });
        finish(&mut answers, outcome)?;
    }
    Ok(())
}

fn finish(answers: &mut impl Write, outcome: Result<(), String>) -> io::Result<()> {
    match outcome {
        Ok(()) => frame::write(answers, Kind::Done, &[])?,
        Err(reason) => frame::write(answers, Kind::Failed, reason.as_bytes())?,
    }
    answers.flush()
}
