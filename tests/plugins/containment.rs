//! An adapter that fails on a source costs that source, and no worker outlives the host.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::{USER_FOLDER, assert_says, at, faulty_home, file_name};
use crate::program::{Run, fixture, library, native};

const TIMEOUT: &str = "HARNESSLENS_ADAPTER_TIMEOUT";
/// Enough calls to fill several batches, which reach the host before the fault.
const CALLS: u32 = 3000;

fn stats(home: &TempDir) -> Run {
    at(home, "stats --json --threads 1")
}

#[track_caller]
fn assert_costs_one_source(fault: &str, calls: u32, timeout: &str, reason: &str) {
    let home = faulty_home(&format!("read.{fault}"), calls);
    let ran = stats(&home).env(TIMEOUT, timeout).exits(3);
    let result = ran.json();
    assert_eq!(result["totals"]["sessions"], 2, "{fault}");
    assert_eq!(result["totals"]["model_calls"], 1 + 10, "{fault}");
    assert_eq!(result["totals"]["partial"], true, "{fault}");
    assert_eq!(result["accounting"]["records"], 2, "{fault}");
    assert_says(&ran.stderr, &native("/bad: the adapter failed here"));
    assert_says(&result["diagnostics"][0].to_string(), reason);
    assert!(!ran.stderr.contains("noise"), "{}", ran.stderr);
}

#[test]
fn a_crash_costs_its_source() {
    for (fault, reason) in [
        ("panic", "it panicked"),
        ("abort", "it crashed"),
        ("segfault", "it crashed"),
        ("exit", "it exited before it had answered"),
    ] {
        // After one call, the worker has not yet sent the answer for the source before.
        for calls in [1, CALLS] {
            assert_costs_one_source(fault, calls, "60", reason);
        }
    }
}

/// With one call, the library's frame does not land inside one of the worker's own.
#[test]
#[cfg(unix)]
fn a_malformed_or_endless_frame_costs_its_source() {
    for (fault, reason) in [
        ("bad-frame", "it sent a malformed frame"),
        ("bad-message", "it sent a malformed message"),
        ("endless-frame", "it sent a frame over the limit"),
    ] {
        assert_costs_one_source(fault, 1, "60", reason);
    }
}

#[test]
fn a_hang_costs_its_source() {
    assert_costs_one_source("hang", 1, "0.3", "it hung");
    assert_costs_one_source("hang", CALLS, "0.3", "it hung");
    assert_costs_one_source("spin", CALLS, "0.3", "it hung");
}

#[test]
#[cfg(unix)]
fn an_endless_answer_costs_its_source() {
    assert_costs_one_source("trickle", 1, "0.2", "its answer had not ended after 6 s");
}

#[test]
fn silent_work_may_outlast_the_timeout() {
    let home = faulty_home("read.toil", 100);
    assert_eq!(stats(&home).env(TIMEOUT, "1").json()["totals"]["model_calls"], 111);
}

#[test]
fn a_timeout_that_is_no_number_is_wrong_usage() {
    let ran = stats(&faulty_home("as.sound", 1)).env(TIMEOUT, "soon").exits(2);
    assert_says(&ran.stderr, "Give a number of seconds");
}

#[test]
fn a_failure_late_in_a_long_source_says_that_its_start_is_counted() {
    let ran = stats(&faulty_home("read.abort", 70_000)).exits(3);
    let result = ran.json();
    assert!(result["totals"]["model_calls"].as_u64().unwrap() > 11);
    assert_eq!(result["totals"]["partial"], true);
    assert_says(&result["diagnostics"].to_string(), "what it had sent by then is counted");
}

#[test]
fn a_failed_listing_leaves_other_adapters_working() {
    for (fault, reason) in [("segfault", "it crashed"), ("flood", "over the limit of 512 MiB")] {
        let result = stats(&faulty_home(&format!("list.{fault}"), 1))
            .drop_in(&[library("harnesslens-example")])
            .arg("--example-home")
            .arg(fixture("example/basic"))
            .exits(3)
            .json();
        assert_eq!(result["totals"]["model_calls"], 3);
        assert_eq!(result["totals"]["partial"], true);
        assert_says(&result["diagnostics"].to_string(), reason);
    }
}

#[test]
fn prints_are_shown_only_on_request_and_never_in_the_result() {
    for name in ["open.print", "read.print"] {
        let home = faulty_home(name, 100);
        let quiet = stats(&home).exits(0);
        assert_eq!(quiet.json()["totals"]["model_calls"], 111);
        assert_eq!(quiet.stderr, "");
        let logged = stats(&home).env("HARNESSLENS_ADAPTER_LOG", "1").exits(0);
        assert_eq!(logged.stdout, quiet.stdout);
        assert_eq!(logged.stderr, "noise on stdout\nnoise on stderr\n");
    }
}

#[track_caller]
fn eventually(what: &str, has_happened: impl Fn() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("waited in vain until {what}");
}

/// Starts `run`, and returns once its worker misbehaves. That worker holds a lock on `signal`.
fn until_the_fault(run: &mut Run, signal: &Path) -> Child {
    run.command.env("FAULTY_SIGNAL", signal).stdout(Stdio::piped()).stderr(Stdio::piped());
    let host = run.command.spawn().unwrap();
    eventually("the fault came", || signal.with_extension("locked").exists());
    host
}

#[test]
fn no_worker_outlives_a_host_that_is_killed() {
    for name in ["open.hang", "read.hang", "read.spin"] {
        let home = faulty_home(name, 1);
        let mut run = stats(&home).env(TIMEOUT, "60");
        let signal = home.path().join("signal");
        let mut host = until_the_fault(&mut run, &signal);
        let signal = File::open(signal).unwrap();
        assert!(signal.try_lock().is_err(), "{name}: the worker has ended by itself");
        host.kill().unwrap();
        host.wait().unwrap();
        eventually("the worker ended", || signal.try_lock().is_ok());
    }
}

#[test]
fn a_run_keeps_its_library_when_another_is_installed() {
    let home = faulty_home("read.linger", 1);
    let mut run = stats(&home).env(TIMEOUT, "60");
    let signal = home.path().join("signal");
    let host = until_the_fault(&mut run, &signal);
    let successor = super::faulty(home.path(), "as.faulty.2");
    at(&home, "adapters install").arg(successor).exits(0);
    assert!(!home.path().join(USER_FOLDER).join(file_name("read.linger")).exists());

    // The worker now aborts, so a new one is needed, and its file is gone. Without that file's name
    // the library is sound, so even the source that was being read is whole at the second attempt.
    fs::write(signal.with_extension("go"), "").unwrap();
    let output = host.wait_with_output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), "Its sources were read again");
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["totals"]["model_calls"], 1 + 1 + 10);
}
