//! A library that cannot be used is refused in one line, and costs nothing else.

use std::fs;
use std::path::MAIN_SEPARATOR;

use tempfile::TempDir;

use super::{USER_FOLDER, assert_says, at, faulty, faulty_home, file_name};
use crate::program::{library, write};

/// Requires one line for each file, with its reason, and that the sound adapter in `home` works.
#[track_caller]
fn assert_refused(home: &TempDir, reasons: &[(&str, &str)]) {
    let ran = at(home, "stats --json").exits(0);
    assert_eq!(ran.json()["totals"]["model_calls"], 111);
    assert_eq!(ran.json()["totals"]["partial"], false);
    assert_eq!(ran.stderr.lines().count(), reasons.len(), "{}", ran.stderr);
    for (name, reason) in reasons {
        assert_says(&ran.stderr, &format!("{MAIN_SEPARATOR}{}: {reason}", file_name(name)));
    }
}

#[track_caller]
fn assert_faults_refused(reasons: &[(&str, &str)]) {
    let home = faulty_home("as.sound", 100);
    for (name, _) in reasons {
        faulty(&home.path().join(USER_FOLDER), name);
    }
    assert_refused(&home, reasons);
}

/// Builds a library that exports one number, with the C compiler that Rust links through.
#[cfg(unix)]
fn export(symbol: &str, library: &std::path::Path) {
    let source = library.with_extension("c");
    write(&source, format!("char {symbol}[512];\n"));
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o"]).args([library, &source]);
    assert!(compiler.status().unwrap().success());
}

#[test]
fn files_that_are_no_adapter_for_this_host() {
    let home = faulty_home("as.sound", 100);
    let folder = home.path().join(USER_FOLDER);
    let whole = fs::read(library("harnesslens-test-frozen")).unwrap();
    write(&folder.join(file_name("truncated")), &whole[..8192]);
    write(&folder.join(file_name("text")), "no library\n");
    fs::copy(library("harnesslens-test-misfit"), folder.join(file_name("misfit"))).unwrap();
    fs::create_dir(folder.join(file_name("folder"))).unwrap();
    let reasons = [
        // Whether the loader crashes on it or rejects it is up to the system.
        ("truncated", "it "),
        ("text", "it is not a loadable library"),
        ("misfit", "its layout does not match"),
        ("folder", "it is not a regular file"),
    ];
    assert_refused(&home, &reasons);
}

#[test]
#[cfg(unix)]
fn libraries_that_export_something_else() {
    let home = faulty_home("as.sound", 100);
    let folder = home.path().join(USER_FOLDER);
    export("unrelated", &folder.join(file_name("foreign")));
    export("harnesslens_adapter_v2", &folder.join(file_name("major")));
    export("harnesslens_adapter_v1", &folder.join(file_name("headless")));
    let reasons = [
        ("foreign", "it does not export `harnesslens_adapter_v1`"),
        ("major", "it does not export `harnesslens_adapter_v1`"),
        ("headless", "it was built with an incompatible abi_stable"),
    ];
    assert_refused(&home, &reasons);
}

#[test]
fn libraries_that_fail_while_they_load() {
    assert_faults_refused(&[
        ("open.abort", "it crashed"),
        // The loader of Windows catches this one.
        (
            "open.segfault",
            if cfg!(windows) { "it is not a loadable library" } else { "it crashed" },
        ),
        ("open.exit", "it exited before it had answered"),
        ("open.hang", "it hung: it had not loaded after 4 s"),
        ("load.panic", "it panicked"),
        ("load.abort", "it crashed"),
        ("load.segfault", "it crashed"),
        ("load.exit", "it exited before it had answered"),
        ("load.hang", "it hung"),
    ]);
}

#[test]
#[cfg(unix)]
fn libraries_that_write_to_the_workers_pipe_while_they_load() {
    assert_faults_refused(&[
        ("load.trickle", "it hung"),
        ("load.bad-frame", "it sent a malformed frame"),
        ("load.endless-frame", "it sent a frame over the limit"),
    ]);
}

#[test]
fn manifests_that_break_a_rule() {
    assert_faults_refused(&[
        ("manifest.id", r#"its id or alias "Bad Id\n" is not valid"#),
        ("manifest.alias", r#"its id or alias "--" is not valid"#),
        ("manifest.api", "it was built for version 2 of the adapter API"),
        ("manifest.capability", "it declares no capability"),
        ("manifest.version", "its adapter_version is not a semver version"),
        ("manifest.validated", "its last_validated is not a semver version"),
        ("manifest.private", "one of its private names is not a regular expression"),
        ("manifest.reason", "its reason for the unseen strings"),
    ]);
}

#[test]
fn the_second_of_an_id_in_one_folder() {
    let home = faulty_home("as.twin.1", 100);
    faulty(&home.path().join(USER_FOLDER), "as.twin.2");
    assert_refused(&home, &[("as.twin.2", "the id `twin` is already taken")]);
}

#[test]
fn selecting_a_refused_adapter_fails() {
    let home = faulty_home("manifest.capability", 100);
    let ran = at(&home, "stats --harness faulty").exits(3);
    assert_says(&ran.stderr, "the adapter for faulty was refused: it declares no capability");
    assert_says(&at(&home, "adapters").exits(0).stdout, "it declares no capability");
}
