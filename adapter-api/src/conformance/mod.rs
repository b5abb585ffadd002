//! The tests that every adapter should pass, and a way to look at what one emits.

mod reading;

pub use self::reading::{Reading, Seen};
