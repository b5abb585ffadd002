//! How a worker process is started.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, io};

use super::child;

/// The first argument of a worker. The library follows.
const WORKER_ARGUMENT: &str = "--internal-worker";

/// The program that runs drop-in adapters, each in a process of its own.
#[derive(Debug, Clone)]
pub struct Workers {
    /// `None` is the running program.
    program: Option<PathBuf>,
}

impl Workers {
    /// Runs drop-ins in further copies of the running program.
    ///
    /// Call it first in `main`, before arguments are parsed. In a copy that was started as a
    /// worker, it does that work and never returns.
    pub fn in_this_program() -> Self {
        let arguments: Vec<OsString> = env::args_os().collect();
        if let [_, first, library] = arguments.as_slice()
            && first == WORKER_ARGUMENT
        {
            // Every error here means that the host has gone, so there is nobody to tell.
            let served = child::serve(library.as_ref());
            process::exit(if served.is_ok() { 0 } else { 1 });
        }
        Self { program: None }
    }

    /// Runs drop-ins in `program`, for code that has no `main` of its own, such as a test.
    ///
    /// That is the `harnesslens` program of the same release, or one that calls
    /// [`Self::in_this_program`].
    pub fn in_program(program: impl Into<PathBuf>) -> Self {
        Self { program: Some(program.into()) }
    }

    pub(crate) fn program(&self) -> io::Result<PathBuf> {
        match &self.program {
            Some(program) => Ok(program.clone()),
            None => env::current_exe(),
        }
    }

    pub(super) fn command(&self, library: &Path) -> io::Result<Command> {
        let mut command = Command::new(self.program()?);
        command.arg(WORKER_ARGUMENT).arg(library);
        Ok(command)
    }
}
