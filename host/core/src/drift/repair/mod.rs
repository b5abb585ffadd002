//! Rules that make a changed format read as the known one.

mod compile;
mod file;
mod propose;
mod search;

pub use self::file::{Rename, Repairs};
pub use self::propose::Offer;
pub use self::search::{RepairSearch, search};
