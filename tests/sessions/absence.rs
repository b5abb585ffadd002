//! What is there and cannot be read is never taken for absent.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::figures::{Figures, column, list};
use super::transcript::Transcript;
use crate::program::{copy_of, fixture, harnesses, harnesslens, scratch};
use crate::script;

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

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

/// The first file that is read for `harness` in `home`.
fn transcript(harness: &str, home: &Path) -> PathBuf {
    let paths = harnesslens("sessions --format paths --harness").arg(harness).home(home);
    paths.exits(0).stdout.lines().next().unwrap().into()
}

#[track_caller]
fn assert_unreadable(stats: &Value, case: &str) {
    assert_eq!(stats["totals"]["partial"], true, "{case}");
    let codes = column(list(&stats["diagnostics"]), "code");
    assert!(codes.contains(&"unreadable-file"), "{case}: {codes:?}");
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

#[test]
fn a_name_that_is_not_utf8_loses_nothing_in_silence() {
    for harness in harnesses() {
        let original = fixture(&format!("{harness}/basic"));
        let whole = Figures::of(&harnesslens("stats --json").home(&original).json()["totals"]);
        let file = transcript(harness, &original);
        let file = file.strip_prefix(&original).unwrap();
        for part in file.ancestors().filter(|part| part.file_name().is_some()) {
            // Renaming one of the harness's fixed names hides the file whatever the new name is.
            let results = [&b"x"[..], b"\xff"].map(|byte| {
                let home = copy_of(&original);
                let path = home.path().join(part);
                let (stem, extension) = (path.file_stem().unwrap(), path.extension());
                let renamed =
                    path.with_file_name(OsStr::from_bytes(&[stem.as_bytes(), byte].concat()));
                fs::rename(&path, renamed.with_added_extension(extension.unwrap_or_default()))
                    .unwrap();
                harnesslens("stats --json").home(&home).json()
            });
            if Figures::of(&results[0]["totals"]) == whole
                && Figures::of(&results[1]["totals"]) != whole
            {
                assert_unreadable(&results[1], &format!("{harness}: {}", part.display()));
            }
        }
    }
}

#[test]
fn paths_that_are_not_utf8_are_printed_as_they_are() {
    let folder = scratch();
    let home = folder.path().join(OsStr::from_bytes(b"caf\xe9"));
    let session = Transcript::new("s").turn();
    session.save(&home);
    let mut run = harnesslens("sessions --format paths").home(&home);
    let printed = run.command.output().unwrap().stdout;
    assert_eq!(printed, [session.path(&home).as_os_str().as_bytes(), b"\n"].concat());
}

#[test]
fn a_file_that_goes_between_the_search_and_the_read_is_reported() {
    let home = script::home(json!({"a": [{"call": "1", "read": "moved.jsonl"}]}));
    let stats = script::run("stats --json --strict", &home).exits(1).json();
    assert_unreadable(&stats, "a file that is gone");
    assert!(column(list(&stats["diagnostics"]), "path")[0].ends_with("moved.jsonl"));
}

#[test]
fn show_opens_the_session_that_holds_a_subagent() {
    let home = fixture("antigravity/cycle");
    let events = harnesslens("events").home(&home).rows();
    let event = events.iter().find(|event| event["agent_id"].is_string()).unwrap();
    assert_ne!(event["agent_id"], event["session_id"]);
    let agent = event["agent_id"].as_str().unwrap();
    let shown = harnesslens("show --json").arg(agent).home(&home).json();
    assert_eq!(shown["session"]["session_id"], event["session_id"]);
    harnesslens("show no-such-id").home(&home).exits(2);
}
