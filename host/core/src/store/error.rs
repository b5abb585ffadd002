//! Why an export stops.

use std::io;
use std::path::{Path, PathBuf};

use parquet::errors::ParquetError;

use super::FORMAT_VERSION;

const RESTORE: &str = "It is untouched. Restore it, or move it out of the folder.";

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(
        "cannot write to {path}: {cause}. No stored row is lost. Export again once that is mended."
    )]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot list {path}: {cause}")]
    List { path: PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}. {RESTORE}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path} was not written by harnesslens. It is untouched. Move it")]
    Foreign { path: PathBuf },
    #[error(
        "{path} has format version {version}, and this harnesslens writes version \
         {FORMAT_VERSION}. It is untouched. Upgrade harnesslens"
    )]
    Newer { path: PathBuf, version: String },
    #[error("cannot keep the column `{name}` of {path}, because of its type. {RESTORE}")]
    Column { path: PathBuf, name: String },
}

impl ExportError {
    /// Whether it would help to export to another folder. The message then has no full stop, so
    /// that a program can add how its user does that.
    pub fn needs_another_folder(&self) -> bool {
        matches!(self, Self::Foreign { .. } | Self::Newer { .. })
    }

    /// What is wrong with the file, for one who only reads it.
    pub(crate) fn reason(&self) -> String {
        match self {
            Self::Write { cause, .. } | Self::List { cause, .. } | Self::Read { cause, .. } => {
                format!("it cannot be read: {cause}")
            }
            Self::Foreign { .. } => "it was not written by harnesslens".into(),
            Self::Newer { version, .. } => {
                format!("it has format version {version}, which needs a newer harnesslens")
            }
            Self::Column { name, .. } => format!("its column `{name}` has an unexpected type"),
        }
    }
}

/// Says which file an error is about.
pub trait FileContext<T> {
    fn reading(self, path: &Path) -> Result<T, ExportError>;
    fn writing(self, path: &Path) -> Result<T, ExportError>;
}

impl<T, E: Into<ParquetError>> FileContext<T> for Result<T, E> {
    fn reading(self, path: &Path) -> Result<T, ExportError> {
        self.map_err(|error| ExportError::Read { path: path.into(), cause: cause(error.into()) })
    }

    fn writing(self, path: &Path) -> Result<T, ExportError> {
        self.map_err(|error| ExportError::Write { path: path.into(), cause: cause(error.into()) })
    }
}

fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}
