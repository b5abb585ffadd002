//! Why an export stops.

use std::io;
use std::path::{Path, PathBuf};

use parquet::errors::ParquetError;

use super::FORMAT_VERSION;
use crate::exit::Failure;

const RESTORE: &str = "It is untouched. Restore it, or move it out of the folder.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot write to {path}: {cause}. No stored row is lost. Export again once that is mended."
    )]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot list {path}: {cause}")]
    List { path: PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}. {RESTORE}")]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "{path} was not written by harnesslens. It is untouched. Move it, or give another --output."
    )]
    Foreign { path: PathBuf },
    #[error(
        "{path} has format version {version}, and this harnesslens writes version \
         {FORMAT_VERSION}. It is untouched. Upgrade harnesslens, or give another --output."
    )]
    Newer { path: PathBuf, version: String },
    #[error("cannot keep the column `{name}` of {path}, because of its type. {RESTORE}")]
    Column { path: PathBuf, name: String },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Says which file an error is about.
pub trait About<T> {
    fn reading(self, path: &Path) -> Result<T, Error>;
    fn writing(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<ParquetError>> About<T> for Result<T, E> {
    fn reading(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| Error::Read { path: path.into(), cause: cause(error.into()) })
    }

    fn writing(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| Error::Write { path: path.into(), cause: cause(error.into()) })
    }
}

fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}
