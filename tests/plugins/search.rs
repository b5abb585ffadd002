//! Where drop-ins are found, and which of one id wins.

use std::env::consts::EXE_SUFFIX;
use std::env::{self};
use std::fs;

use serde_json::{Value, json};

use super::{USER_FOLDER, assert_says, at, faulty, faulty_home, listed};
use crate::program::{harnesslens, program, scratch};

#[test]
fn folders_are_searched_in_order_and_the_first_of_an_id_wins() {
    let prefix = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let prefix = dunce::canonicalize(&prefix).unwrap();
    let beside = if cfg!(windows) { r"bin\harnesslens-adapters" } else { "lib/harnesslens" };
    let folders = ["flag", "variable", "later", USER_FOLDER, beside];
    let libraries = folders.map(|folder| faulty(&prefix.join(folder), "as.pi"));
    let installed = prefix.join("bin").join(format!("harnesslens{EXE_SUFFIX}"));
    fs::create_dir_all(prefix.join("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_harnesslens"), &installed).unwrap();

    let variable = env::join_paths([prefix.join("variable"), prefix.join("later")]).unwrap();
    let mut run = program(installed).args(["adapters", "--json", "--adapter-dir", "flag"]);
    run.command.current_dir(&prefix);
    let listing = run.home(&prefix).env("HARNESSLENS_ADAPTER_PATH", variable).json();

    let pi = listed(&listing, "pi");
    let adapters = [pi].into_iter().chain(pi["overrides"].as_array().unwrap());
    let origins: Vec<_> = adapters.map(|adapter| adapter["origin"].as_str().unwrap()).collect();
    let expected: Vec<_> = libraries.iter().map(|path| path.to_str().unwrap()).collect();
    assert_eq!(origins, [&expected[..], &["bundled"]].concat());
}

#[test]
fn xdg_data_home_moves_the_users_folder() {
    let home = scratch();
    faulty(&home.path().join(USER_FOLDER), "as.usual");
    faulty(&home.path().join("data/harnesslens/adapters"), "as.moved");
    let listing =
        at(&home, "adapters --json").env("XDG_DATA_HOME", home.path().join("data")).json();
    assert_eq!(listed(&listing, "moved")["id"], "moved");
    assert_eq!(listed(&listing, "usual"), &Value::Null);
}

#[test]
fn nothing_is_loaded_from_the_working_directory() {
    let workspace = scratch();
    for folder in [
        "",
        "adapters",
        "harnesslens/adapters",
        "harnesslens-adapters",
        "lib/harnesslens",
        USER_FOLDER,
    ] {
        faulty(&workspace.path().join(folder), "as.planted");
    }
    let mut run = harnesslens("adapters --json --no-bundled")
        .env("HARNESSLENS_ADAPTER_PATH", env::join_paths(["", ".", "adapters"]).unwrap())
        .env("XDG_DATA_HOME", ".")
        .home(".");
    run.command.current_dir(&workspace);
    assert_eq!(run.json(), json!({"schema": 1, "adapters": [], "refused": []}));
}

#[test]
#[cfg(unix)]
fn a_library_that_anyone_could_have_replaced_is_refused() {
    let home = scratch();
    let (folder, open) = (home.path().join(USER_FOLDER), home.path().join("open"));
    faulty(&open, "as.linked");
    for copy in [folder.join(super::file_name("as.writable")), open.join("real")] {
        fs::create_dir_all(&folder).unwrap();
        fs::copy(crate::program::library("harnesslens-test-faulty"), copy).unwrap();
    }
    std::os::unix::fs::symlink(open.join("real"), folder.join(super::file_name("as.behind")))
        .unwrap();
    crate::program::chmod(&folder.join(super::file_name("as.writable")), 0o666);
    crate::program::chmod(&open, 0o777);

    let listing = at(&home, "adapters --json --no-bundled --adapter-dir").arg(&open).json();
    assert_eq!(listing["adapters"], json!([]));
    let refused = listing["refused"].as_array().unwrap();
    assert_eq!(refused.len(), 3);
    refused.iter().for_each(|it| assert_says(it["reason"].as_str().unwrap(), "anyone can write"));
}

#[test]
fn a_drop_in_reads_in_place_of_the_bundled_adapter() {
    let home = faulty_home("as.pi", 100);
    assert_eq!(at(&home, "stats --json --harness pi").json()["totals"]["model_calls"], 111);
}

#[test]
fn hiding_a_newer_adapter_is_warned_of() {
    let (older, newer) = (scratch(), scratch());
    faulty(&older.path().join(USER_FOLDER), "as.pi.0");
    faulty(&newer.path().join(USER_FOLDER), "as.pi.99");
    let ran = at(&older, "adapters").exits(0);
    assert_says(&ran.stdout, "pi 0.0.0 overrides");
    assert_says(&ran.stderr, "hides a newer pi adapter");
    assert_eq!(at(&newer, "adapters").exits(0).stderr, "");
}

#[test]
fn help_lists_a_drop_in_for_the_commands_that_it_serves() {
    let home = scratch();
    faulty(&home.path().join(USER_FOLDER), "as.zebra");
    let help = at(&home, "stats --help --no-bundled").exits(0).stdout;
    assert_eq!(help.matches("zebra").count(), 1, "{help}");
    assert_says(&help, "(repeatable): zebra");
    assert!(!at(&home, "checkup --help").exits(0).stdout.contains("zebra"));
}
