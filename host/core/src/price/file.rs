//! Finds and reads a file of prices.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{paths, privacy};

/// The price project's data has about one.
const MAX_MEBIBYTES: u64 = 32;

/// A file of prices that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the prices in {}{}: {cause}", path.display(), line.map_or(String::new(), |line| format!(", line {line}")))]
pub struct PriceError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl PriceError {
    pub(super) fn new(path: &Path, line: Option<usize>, cause: impl Display) -> Self {
        Self { path: path.to_owned(), line, cause: privacy::one_line(&cause.to_string()) }
    }
}

/// Where [`usual_file`] is by default, as people write it.
pub const USUAL_FILE: &str = if cfg!(windows) {
    r"%APPDATA%\harnesslens\prices.toml"
} else {
    "~/.config/harnesslens/prices.toml"
};

/// Where the user's own prices are, whether or not there are any.
pub fn usual_file() -> Option<PathBuf> {
    Some(paths::config_folder()?.join("harnesslens").join("prices.toml"))
}

/// The text of a file. A byte order mark chooses the encoding.
pub(super) fn read(path: &Path) -> Result<String, PriceError> {
    let most = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| PriceError::new(path, None, error))?;
    if bytes.len() as u64 > most {
        let cause = format!("it is over the limit of {MAX_MEBIBYTES} MiB");
        return Err(PriceError::new(path, None, cause));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// TOML can begin with a bracket too, but never with a list of objects.
pub(super) fn is_json(path: &Path, text: &str) -> bool {
    let start = text.chars().filter(|character| !character.is_whitespace());
    start.take(2).eq(['[', '{']) || path.extension().is_some_and(|it| it == "json")
}
