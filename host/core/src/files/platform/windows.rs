//! Every new file and folder takes the access list of the folder that it is in. The user's profile,
//! with its folder for temporary files, is private.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;

pub fn private_file_options() -> OpenOptions {
    File::options()
}

pub fn private_folder_builder() -> DirBuilder {
    DirBuilder::new()
}

/// Gives `new` the attributes of `old`.
pub fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}
