use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

pub fn private_file_options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Gives `new` the group and the permissions of `old`.
pub fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    // With any other group, the same permissions would admit other people.
    let has_group =
        new.metadata()?.gid() == old.gid() || fchown(new, None, Some(old.gid())).is_ok();
    let kept = if has_group { 0o777 } else { 0o700 };
    new.set_permissions(Permissions::from_mode(old.mode() & kept))
}
