//! Names that are not UTF-8, which macOS does not allow.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::{assert_unreadable, transcript};
use crate::program::{copy_of, fixture, harnesses, harnesslens, scratch};
use crate::sessions::figures::Figures;
use crate::sessions::transcript::Transcript;

#[test]
fn a_name_that_is_not_utf8_loses_nothing_in_silence() {
    for harness in harnesses() {
        let original = fixture(&format!("{harness}/basic"));
        let whole = Figures::of(&harnesslens("stats --json").home(&original).json()["totals"]);
        let file = transcript(harness, &original);
        let file = file.strip_prefix(&original).unwrap();
        for part in file.ancestors().filter(|part| part.file_name().is_some()) {
            // Renaming one of the harness's fixed names hides the file whatever the new name is.
            let results = [&b"x"[..], b"\xff"].map(|byte| {
                let home = copy_of(&original);
                let path = home.path().join(part);
                let (stem, extension) = (path.file_stem().unwrap(), path.extension());
                let renamed =
                    path.with_file_name(OsStr::from_bytes(&[stem.as_bytes(), byte].concat()));
                fs::rename(&path, renamed.with_added_extension(extension.unwrap_or_default()))
                    .unwrap();
                harnesslens("stats --json").home(&home).json()
            });
            if Figures::of(&results[0]["totals"]) == whole
                && Figures::of(&results[1]["totals"]) != whole
            {
                assert_unreadable(&results[1], &format!("{harness}: {}", part.display()));
            }
        }
    }
}

#[test]
fn paths_that_are_not_utf8_are_printed_as_they_are() {
    let folder = scratch();
    let home = folder.path().join(OsStr::from_bytes(b"caf\xe9"));
    let session = Transcript::new("s").turn();
    session.save(&home);
    let mut run = harnesslens("sessions --format paths").home(&home);
    let printed = run.command.output().unwrap().stdout;
    assert_eq!(printed, [session.path(&home).as_os_str().as_bytes(), b"\n"].concat());
}
