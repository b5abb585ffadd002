//! Reads a file that the user keeps for harnesslens.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The price project's data has about one.
const MAX_MEBIBYTES: u64 = 32;

/// The text of a file. A byte order mark chooses the encoding.
pub fn read_settings(path: &Path) -> io::Result<String> {
    let most = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(most + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most {
        return Err(io::Error::other(format!("it is over the limit of {MAX_MEBIBYTES} MiB")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
