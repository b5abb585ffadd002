//! Drop-in libraries run in worker processes, so that one which crashes costs only its own work.
//!
//! A worker is this program run again with [`FLAG`]. It loads one library, sends its manifest, and
//! then answers requests over a socket until the host goes away. This is no sandbox: a library
//! can do whatever the user can.

mod child;
mod frame;
mod loader;
mod outgoing;
mod process;
mod watch;

pub use self::child::serve;
pub use self::process::{Fault, Worker};
pub use self::watch::timeout;

/// The first argument of a worker. The host's process id and the library follow.
pub const FLAG: &str = "--internal-worker";
