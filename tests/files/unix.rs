//! Runs that a shell sets up, and the permissions of what they make.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use harnesslens_adapter_api::walk;

use crate::program::{Run, program};

/// A run under a umask that closes nothing, and after the shell commands in `prelude`.
pub fn after(prelude: &str, arguments: &str) -> Run {
    let script = format!("umask 0; ulimit -c 0; {prelude} exec \"$@\"");
    let shell = program("/bin/sh").args(["-c", &script, "sh", env!("CARGO_BIN_EXE_harnesslens")]);
    shell.args(arguments.split_whitespace())
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

/// Requires that there are files below `folder`, and that all below it is the owner's alone.
#[track_caller]
pub fn assert_private_below(folder: &Path) {
    let entries = walk(folder, 32).entries;
    assert!(entries.iter().any(|entry| !entry.is_folder), "there is no file");
    for entry in entries {
        let expected = if entry.is_folder { 0o700 } else { 0o600 };
        assert_eq!(mode(&entry.path), expected, "{}", entry.path.display());
    }
}
