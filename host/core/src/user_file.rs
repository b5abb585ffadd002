//! What the user's files of repairs and of accepted findings have in common.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{files, paths, privacy};

/// The version of both formats. A change that an older program would misread raises it.
pub const VERSION: u64 = 1;

/// A file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}{}: {cause}", path.display(), line.map_or(String::new(), |line| format!(", line {line}")))]
pub struct UserFileError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

/// A file in the user's configuration folder. One that is absent has no text.
#[derive(Debug, Default)]
pub struct UserFile {
    /// `None` if the user has no home folder.
    pub path: Option<PathBuf>,
    pub text: String,
}

impl UserFile {
    pub fn read(name: &str) -> Result<Self, UserFileError> {
        let Some(path) = paths::config_file(name) else { return Ok(Self::default()) };
        let mut file = Self { text: String::new(), path: Some(path.clone()) };
        match files::read_settings(&path) {
            Ok(text) => file.text = text,
            // A broken link is reported, and not taken for no file.
            Err(error) if is_absence(error.kind()) && !path.is_symlink() => {}
            Err(error) => return Err(file.error(None, error)),
        }
        Ok(file)
    }

    pub fn parse<T: DeserializeOwned + Default>(&self) -> Result<T, UserFileError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }

        if self.text.trim().is_empty() {
            return Ok(T::default());
        }
        let malformed = |error: toml::de::Error| {
            self.error(error.span().map(|span| span.start), error.message())
        };
        let Header { version } = toml::from_str(&self.text).map_err(malformed)?;
        if version != VERSION {
            let cause = format!("it has version {version}, and this harnesslens reads {VERSION}");
            return Err(self.error(None, cause));
        }
        toml::from_str(&self.text).map_err(malformed)
    }

    /// An error at the byte `offset` of the text.
    pub fn error(&self, offset: Option<usize>, cause: impl Display) -> UserFileError {
        let before = offset.and_then(|offset| self.text.get(..offset));
        UserFileError {
            path: self.path.as_deref().unwrap_or(Path::new("")).to_owned(),
            line: before.map(|before| before.matches('\n').count() + 1),
            cause: privacy::one_line(&cause.to_string()),
        }
    }
}

fn is_absence(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory)
}
