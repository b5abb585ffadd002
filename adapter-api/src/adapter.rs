//! The trait that an adapter implements.

use std::path::Path;

use crate::assets::Inventory;
use crate::{Listing, Manifest, Sink, Source};

/// Teaches the host one harness.
///
/// Implement the functions of each capability that the manifest declares. They may be called on
/// several threads at once, and in several processes, so no answer may depend on an earlier call.
/// They must never write a file, run a program or open a connection.
pub trait Adapter {
    /// Says what the adapter is and can do. It is called on every run, so it must do no I/O.
    fn manifest() -> Manifest;

    /// `session-analysis`: lists the sources in one home.
    ///
    /// A home that does not exist is no error. An `Err` costs the whole home, so list a doubtful
    /// file too, and let [`Self::read`] say what is wrong with it.
    fn discover(_listing: &mut Listing<'_>) -> Result<(), Error> {
        Err(Error::Unsupported)
    }

    /// `session-analysis`: the sources in `file`, or none if another harness wrote it.
    ///
    /// Judge by content: the file may have been renamed, moved or piped in, and may be damaged.
    fn identify(_file: &Path) -> Vec<Source> {
        Vec::new()
    }

    /// `session-analysis`: turns one source into events.
    ///
    /// Damage goes to `out`, and reading goes on. An `Err` means that the adapter itself has
    /// failed: the host names the source, marks its totals partial and exits with 3.
    fn read(_source: &Source, _out: &mut Sink<'_>) -> Result<(), Error> {
        Err(Error::Unsupported)
    }

    /// `session-analysis`: the validated vocabulary, as `harnesslens drift baseline` writes it.
    fn baseline() -> Option<&'static str> {
        None
    }

    /// `asset-inventory`: lists what is configured, and the files that cannot be understood.
    ///
    /// A bad file is a [`Flaw`](crate::assets::Flaw), and listing goes on.
    fn assets(_inventory: &mut Inventory<'_>) -> Result<(), Error> {
        Err(Error::Unsupported)
    }

    /// `checkup`: lists the same, with every flaw that can be found, and a
    /// [`Trace`](crate::assets::Trace) for each kind of asset whose use shows in events.
    fn checkup(_inventory: &mut Inventory<'_>) -> Result<(), Error> {
        Err(Error::Unsupported)
    }
}

/// The failure of a whole call. No variant can quote a transcript.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The adapter has no code for what was asked.
    #[error("it declares this capability but does not implement it")]
    Unsupported,
    /// The operating system refused.
    #[error("{}", .0.kind())]
    Io(#[from] std::io::Error),
    /// Anything else, in fixed words.
    #[error("{0}")]
    Failed(&'static str),
}
