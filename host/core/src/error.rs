//! Why a request has no result.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use harnesslens_adapter_api::Capability;

use crate::paths::UnknownHome;
use crate::wording::listed;

/// Why a request has no result.
///
/// Trouble with a transcript is not an error. It costs only that transcript, and is in the
/// result's [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter has this id or alias.
    #[error("unknown harness `{name}`. Known harnesses: {}.", listed(known))]
    #[non_exhaustive]
    UnknownHarness {
        /// The name that was given.
        name: String,
        /// The ids of all adapters.
        known: Vec<String>,
    },
    /// The adapter does not declare the capability that the request needs.
    #[error(
        "{harness} does not support {capability} (it declares: {}). Harnesses that do: {}.",
        listed(declared),
        listed(supported_by)
    )]
    #[non_exhaustive]
    Unsupported {
        /// The adapter's id.
        harness: String,
        /// What was asked of it.
        capability: Capability,
        /// What it can do.
        declared: Vec<Capability>,
        /// The ids of the adapters that declare `capability`.
        supported_by: Vec<String>,
    },
    /// The only library for this harness could not be loaded.
    #[error("the adapter for {harness} was refused: {reason}")]
    #[non_exhaustive]
    AdapterRefused {
        /// The id that the library claims.
        harness: String,
        /// Why it was refused.
        reason: String,
    },
    /// A folder that was given for a harness cannot be read.
    #[error("cannot read {}, the home given for {harness}: {cause}", path.display())]
    #[non_exhaustive]
    UnreadableHome {
        /// The adapter's id.
        harness: String,
        /// The folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A copy of a user's home folder cannot be read.
    #[error("cannot read {}, which was given as a home folder: {cause}", path.display())]
    #[non_exhaustive]
    UnreadableUserHome {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A variable that moves a harness's home starts with `~`, and the user's home is not known.
    #[error("cannot use {variable}: {UnknownHome}")]
    #[non_exhaustive]
    UnknownUserHome {
        /// The variable's name.
        variable: String,
    },
    /// A workspace's path cannot be made absolute.
    #[error("cannot resolve the workspace: {0}")]
    Workspace(io::Error),
    /// `HARNESSLENS_ADAPTER_TIMEOUT` has this value, which is not a timeout.
    #[error("HARNESSLENS_ADAPTER_TIMEOUT is {0:?}. Give a number of seconds, from 0.01 to 86400.")]
    InvalidTimeout(OsString),
}
