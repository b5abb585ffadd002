//! Where the databases and the older JSON files are.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Listing, Source};

use crate::{database, storage};

pub fn discover(listing: &mut Listing<'_>) {
    for path in databases(listing) {
        database::sources(&path).into_iter().for_each(|source| listing.add(source));
    }
    for folder in session_folders(listing) {
        let files = listing.walk(&folder, 1);
        storage::sources(&files).into_iter().for_each(|source| listing.add(source));
    }
}

pub fn identify(file: &Path) -> Vec<Source> {
    if let Some(sources) = storage::identify(file) {
        return sources;
    }
    // A database too damaged to show its tables has only its name to go by.
    let named = || file.file_name().and_then(|name| name.to_str()).is_some_and(is_database_name);
    if database::is_opencode(file).unwrap_or_else(|_| named()) {
        database::sources(file)
    } else {
        Vec::new()
    }
}

/// The default database, one for each release channel, and the one that `OPENCODE_DB` names.
///
/// Each is a root by itself, because the home also holds credentials, logs and git snapshots.
fn databases(listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    if let Some(name) = home.file_name().filter(|_| home.is_file()) {
        return vec![listing.root(name)];
    }
    let mut names = vec![OsString::from("opencode.db")];
    let beside = listing.walk(&home, 1);
    let channels = beside.iter().map(Entry::name).filter(|name| is_database_name(name));
    names.extend(channels.map(OsString::from));
    names.extend(listing.variable("OPENCODE_DB").filter(|name| name != ":memory:"));

    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(home.join(name).canonicalize().unwrap_or(name.into())));
    let roots = names.iter().map(|name| listing.root(name));
    roots.filter(|path| path.symlink_metadata().is_ok()).collect()
}

fn is_database_name(name: &str) -> bool {
    let channel = name.strip_prefix("opencode").and_then(|rest| rest.strip_suffix(".db"));
    channel.is_some_and(|channel| channel.is_empty() || channel.starts_with('-'))
}

/// The folders that hold session files, in both JSON layouts.
fn session_folders(listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if listing.home().join("storage/session").is_dir() {
        let [sessions, ..] =
            ["storage/session", "storage/message", "storage/part"].map(|root| listing.root(root));
        let projects = listing.walk(&sessions, 1).into_iter().filter(|entry| entry.is_folder);
        folders.extend(projects.map(|project| project.path));
    }
    let projects = listing.home().join("project");
    for project in listing.walk(&projects, 1) {
        let sessions = Path::new("project").join(project.name()).join("storage/session");
        if listing.home().join(&sessions).is_dir() {
            folders.push(listing.root(sessions).join("info"));
        }
    }
    folders
}
