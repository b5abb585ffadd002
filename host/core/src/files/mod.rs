//! The files and folders that harnesslens makes: closed to other users, and removed if temporary.

mod platform;
pub mod private;
pub mod temporary;

pub use self::platform::copy_access;
pub use self::temporary::Temporary;
