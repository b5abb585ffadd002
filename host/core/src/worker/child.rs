//! The worker's side: load one library, and answer for it.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::{Arc, Barrier, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::frame::{self, FrameKind};
use super::outgoing::Outgoing;
use super::{loader, platform, timeout};

/// How often a worker sends what it has gathered.
const PULSE: Duration = Duration::from_millis(100);
/// A thread that has run for less than this has only woken and slept again.
const LEAST_WORK: Duration = Duration::from_millis(1);

/// Runs as a worker. Requests come on standard input, and answers go to standard output.
pub fn serve(library: &Path) -> io::Result<()> {
    platform::prepare();
    let pipes = platform::take_pipes()?;
    let outgoing = Arc::new(Mutex::new(Outgoing::new(pipes.answers)));
    let (sender, requests) = crossbeam_channel::unbounded();

    // Starting a thread takes the dynamic loader's lock, which a library holds while it opens. So
    // both threads have to be running before a library can hang there.
    static STARTED: Barrier = Barrier::new(3);
    thread::spawn(move || {
        STARTED.wait();
        receive_requests(pipes.requests, &sender);
    });
    let shared = Arc::clone(&outgoing);
    thread::spawn(move || {
        STARTED.wait();
        pulse(&shared);
    });
    STARTED.wait();
    answer_requests(library, &requests, &outgoing)
}

/// Passes requests on, and ends the process when the pipe closes. The system closes it when the
/// host ends, even if the host is killed.
fn receive_requests(pipe: File, requests: &Sender<Vec<u8>>) {
    let mut pipe = BufReader::new(pipe);
    let mut request = Vec::new();
    while let Ok(FrameKind::Request) = frame::read(&mut pipe, &mut request) {
        // This fails only if the process is ending already.
        let _ = requests.send(std::mem::take(&mut request));
    }
    platform::end_at_once();
}

/// Sends the answers that are waiting, and tells the host whether the library is computing.
fn pulse(outgoing: &Mutex<Outgoing>) {
    let period = timeout::timeout().map_or(PULSE, |timeout| PULSE.min(timeout / 4));
    let mut reported_work = Duration::ZERO;
    loop {
        thread::sleep(period);
        let Ok(mut outgoing) = outgoing.try_lock() else { continue };
        let work = platform::work_of_other_threads();
        // A write fails only once the host has gone, which ends the process.
        if work > reported_work + LEAST_WORK {
            reported_work = work;
            let _ = outgoing.busy();
        }
        let _ = outgoing.flush();
    }
}

fn answer_requests(
    library: &Path,
    requests: &Receiver<Vec<u8>>,
    outgoing: &Mutex<Outgoing>,
) -> io::Result<()> {
    let loaded = loader::load(library).and_then(|module| Ok((module, module.manifest_json()?)));
    let (module, manifest) = match loaded {
        Ok(loaded) => loaded,
        Err(reason) => return lock(outgoing).end(Err(reason), false),
    };
    lock(outgoing).batch(manifest.as_bytes())?;
    lock(outgoing).end(Ok(()), false)?;

    for request in requests {
        let outcome =
            module.call_encoded(&request, &mut |batch| lock(outgoing).batch(batch).is_ok());
        lock(outgoing).end(outcome, !requests.is_empty())?;
    }
    Ok(())
}

fn lock(outgoing: &Mutex<Outgoing>) -> MutexGuard<'_, Outgoing> {
    outgoing.lock().unwrap_or_else(PoisonError::into_inner)
}
