//! The signals of Unix.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{io, thread};

use harnesslens_core::files::temporary;
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

/// The signals that are sent to a process, and end it.
const ENDING: [c_int; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

/// The signal that has arrived, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn clean_up_on_signals() -> io::Result<()> {
    // A handler would undo `nohup`, so there is none unless the signal is known to end the process.
    let handled = not_ignored(&ENDING).unwrap_or_default();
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

/// Those of `signals` that this process does not ignore. Asking `sigaction` takes unsafe code.
#[cfg(target_os = "linux")]
fn not_ignored(signals: &[c_int]) -> Option<Vec<c_int>> {
    let status = std::fs::read("/proc/self/status").ok()?;
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let mask = u128::from_str_radix(mask.trim(), 16).ok()?;
    Some(signals.iter().copied().filter(|signal| mask & (1 << (signal - 1)) == 0).collect())
}

/// The same, without `/proc`. A shell inherits the ignored signals, and cannot trap them.
#[cfg(not(target_os = "linux"))]
fn not_ignored(signals: &[c_int]) -> Option<Vec<c_int>> {
    let script = r#"for signal do trap "echo $signal" $signal; kill -$signal $$; done"#;
    let mut shell = std::process::Command::new("/bin/sh");
    shell.env_clear().args(["-c", script, "sh"]).args(signals.iter().map(c_int::to_string));
    let trapped = String::from_utf8(shell.output().ok()?.stdout).ok()?;
    trapped.lines().map(|line| line.parse().ok()).collect()
}
