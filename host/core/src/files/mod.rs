//! The user's settings, and the files that harnesslens makes: private, and removed if temporary.

mod platform;
pub mod private;
mod settings;
pub mod temporary;

pub use self::platform::copy_access;
pub use self::settings::read_settings;
pub use self::temporary::Temporary;
