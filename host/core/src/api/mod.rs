//! The public face of the crate.

mod adapters;
mod event;
mod query;

pub use self::adapters::{Adapters, Reported};
pub use self::event::EventRef;
pub use self::query::Query;
