//! Temporary files are private, and are gone however the run ends.

use std::env::consts::DLL_SUFFIX;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::unix::{after, assert_private_below};
use crate::export::folder::home_with;
use crate::program::{Run, files_in, fixture, library, place_library, program, scratch, write};

fn start(run: &mut Run, temporary: &Path) -> Child {
    let command = run.command.env("TMPDIR", temporary);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// Returns once `is_ready`, and fails if the run ends first.
fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None, "the run has ended");
        thread::sleep(Duration::from_millis(2));
    }
}

fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// Whether the tests were started with `signal` ignored, as by `nohup`, which every run inherits.
fn is_ignored(signal: Signal) -> bool {
    let script = format!("ulimit -c 0; kill -{} $$", signal.as_raw());
    program("/bin/sh").args(["-c", &script]).run().code.is_some()
}

#[track_caller]
fn assert_dies_of(mut child: Child, signal: Signal) {
    // `wait` would close it, and the run could then end by itself.
    let _input = child.stdin.take();
    send(&child, signal);
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
}

#[track_caller]
fn assert_empty(folder: &Path) {
    let left: Vec<_> = fs::read_dir(folder).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

/// Starts `run`, and returns once it is copying a transcript from an input that is still open.
fn start_copying(run: &mut Run, temporary: &Path) -> Child {
    let mut child = start(run, temporary);
    let transcript = fs::read(&files_in(&fixture("codex/basic"))[0]).unwrap();
    child.stdin.as_mut().unwrap().write_all(&transcript).unwrap();
    wait_until(&mut child, || !files_in(temporary).is_empty());
    child
}

#[test]
fn the_copy_of_standard_input_is_private_and_goes_with_each_signal() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::USR1] {
        if is_ignored(signal) {
            continue;
        }
        let temporary = scratch();
        let mut run = after("", "stats -");
        let child = start_copying(&mut run, temporary.path());
        assert_private_below(temporary.path());
        assert_dies_of(child, signal);
        assert_empty(temporary.path());
    }
}

#[test]
fn a_signal_is_not_hidden_by_the_input_that_ends_with_it() {
    let temporary = scratch();
    let mut run = after("", "detect -");
    let mut child = start_copying(&mut run, temporary.path());
    send(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_empty(temporary.path());
}

#[test]
fn an_ignored_signal_stays_ignored_and_the_others_still_clean_up() {
    for is_ended in [false, true] {
        let temporary = scratch();
        let mut run = after("trap '' HUP INT;", "stats -");
        let mut child = start_copying(&mut run, temporary.path());
        send(&child, Signal::HUP);
        send(&child, Signal::INT);
        if is_ended {
            assert_dies_of(child, Signal::TERM);
        } else {
            assert_eq!(child.wait().unwrap().code(), Some(0));
        }
        assert_empty(temporary.path());
    }
}

#[test]
fn an_error_leaves_no_copy() {
    let temporary = scratch();
    for (arguments, code) in [("stats - -", 2), ("export - --output /dev/null/history", 3)] {
        let run = after("", arguments).stdin(&files_in(&fixture("codex/basic"))[0]);
        run.env("TMPDIR", temporary.path()).exits(code);
        assert_empty(temporary.path());
    }
}

#[test]
fn the_demo_is_private_and_goes_with_a_signal_or_a_closed_pipe() {
    for is_signalled in [true, false] {
        let temporary = scratch();
        // It prints more than a pipe holds, so it waits for its reader.
        let mut run = after("", "events --demo --include-details");
        let mut child = start(&mut run, temporary.path());
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_private_below(temporary.path());
        if is_signalled {
            assert_dies_of(child, Signal::TERM);
        } else {
            drop(child.stdout.take());
            assert_eq!(child.wait().unwrap().code(), Some(0));
        }
        assert_empty(temporary.path());
    }
}

/// Starts `run` with the faulty library as its last argument, and returns once that hangs.
fn start_hanging(run: &mut Run, moment: &str, home: &Path, temporary: &Path) -> Child {
    let faulty = home.join(format!("{moment}.hang{DLL_SUFFIX}"));
    place_library(&library("harnesslens-test-faulty"), &faulty);
    run.command.arg(faulty).env("FAULTY_SIGNAL", home.join("signal"));
    let mut child = start(run, temporary);
    wait_until(&mut child, || home.join("signal.locked").exists());
    child
}

#[test]
fn the_home_that_adapters_check_copies_is_private_and_goes_with_a_signal() {
    let (home, temporary) = (scratch(), scratch());
    write(&home.path().join(".faulty/a"), "{\"calls\":1}\n");
    let mut run = after("", "adapters check --faulty-home").arg(home.path());
    let child = start_hanging(&mut run, "copy", home.path(), temporary.path());
    assert_private_below(temporary.path());
    assert_dies_of(child, Signal::TERM);
    assert_empty(temporary.path());
}

#[test]
fn a_library_that_is_being_installed_goes_with_a_signal() {
    let (home, data) = (scratch(), scratch());
    let mut run = after("", "adapters install").env("XDG_DATA_HOME", data.path());
    let child = start_hanging(&mut run, "load", home.path(), home.path());
    assert_eq!(files_in(data.path()).len(), 1);
    assert_dies_of(child, Signal::TERM);
    assert_empty(&data.path().join("harnesslens/adapters"));
}

#[test]
fn a_half_written_month_goes_with_a_signal() {
    let folder = scratch();
    let draft = folder.path().join(".harnesslens.tmp");
    let home = home_with("a", (0..4000).map(|number| (number, 9, 1)));
    let mut run = after("", "export --output").arg(folder.path()).home(&home);
    let mut child = start(&mut run, home.path());
    // It runs in short steps, so that it is at rest when the draft is seen.
    loop {
        send(&child, Signal::STOP);
        let at_rest = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&child)), at_rest).unwrap();
        if draft.exists() {
            break;
        }
        assert_eq!(child.try_wait().unwrap(), None, "no draft was seen");
        send(&child, Signal::CONT);
        thread::sleep(Duration::from_millis(1));
    }
    send(&child, Signal::TERM);
    send(&child, Signal::CONT);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert!(!draft.exists());
}
