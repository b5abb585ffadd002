//! `adapters install` and `adapters remove`.

use std::fs;

use same_file::Handle;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{USER_FOLDER, assert_says, at, faulty, file_name, listed};
use crate::program::{library, scratch, write};

fn installed(home: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(home.path().join(USER_FOLDER)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_adapter_is_there_from_its_install_to_its_removal() {
    let home = scratch();
    let ran = at(&home, "adapters install").arg(library("harnesslens-test-frozen")).exits(0);
    assert_says(&ran.stdout, "Installed frozen 1.0.0 as ");
    assert_eq!(installed(&home), [file_name("frozen")]);
    assert_eq!(listed(&at(&home, "adapters --json").json(), "frozen")["aliases"], json!(["ice"]));

    assert_eq!(at(&home, "adapters remove ice --json").json()["id"], "frozen");
    assert_eq!(listed(&at(&home, "adapters --json").json(), "frozen"), &Value::Null);
}

#[test]
fn install_replaces_the_same_id_under_any_name_and_never_writes_in_place() {
    let home = scratch();
    let folder = home.path().join(USER_FOLDER);
    faulty(&folder, "as.frozen.1");
    faulty(&folder, "as.frozen.2");
    faulty(&folder, "as.other");
    let install = || {
        let run = at(&home, "adapters install --json").arg(library("harnesslens-test-frozen"));
        let replaced = run.json()["replaced"].as_array().unwrap().len();
        (replaced, Handle::from_path(folder.join(file_name("frozen"))).unwrap())
    };
    let (first, second) = (install(), install());
    assert_eq!((first.0, second.0), (2, 1));
    assert_ne!(first.1, second.1);
    // Windows keeps the first file while it is open, until a later command.
    drop((first, second));
    at(&home, "adapters").exits(0);
    assert_eq!(installed(&home), [file_name("as.other"), file_name("frozen")]);
}

#[test]
fn a_library_that_is_refused_changes_nothing() {
    let home = scratch();
    faulty(&home.path().join(USER_FOLDER), "as.faulty");
    for (name, reason) in [("load.abort", "it crashed"), ("manifest.api", "it was built for")] {
        let ran = at(&home, "adapters install").arg(faulty(home.path(), name)).exits(3);
        assert_says(&ran.stderr, &format!("was not installed: {reason}"));
    }
    assert_says(&at(&home, "adapters install absent.so").exits(3).stderr, "cannot read absent.so");
    assert_eq!(installed(&home), [file_name("as.faulty")]);
}

#[test]
fn install_spares_another_adapter_that_has_the_file_name() {
    let home = scratch();
    faulty(&home.path().join(USER_FOLDER), "frozen");
    let ran = at(&home, "adapters install").arg(library("harnesslens-test-frozen")).exits(3);
    assert_says(&ran.stderr, "is another adapter");
}

#[test]
#[cfg(unix)]
fn install_refuses_a_folder_that_anyone_can_write_to() {
    let home = scratch();
    fs::create_dir_all(home.path().join(USER_FOLDER)).unwrap();
    crate::program::chmod(&home.path().join(USER_FOLDER), 0o777);
    let ran = at(&home, "adapters install").arg(library("harnesslens-test-frozen")).exits(3);
    assert_says(&ran.stderr, "anyone can write to");
}

#[test]
fn install_warns_when_an_earlier_folder_hides_it() {
    let frozen = library("harnesslens-test-frozen");
    let ran = at(&scratch(), "adapters install").arg(&frozen).drop_in(&[frozen]).exits(0);
    assert_says(&ran.stderr, "comes earlier on the search path");
}

#[test]
fn remove_takes_out_a_library_that_no_longer_loads() {
    let home = scratch();
    write(&home.path().join(USER_FOLDER).join(file_name("rotten")), "");
    assert_says(&at(&home, "adapters remove rotten").exits(0).stdout, "Removed ");
    assert!(installed(&home).is_empty());
}

#[test]
fn remove_says_why_it_cannot() {
    let home = scratch();
    let bystander = faulty(&home.path().join(USER_FOLDER).with_file_name(""), "as.afar");
    faulty(&home.path().join(USER_FOLDER), "as.other");
    for (id, reason) in [
        ("claude", "claude-code is bundled"),
        ("nobody", "no adapter `nobody` is in"),
        ("../as.afar", "no adapter `../as.afar` is in"),
        ("afar", "To remove it, delete "),
    ] {
        let run = at(&home, "adapters remove").arg(id).arg("--adapter-dir");
        assert_says(&run.arg(bystander.parent().unwrap()).exits(2).stderr, reason);
    }
    assert!(bystander.exists());
}
