//! How a run ends. Scripts depend on the exit codes, so they do not change.

use std::io;

use harnesslens_core::export::ExportError;
use harnesslens_core::price::PriceError;
use harnesslens_core::registry::InstallError;
use harnesslens_core::report::Level;
use harnesslens_core::scan::{Outcome, Reader};
use harnesslens_core::user_file::UserFileError;
use harnesslens_core::{Diagnostic, Error};

/// The process's exit code. Where several apply, the greatest is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Done, perhaps with warnings.
    Done = 0,
    /// Done, and it found what it was asked to look for.
    Findings = 1,
    WrongUsage = 2,
    /// A named file or a selected adapter failed, and the result lacks its part.
    Incomplete = 3,
}

impl Exit {
    /// The code that `diagnostics` call for.
    pub fn after(diagnostics: &[Diagnostic], strict: bool) -> Self {
        let exits = diagnostics.iter().map(|diagnostic| match diagnostic.code.policy().level {
            Level::Error => Self::Incomplete,
            Level::Defect if strict => Self::Findings,
            Level::Defect | Level::Warning | Level::Note => Self::Done,
        });
        exits.max().unwrap_or(Self::Done)
    }

    /// The code that `--fail-if-empty` calls for.
    pub fn after_selecting(reader: &Reader<'_>, outcome: &Outcome) -> Self {
        let is_failure = reader.selection.needs_session && outcome.table.newest_first().is_empty();
        if is_failure { Self::Findings } else { Self::Done }
    }
}

/// Why a command has no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Wrong usage, or a refused capability.
    #[error("{0}")]
    WrongUsage(String),
    /// Wrong usage, as the argument parser words it.
    #[error(transparent)]
    Arguments(#[from] clap::Error),
    /// Something that the user named has failed.
    #[error("{0}")]
    Failed(String),
    /// Like `Failed`, but the diagnostics that say why have already been printed.
    #[error("nothing could be read")]
    Reported,
    /// Standard output has failed.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::UnknownHarness { .. }
            | Error::Unsupported { .. }
            | Error::UnknownUserHome { .. }
            | Error::InvalidTimeout(_) => Self::WrongUsage(error.to_string()),
            Error::UnreadableHome { harness, path, cause, .. } => {
                Self::Failed(format!("cannot read --{harness}-home {}: {cause}", path.display()))
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<ExportError> for Failure {
    fn from(error: ExportError) -> Self {
        let advice = if error.needs_another_folder() { ", or give another --output." } else { "" };
        Self::Failed(format!("{error}{advice}"))
    }
}

impl From<PriceError> for Failure {
    fn from(error: PriceError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<UserFileError> for Failure {
    fn from(error: UserFileError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<InstallError> for Failure {
    fn from(error: InstallError) -> Self {
        Self::Failed(error.to_string())
    }
}
