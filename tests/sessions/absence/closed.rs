//! Folders that permissions close, and links that lead nowhere.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{assert_unreadable, transcript};
use crate::program::{chmod, copy_of, fixture, harnesses, harnesslens, scratch};
use crate::sessions::figures::{column, list};

/// Runs the program as a user to whom permissions apply, which they do not to root.
struct Unprivileged(TempDir);

impl Unprivileged {
    fn new() -> Self {
        // The build folder may be closed to other users. A copy made by this process could not
        // be run while another thread's child still held it open.
        let folder = scratch();
        chmod(folder.path(), 0o755);
        let program = env!("CARGO_BIN_EXE_harnesslens");
        assert!(Command::new("cp").arg(program).arg(folder.path()).status().unwrap().success());
        Self(folder)
    }

    fn json(&self, arguments: &[&str], home: &Path) -> Value {
        let mut command = Command::new(self.0.path().join("harnesslens"));
        if rustix::process::geteuid().is_root() {
            command.uid(54321).gid(54321);
        }
        command.env_clear().env("HOME", home).current_dir(&self.0).args(arguments).arg("--json");
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
    }
}

#[test]
fn a_closed_folder_anywhere_above_a_transcript_is_reported() {
    let program = Unprivileged::new();
    for harness in harnesses() {
        let home = copy_of(&fixture(&format!("{harness}/basic")));
        let home = home.path();
        assert!(Command::new("chmod").args(["-R", "a+rX"]).arg(home).status().unwrap().success());
        let stats = ["stats", "--harness", harness];
        assert_eq!(program.json(&stats, home)["diagnostics"], json!([]));

        let flag = format!("--{harness}-home={}", home.display());
        for path in transcript(harness, home).ancestors().take_while(|&path| path != home) {
            // With the second mode a folder can be listed, and not entered.
            for mode in if path.is_dir() { &[0o000, 0o444][..] } else { &[0o000] } {
                let case = format!("{} with mode {mode:o}", path.display());
                chmod(path, *mode);
                let found = program.json(&stats, home);
                let named = program.json(&["stats", "--harness", harness, &flag], home);
                let sources = program.json(&["sources", "--harness", harness], home);
                chmod(path, 0o755);
                assert_unreadable(&found, &case);
                assert_unreadable(&named, &case);
                assert!(list(&sources["roots"]).iter().any(|root| root["errors"] != 0), "{case}");
            }
        }
    }
}

#[test]
fn a_home_or_root_that_links_to_nowhere_is_reported_once() {
    for link in [".claude", ".claude/projects"] {
        let home = scratch();
        let link = home.path().join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink("/unmounted/disk", &link).unwrap();
        let stats = harnesslens("stats --json --strict").home(&home).exits(1).json();
        assert_unreadable(&stats, "a broken link");
        assert_eq!(column(list(&stats["diagnostics"]), "path"), [link.to_str().unwrap()]);
    }
}
