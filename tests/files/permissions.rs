//! Who can read what a command leaves.

use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use rustix::process::{getegid, geteuid, getgroups};

use super::unix::{after, assert_private_below, mode};
use crate::program::{chmod, files_in, fixture, scratch};

const WRITERS: [&str; 3] = ["export", "inspector", "drift baseline"];

#[test]
fn every_output_is_private_and_the_users_folder_stays_as_it_was() {
    for (command, output) in WRITERS.into_iter().zip(["new/history", "page", "baseline"]) {
        let folder = scratch();
        chmod(folder.path(), 0o755);
        after("", command).args(["--demo", "--output"]).arg(folder.path().join(output)).exits(0);
        assert_private_below(folder.path());
        assert_eq!(mode(folder.path()), 0o755);
    }
}

#[test]
fn what_a_kill_leaves_half_written_is_private() {
    for command in WRITERS {
        let folder = scratch();
        let run = after("ulimit -f 1;", command).home(fixture("codex/basic"));
        assert_eq!(run.arg("--output").arg(folder.path().join("output")).run().code, None);
        assert_private_below(folder.path());
    }
}

/// Exports the first events of a month to `folder`, and returns their file.
fn begin_export(folder: &Path) -> PathBuf {
    let run = after("", "export --until 2026-09-01T09:00:03 --output").arg(folder);
    run.home(fixture("codex/basic")).exits(0);
    files_in(folder).into_iter().find(|file| file.ends_with("events.parquet")).unwrap()
}

/// Exports the rest of that month, which rewrites its file.
fn finish_export(folder: &Path, flags: &str) {
    let run = after("", "export --json --output").arg(folder).args(flags.split_whitespace());
    let result = run.home(fixture("codex/basic")).json();
    assert!(result["totals"]["added"].as_u64().unwrap() > 0);
}

#[test]
fn a_shared_month_stays_shared_unless_the_export_has_a_content_flag() {
    for (flags, expected) in [
        ("", 0o644),
        ("--include-user-text", 0o600),
        ("--include-command-text", 0o600),
        ("--include-content", 0o600),
        ("--include-details", 0o600),
    ] {
        let folder = scratch();
        let month = begin_export(folder.path());
        chmod(&month, 0o644);
        chmod(month.parent().unwrap(), 0o755);
        finish_export(folder.path(), flags);
        assert_eq!([mode(&month), mode(month.parent().unwrap())], [expected, 0o755], "{flags}");
    }
}

#[test]
fn a_month_that_is_shared_with_a_group_keeps_that_group() {
    let mut groups: Vec<_> = getgroups().unwrap().iter().map(|group| group.as_raw()).collect();
    if geteuid().is_root() {
        groups.push(1);
    }
    let own = getegid().as_raw();
    let group = groups.into_iter().find(|&group| group != own).unwrap_or(own);

    let folder = scratch();
    let month = begin_export(folder.path());
    chown(&month, None, Some(group)).unwrap();
    chmod(&month, 0o640);
    finish_export(folder.path(), "");
    assert_eq!((mode(&month), month.metadata().unwrap().gid()), (0o640, group));
}

#[test]
fn a_baseline_that_is_replaced_keeps_its_permissions_and_a_page_does_not() {
    for (command, expected) in [("drift baseline", 0o644), ("inspector", 0o600)] {
        let folder = scratch();
        let file = folder.path().join("output");
        let write = || after("", command).args(["--demo", "--output"]).arg(&file).exits(0);
        write();
        chmod(&file, 0o644);
        write();
        assert_eq!(mode(&file), expected, "{command}");
    }
}
