//! Where the databases and the older JSON files are.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Listing;

use crate::dialect::Dialect;
use crate::{database, storage};

pub fn discover(dialect: &Dialect, listing: &mut Listing<'_>) {
    let home = listing.home().to_owned();
    if let Some(name) = home.file_name().filter(|_| home.is_file()) {
        let path = listing.root(name);
        return add_database(&path, listing);
    }
    for path in databases(dialect, listing) {
        add_database(&path, listing);
    }
    for folder in session_folders(listing) {
        let files = listing.walk(&folder, 1);
        for file in files.iter().filter(|file| storage::is_misnamed(file)) {
            listing.unreadable(&file.path, storage::NOT_AN_ID);
        }
        for source in storage::sources(&files) {
            listing.add(source);
        }
    }
}

fn add_database(path: &Path, listing: &mut Listing<'_>) {
    for source in database::FORMAT.sources(path) {
        listing.add(source);
    }
}

/// The default database, one for each release channel, and the one that the dialect's variable names.
///
/// Each is a root by itself, because the home also holds credentials, logs and git snapshots.
fn databases(dialect: &Dialect, listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let mut files = vec![OsString::from(format!("{}.db", dialect.database))];
    for entry in listing.walk(&home, 1) {
        if dialect.is_database(entry.name()) {
            files.extend(entry.path.file_name().map(OsString::from));
        }
    }
    let chosen = listing.variable(dialect.variable).filter(|name| name != ":memory:");
    files.extend(chosen.map(|name| listing.expand(name).into_os_string()));

    let mut seen = HashSet::new();
    files.retain(|name| seen.insert(home.join(name).canonicalize().unwrap_or(name.into())));
    let mut paths: Vec<_> = files.iter().map(|name| listing.root(name)).collect();
    paths.retain(|path| listing.exists(path));
    paths
}

/// The folders that hold session files, in both JSON layouts.
fn session_folders(listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let mut folders = Vec::new();
    if listing.exists(&home.join("storage/session")) {
        let sessions = listing.root("storage/session");
        listing.root("storage/message");
        listing.root("storage/part");
        let projects = listing.walk(&sessions, 1).into_iter().filter(|entry| entry.is_folder);
        folders.extend(projects.map(|project| project.path));
    }
    for project in listing.walk(&home.join("project"), 1) {
        let name = project.path.file_name().unwrap_or_default();
        let sessions = Path::new("project").join(name).join("storage/session");
        if listing.exists(&home.join(&sessions)) {
            folders.push(listing.root(sessions).join("info"));
        }
    }
    folders
}
