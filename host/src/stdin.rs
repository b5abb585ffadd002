//! Standard input as a named file. It is copied, because adapters take paths and some read a file
//! twice.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use harnesslens_core::discover::TemporaryInput;
use harnesslens_core::files::{Temporary, private};

use crate::exit::Failure;

/// The name of standard input, as an argument and in results.
const STDIN: &str = "-";

/// `files`, with `-` replaced by a copy of standard input, and the folder that holds the copy.
pub fn substitute(files: &[PathBuf]) -> Result<(Vec<PathBuf>, Option<TemporaryInput>), Failure> {
    let mut files = files.to_vec();
    let mut stdin = None;
    for file in files.iter_mut().filter(|file| *file == Path::new(STDIN)) {
        if stdin.is_some() {
            return Err(Failure::WrongUsage("standard input (`-`) can be named only once".into()));
        }
        let (folder, copy) = copy_stdin()
            .map_err(|error| Failure::Failed(format!("cannot read standard input: {error}")))?;
        *file = copy;
        stdin = Some(TemporaryInput::File(folder, STDIN));
    }
    Ok((files, stdin))
}

fn copy_stdin() -> io::Result<(Temporary, PathBuf)> {
    let folder = Temporary::folder("harnesslens-stdin-")?;
    let path = folder.path().join("stdin.jsonl");
    let mut file = private::create_file(&path)?;
    io::copy(&mut io::stdin().lock(), &mut file)?;
    // In a file that was just modified, an incomplete last line is taken to be still growing.
    // This input has ended, so such a line is damaged.
    file.set_modified(SystemTime::UNIX_EPOCH)?;
    Ok((folder, path))
}
