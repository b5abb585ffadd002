//! Creates files and folders that only their owner can open, from their first moment.

use std::fs::File;
use std::io;
use std::path::Path;

use super::platform;

/// Fails if the file exists.
pub fn create_file(path: &Path) -> io::Result<File> {
    platform::private_file_options().write(true).create_new(true).open(path)
}

/// A file that exists keeps its bytes and its permissions.
pub fn open_or_create_file(path: &Path) -> io::Result<File> {
    platform::private_file_options().write(true).create(true).truncate(false).open(path)
}

/// Fails if the folder exists, or the one above it does not.
pub fn create_folder(path: &Path) -> io::Result<()> {
    platform::private_folder_builder().create(path)
}

/// Creates the folder and those above it. Those that exist keep their permissions.
pub fn create_folders(path: &Path) -> io::Result<()> {
    platform::private_folder_builder().recursive(true).create(path)
}
