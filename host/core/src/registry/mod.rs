//! The adapters that are loaded, and the gate through which they are used.

mod answers;
mod gate;
mod installed;
mod library;
mod loaded;
mod origin;
mod platform;
mod plugin;
mod search;
mod worker_pool;

pub use self::answers::Answers;
pub use self::gate::{Granted, Harness, HarnessChoice, Harnesses, is_harness_id};
pub use self::installed::{InstallError, Installation, UserFolder, delete_retired_libraries};
pub use self::loaded::{Registry, bundled_modules};
pub use self::origin::{Origin, Refusal};
pub use self::plugin::Plugin;
pub use self::search::SearchPath;
