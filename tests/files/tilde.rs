//! A leading `~` in an argument or a variable.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::docs::found;
use crate::program::{
    MANIFESTS, Run, copy_files, copy_of, files_in, fixture, harnesslens, library, library_name,
    place_library, scratch,
};

fn inside(folder: impl AsRef<Path>, mut run: Run) -> Run {
    run.command.current_dir(folder);
    run
}

/// A run whose home folder is not known. Without the variable, the system would name the real one.
fn homeless(arguments: &str) -> Run {
    harnesslens(arguments).home("~")
}

fn sessions(run: Run) -> Value {
    run.arg("--json").json()["totals"]["sessions"].take()
}

/// Each way to give `~/x` as a path to `command` and the commands below it, by their help.
fn uses_of_paths(command: &str) -> Vec<String> {
    let help = harnesslens(command).arg("-h").exits(0).stdout;
    let mut uses = Vec::new();
    for flag in found(r"(?m)^ +(?:-\w, )?(--[\w-]+) <(?:\[NAME=\])?(?:DIR|FILE|PATH|LIB)>", &help) {
        uses.push(format!("{command} {flag}=~/x"));
    }
    for _ in found(r"(?m)^  [<\[](DIR|FILE|PATH|LIB)[>\]]", &help) {
        uses.push(format!("{command} ~/x"));
    }
    for list in found(r"(?s)\nUsage:.*?\n\n(.*)\nOptions:", &help) {
        for name in found(r"(?m)^  ([a-z-]+)", &list).iter().filter(|&name| name != "help") {
            uses.extend(uses_of_paths(&format!("{command} {name}")));
        }
    }
    uses
}

#[test]
fn every_path_of_every_command_needs_a_home_folder_for_its_tilde() {
    let mut uses = uses_of_paths("");
    for known in [" export --output=~/x", " drift scan --baseline=~/x", " adapters install ~/x"] {
        assert!(uses.iter().any(|it| it == known), "{known} was not found");
    }
    uses.push("adapters check library --any-home=~/x".into());
    let folder = scratch();
    for arguments in uses {
        let said = inside(&folder, homeless(&arguments)).exits(2).stderr;
        assert!(said.contains("stands for your home folder"), "{arguments}: {said}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_output_goes_to_the_home_folder_only_if_its_first_component_is_a_tilde() {
    for (output, is_in_home, made) in [
        ("~/history", true, "history"),
        ("~", true, ""),
        ("~//history/", true, "history"),
        (r"~\history", cfg!(windows), if cfg!(windows) { "history" } else { r"~\history" }),
        ("./~", false, "~"),
        ("~dev/history", false, "~dev/history"),
        ("old/~", false, "old/~"),
    ] {
        let (home, working) = (scratch(), scratch());
        inside(&working, harnesslens(&format!("export --output={output}")).home(&home)).exits(0);
        let (used, other) = if is_in_home { (home, working) } else { (working, home) };
        assert!(used.path().join(made).join(".harnesslens.lock").exists(), "{output}");
        assert_eq!(fs::read_dir(&other).unwrap().count(), 0, "{output}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_survive() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let folder = scratch();
    let home = folder.path().join(OsStr::from_bytes(b"home\xff"));
    let path = OsStr::from_bytes(b"~/history\xfe");
    harnesslens("export --output").arg(path).home(&home).exits(0);
    assert!(home.join(OsStr::from_bytes(b"history\xfe")).is_dir());
    harnesslens("assets --workspace").arg(path).home(&home).exits(0);
}

#[test]
fn the_guard_sees_the_expanded_path() {
    let home = copy_of(&fixture("codex/basic"));
    for command in ["export", "inspector", "drift baseline"] {
        let said = harnesslens(command).arg("--output=~/.codex/out").home(&home).exits(2).stderr;
        assert!(said.contains("keeps its files"), "{said}");
    }
}

#[test]
#[cfg(unix)]
fn a_workspace_is_below_the_home_folder() {
    let stats =
        |workspace| harnesslens("stats --demo --workspace").arg(workspace).home("/home/dev");
    assert_ne!(sessions(stats("~/shop")), 0);
    assert_eq!(sessions(stats("~/shop")), sessions(stats("/home/dev/shop")));
}

#[test]
fn each_variable_of_a_harness_is_expanded() {
    for manifest in MANIFESTS.iter() {
        let Some(declared) = manifest.homes.first() else { continue };
        for (variable, below) in &declared.moved_by {
            let (basic, home) = (fixture(&format!("{}/basic", manifest.id)), scratch());
            copy_files(&basic.join(&declared.default), &home.path().join("moved").join(below));
            let stats = || harnesslens("stats --harness").arg(&manifest.id);
            let moved = stats().home(&home).env(variable, "~/moved");
            let usual = stats().home(basic);
            assert_eq!(sessions(moved), sessions(usual), "{variable}");

            let said = homeless("stats").env(variable, "~/x").exits(2).stderr;
            assert!(said.contains(&format!("cannot use {variable}: `~` stands")), "{said}");
        }
    }
}

#[test]
fn a_variable_that_an_adapter_reads_is_expanded() {
    for (scenario, variable, value, file) in [
        ("opencode/basic", "OPENCODE_DB", "~/moved/chats.db", "chats.db"),
        ("pi/basic", "PI_CODING_AGENT_SESSION_DIR", "~/moved", "2026-09-10T09-00-00-000Z_a.jsonl"),
    ] {
        let home = copy_of(&fixture(scenario));
        let expected = sessions(harnesslens("stats").home(&home));
        let original = files_in(home.path()).remove(0);
        fs::create_dir(home.path().join("moved")).unwrap();
        fs::rename(original, home.path().join("moved").join(file)).unwrap();
        assert_eq!(sessions(harnesslens("stats").home(&home).env(variable, value)), expected);
    }
}

#[test]
fn folders_of_adapters_are_expanded() {
    let home = scratch();
    let folder = home.path().join("data/harnesslens/adapters");
    let package = "harnesslens-example";
    place_library(&library(package), &folder.join(library_name(package)));
    #[cfg(unix)]
    crate::program::chmod(&folder, 0o700);
    let list = std::env::join_paths(["~/absent", "~/data/harnesslens/adapters"]).unwrap();
    let adapters = || harnesslens("adapters --json --no-bundled").home(&home);
    for run in [
        adapters().arg("--adapter-dir=~/data/harnesslens/adapters"),
        adapters().args(["--adapter-dir", "~/data/harnesslens/adapters"]),
        adapters().env("HARNESSLENS_ADAPTER_PATH", list),
        adapters().env("XDG_DATA_HOME", "~/data"),
    ] {
        assert_eq!(run.json()["adapters"][0]["id"], "example");
    }
}

#[test]
#[cfg(unix)]
fn the_folder_for_temporary_files_is_expanded() {
    harnesslens("stats --demo").env("TMPDIR", "~").exits(0);
    let said = homeless("stats --demo").env("TMPDIR", "~").exits(3).stderr;
    assert!(said.contains("stands for your home folder"), "{said}");
}
