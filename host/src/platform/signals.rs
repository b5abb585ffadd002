//! The signals of Unix.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{io, mem, ptr, thread};

use harnesslens_core::files::temporary;
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

/// The signals that are sent to a process, and end it.
const ENDING: [c_int; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

/// The signal that has arrived, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn clean_up_on_signals() -> io::Result<()> {
    // A handler for a signal that is ignored would undo `nohup`.
    let handled: Vec<c_int> = ENDING.into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let mut signals = Signals::new(&handled)?;
    for signal in handled {
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
    }
    thread::Builder::new().spawn(move || signals.forever().for_each(end_by))?;
    Ok(())
}

pub fn end_if_signalled() {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => {}
        signal => end_by(signal as c_int),
    }
}

/// The process dies of the signal itself, by which a shell knows to stop its script too.
fn end_by(signal: c_int) {
    temporary::remove_all_before_exit();
    let _ = low_level::emulate_default_handler(signal);
}

#[allow(unsafe_code, reason = "no safe call tells what a signal does")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: Zeros are a valid `sigaction`. With no new action, the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
