//! How a run ends. The codes are a promise to scripts.

use std::io;
use std::process::ExitCode;

use crate::output;

/// The end of a command that printed its result. Of several, the greatest stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Done, perhaps with warnings.
    Done = 0,
    /// Done, and it found what it was asked to look for.
    Findings = 1,
    /// A named file or a selected adapter failed, and the result lacks its part.
    Incomplete = 3,
}

/// Why a command has no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Wrong usage, or a refused capability.
    #[error("{0}")]
    Usage(String),
    /// Wrong usage, as the argument parser words it.
    #[error(transparent)]
    Arguments(#[from] clap::Error),
    /// Something that the user named has failed.
    #[error("{0}")]
    Failed(String),
    /// The same, and diagnostics have already said how.
    #[error("nothing could be read")]
    Reported,
    /// Standard output has failed.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// Reports a failure, and gives the process's exit code.
pub fn code(outcome: Result<Exit, Failure>) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(exit) => exit as u8,
        // The reader has all that it wants, as with `| head`.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Failure::Arguments(error)) => {
            let _ = error.print();
            if error.use_stderr() { 2 } else { 0 }
        }
        Err(Failure::Reported) => 3,
        Err(failure) => {
            output::say(format_args!("error: {failure}"));
            if matches!(failure, Failure::Usage(_)) { 2 } else { 3 }
        }
    })
}
