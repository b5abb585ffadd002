//! Kills and full disks: the folder stays readable, with nothing lost or doubled.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use tempfile::TempDir;

use super::folder::{Folder, home_with, ids};

/// Three months of very different sizes, so that a limit can fall in any of their files.
fn history() -> Folder {
    let month = |number| 7 + u8::from(number >= 5) + u8::from(number >= 60);
    let folder = Folder::new();
    folder.add(home_with("a", (0..180).map(|number| (number, month(number), 1))));
    folder
}

/// Raises a call of each month of [`history`] by 9 tokens, and adds one of 100 to it.
fn news() -> TempDir {
    let calls = [(0, 7), (5, 8), (60, 9)].into_iter();
    home_with(
        "a",
        calls.flat_map(|(number, month)| [(number, month, 10), (1000 + number, month, 100)]),
    )
}

/// Exports with files limited to `blocks` of 512 bytes. A write past the limit kills the process
/// on the spot, or fails as on a full disk if `prelude` has the signal ignored.
fn export_limited(folder: &Folder, home: &TempDir, prelude: &str, blocks: u64) -> Output {
    let script = format!("{prelude} ulimit -c 0; ulimit -f {blocks}; exec \"$@\"");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_harnesslens"), "export", "--output"]);
    shell.arg(folder.path()).env_clear().env("HOME", home.path()).output().unwrap()
}

/// Stops an export at ever later points, until it gets through.
fn stop_everywhere(prelude: &str, check_end: impl Fn(&Output, &Folder)) {
    let (history, news) = (history(), news());
    let stored = ids(&history.rows());
    let mut sums = BTreeSet::new();
    for blocks in (0..).step_by(2) {
        let folder = Folder::copy_of(history.path());
        let ended = export_limited(&folder, &news, prelude, blocks);
        let rows = folder.rows();
        assert!(ids(&rows).is_superset(&stored));
        sums.insert(rows.iter().filter_map(|row| row["output_tokens"].as_u64()).sum::<u64>());
        if ended.status.success() {
            break;
        }
        check_end(&ended, &folder);
        folder.add(&news);
        assert_eq!(folder.totals()["output"], 180 + 3 * 109);
        assert_eq!(folder.contents().len(), 3, "something was left behind");
    }
    // Each month was seen as it was before and as it was after, and never in between.
    assert_eq!(sums, [0, 1, 2, 3].map(|months| 180 + months * 109).into());
}

#[test]
fn a_kill_in_any_write_loses_nothing() {
    stop_everywhere("", |ended, _| assert!(ended.status.signal().is_some()));
}

#[test]
fn a_full_disk_in_any_write_is_named_and_loses_nothing() {
    stop_everywhere("trap '' XFSZ;", |ended, folder| {
        let said = String::from_utf8_lossy(&ended.stderr);
        assert_eq!(ended.status.code(), Some(3), "{said}");
        assert!(said.contains("cannot write to") && said.contains("File too large"), "{said}");
        assert_eq!(folder.contents().len(), 3, "the draft was left behind");
    });
}
