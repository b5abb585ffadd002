//! A terminal that waits sees a progress bar. A library that lingers makes it wait.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;

use super::{at, faulty_home};

#[test]
fn a_terminal_sees_progress_and_the_result_does_not() {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap();
    let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();

    let home = faulty_home("read.linger", 1);
    let signal = home.path().join("signal");
    let mut run = at(&home, "stats --json").env("FAULTY_SIGNAL", &signal);
    let host = run.command.stdout(Stdio::piped()).stderr(terminal).spawn().unwrap();
    drop(run);

    // Without a bar, the host gives up on the library and exits, and this read fails.
    let (mut screen, mut shown) = (File::from(screen), Vec::new());
    while !shown.ends_with(b"reading ") {
        let mut byte = [0];
        screen.read_exact(&mut byte).expect("no bar was drawn");
        shown.extend(byte);
    }
    fs::write(signal.with_extension("go"), "").unwrap();
    let result: Value = serde_json::from_slice(&host.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["totals"]["model_calls"], 1 + 10);
}
