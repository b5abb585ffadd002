//! Drop-in libraries run in worker processes, so that one which crashes costs only its own work.
//!
//! A worker loads one library, sends its manifest, and then answers requests over a socket until
//! the host goes away. This is no sandbox: a library can do whatever the user can.

mod child;
mod connection;
pub mod frame;
mod launch;
mod loader;
mod outgoing;
mod process;
mod timeout;

pub use self::launch::Workers;
pub use self::process::{Worker, WorkerError};
pub use self::timeout::timeout;
