//! Finds and reads a file of prices.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::{files, paths, privacy};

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
    paths::config_file("prices.toml")
}

pub(super) fn read(path: &Path) -> Result<String, PriceError> {
    files::read_settings(path).map_err(|error| PriceError::new(path, None, error))
}

/// TOML can begin with a bracket too, but never with a list of objects.
pub(super) fn is_json(path: &Path, text: &str) -> bool {
    let start = text.chars().filter(|character| !character.is_whitespace());
    start.take(2).eq(['[', '{']) || path.extension().is_some_and(|it| it == "json")
}
