use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

const ERROR_INVALID_NAME: i32 = 123;

/// The bytes are UTF-8, but for lone surrogates, each of which is encoded as a character would be.
///
/// Adapters join paths such as `.claude/settings.json`, so each slash is made a backslash.
pub(crate) fn path_from_bytes(mut bytes: &[u8]) -> PathBuf {
    let mut units = Vec::new();
    while let Some(at) = bytes.windows(3).position(|it| matches!(it, [0xed, 0xa0..=0xbf, _])) {
        units.extend(String::from_utf8_lossy(&bytes[..at]).encode_utf16());
        units.push(0xd000 | u16::from(bytes[at + 1] & 0x3f) << 6 | u16::from(bytes[at + 2] & 0x3f));
        bytes = &bytes[at + 3..];
    }
    units.extend(String::from_utf8_lossy(bytes).encode_utf16());
    for unit in &mut units {
        if *unit == u16::from(b'/') {
            *unit = b'\\'.into();
        }
    }
    OsString::from_wide(&units).into()
}

pub(crate) fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// A name from a transcript or a setting may hold `*`, `?` or `"`.
pub(crate) fn is_impossible_name(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_INVALID_NAME)
}

#[cfg(feature = "config")]
pub(crate) fn is_executable(file: &fs::Metadata) -> bool {
    file.is_file()
}

/// What is new takes the access list of the user's folder for temporary files, which is private.
pub(crate) fn make_private(_: &mut tempfile::Builder<'_, '_>) {}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_with_lone_surrogates_survives() {
        for units in [&[0x61, 0xd800, 0xe9][..], &[0xdfff, 0xd83d], &[0xd83d, 0xde00, 0xd7ff]] {
            let path = OsString::from_wide(units);
            assert_eq!(path_from_bytes(path.as_encoded_bytes()), path);
        }
    }
}
