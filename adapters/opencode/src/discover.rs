//! Where the databases and the older JSON files are.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Listing, Source};

use crate::{database, storage};

/// What a harness with this format calls its database.
pub struct Names {
    /// The file's name, without a release channel and `.db`.
    pub database: &'static str,
    /// The variable that names another file.
    pub variable: &'static str,
}

impl Names {
    fn is_database(&self, name: &str) -> bool {
        let channel = name.strip_prefix(self.database).and_then(|rest| rest.strip_suffix(".db"));
        channel.is_some_and(|channel| channel.is_empty() || channel.starts_with('-'))
    }
}

pub fn discover(names: &Names, listing: &mut Listing<'_>) {
    let home = listing.home().to_owned();
    if let Some(name) = home.file_name().filter(|_| home.is_file()) {
        let path = listing.root(name);
        return add_database(&path, listing);
    }
    for path in databases(names, listing) {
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
    for source in database::sources(path) {
        listing.add(source);
    }
}

pub fn identify(names: &Names, file: &Path) -> Vec<Source> {
    if let Some(sources) = storage::identify(file) {
        return sources;
    }
    // A database too damaged to show its tables is recognised by its name.
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if database::has_sessions(file).unwrap_or_else(|_| names.is_database(&name)) {
        database::sources(file)
    } else {
        Vec::new()
    }
}

/// The default database, one for each release channel, and the one that the variable names.
///
/// Each is a root by itself, because the home also holds credentials, logs and git snapshots.
fn databases(names: &Names, listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let mut files = vec![OsString::from(format!("{}.db", names.database))];
    for entry in listing.walk(&home, 1) {
        if names.is_database(entry.name()) {
            files.extend(entry.path.file_name().map(OsString::from));
        }
    }
    let chosen = listing.variable(names.variable).filter(|name| name != ":memory:");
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
