//! Drop-in libraries run in worker processes, so that one which crashes costs only its own work.
//!
//! A worker loads one library, sends its manifest, and then answers requests over two pipes until
//! the host goes away. This is no sandbox: a library can do whatever the user can.

mod child;
pub mod frame;
mod incoming;
mod launch;
mod loader;
mod outgoing;
mod platform;
mod process;
mod timeout;

pub use self::launch::Workers;
pub use self::process::{Worker, WorkerError};
pub use self::timeout::timeout;
