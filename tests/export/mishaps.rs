//! Leftovers, rival exports and names in another case lose and double nothing.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::folder::{Folder, home_with};
use crate::program::write;

#[test]
fn a_leftover_is_removed_even_by_an_export_with_nothing_to_add() {
    let folder = Folder::new();
    write(&folder.path().join(".harnesslens.tmp"), "PAR1");
    folder.add(home_with("a", []));
    assert!(folder.contents().is_empty());
}

#[test]
fn exports_at_once_wait_their_turn() {
    let folder = Folder::new();
    let lock = File::create(folder.path().join(".harnesslens.lock")).unwrap();
    lock.lock().unwrap();
    // All have call 0, in different months, and each has a call of its own.
    let homes = [1, 2, 3, 4].map(|n| home_with("a", [(0, n, 1000), (n.into(), 9, n.into())]));
    let mut runs = homes.each_ref().map(|home| folder.export(home));
    let children = runs.each_mut().map(|run| {
        let mut child = run.command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
        assert!(said.starts_with("Waiting for another export"), "{said}");
        child
    });
    assert!(folder.contents().is_empty());

    drop(lock);
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(folder.totals()["output"], 1000 + 1 + 2 + 3 + 4);
}

/// Where case counts, the renamed file is no partition. Where it does not, the export is refused.
#[test]
fn a_month_that_was_renamed_in_capitals_is_never_overwritten() {
    let folder = Folder::new();
    folder.add(home_with("a", [(1, 9, 10)]));
    let original = &folder.parquet_files()[0];
    let renamed = original.with_file_name("EVENTS.parquet");
    let stored = fs::read(original).unwrap();
    fs::remove_file(original).unwrap();
    write(&renamed, &stored);
    let ignores_case = original.exists();
    folder.export(&home_with("b", [(2, 9, 20)])).exits(if ignores_case { 3 } else { 0 });
    assert_eq!(fs::read(&renamed).unwrap(), stored);
}

#[test]
#[cfg(windows)]
fn a_month_that_a_query_holds_open_is_named_and_loses_nothing() {
    use std::os::windows::fs::OpenOptionsExt;

    const SHARE_READING: u32 = 1;
    let folder = Folder::new();
    folder.add(home_with("a", [(1, 9, 10)]));
    let before = folder.contents();
    let news = home_with("a", [(2, 9, 20)]);
    let file = &folder.parquet_files()[0];
    let query = File::options().read(true).share_mode(SHARE_READING).open(file).unwrap();
    let ran = folder.export(&news).exits(3);
    assert!(ran.stderr.contains("cannot write to"), "{}", ran.stderr);
    assert_eq!(folder.contents(), before);

    drop(query);
    folder.add(&news);
    assert_eq!(folder.totals()["output"], 30);
}
