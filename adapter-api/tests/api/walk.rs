//! A walk follows links, ends, and finds each real file once.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::walk;
use proptest::prelude::*;

use crate::toy::Home;

/// The files that a walk of `root` finds, relative to it.
fn files(root: &Path, depth: usize) -> Vec<String> {
    let files = walk(root, depth).entries.into_iter().filter(|entry| !entry.is_folder);
    files.map(|file| file.path.strip_prefix(root).unwrap().display().to_string()).collect()
}

#[test]
fn a_walk_is_sorted_and_goes_no_deeper_than_asked() {
    let home = Home::empty();
    for name in ["b", "a/z", "a/deep/x", "c"] {
        home.write(name, "");
    }
    assert_eq!(files(home.path(), 2), ["a/z", "b", "c"]);
    let absent = walk(&home.path().join("absent"), 2);
    assert!(absent.entries.is_empty() && absent.unreadable.is_empty());
}

#[test]
fn links_are_followed_without_a_loop_or_a_repeat() {
    let home = Home::empty();
    home.write("root/real/log", "");
    home.write("outside/log", "");
    let root = home.path().join("root");
    for (link, target) in [
        ("again", "real"),
        ("dangling", "absent"),
        ("linked", "../outside"),
        ("loop", "loop"),
        ("real/up", "../.."),
        ("twin", "../outside/log"),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    assert!(
        std::process::Command::new("mkfifo").arg(root.join("fifo")).status().unwrap().success()
    );
    assert_eq!(files(&root, 9), ["dangling", "fifo", "linked/log", "loop", "real/log"]);
    assert_eq!(walk(&root, 9).repeats, ["again", "real/up", "twin"].map(|link| root.join(link)));
}

#[test]
fn a_link_opens_a_folder_whose_real_name_lies_too_deep() {
    let home = Home::empty();
    home.write("archive/shop/log", "");
    symlink("archive/shop", home.path().join("shop")).unwrap();
    assert_eq!(files(home.path(), 2), ["shop/log"]);
}

const FOLDERS: [&str; 5] = ["root", "root/a", "root/a/b", "outside", "outside/c"];

/// The real files within `depth` levels of `folder`, by trying every path.
fn reachable(folder: &Path, depth: usize, found: &mut BTreeSet<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            found.insert(path.canonicalize().unwrap());
        } else if depth > 1 {
            reachable(&path, depth - 1, found);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_reachable_file_is_found_once(
        links in prop::collection::vec((0..5_usize, 0..5_usize, any::<bool>()), 0..5),
        depth in 1..5_usize,
    ) {
        let home = Home::empty();
        let logs = FOLDERS.map(|folder| home.write(&format!("{folder}/log"), ""));
        for (number, (from, to, to_file)) in links.into_iter().enumerate() {
            let target = if to_file { &logs[to] } else { logs[to].parent().unwrap() };
            symlink(target, logs[from].with_file_name(number.to_string())).unwrap();
        }
        let (root, mut expected) = (home.path().join("root"), BTreeSet::new());
        reachable(&root, depth, &mut expected);
        let real = |file: &String| root.join(file).canonicalize().unwrap();
        let mut found: Vec<_> = files(&root, depth).iter().map(real).collect();
        found.sort();
        prop_assert_eq!(found, Vec::from_iter(expected));
    }
}
