//! The groups of flags that several commands share.

mod any_homes;
mod content;
mod global;
mod harnesses;
mod input;
mod named_folder;
mod selection;
mod steps;
mod tilde;

pub use self::any_homes::AnyHomes;
pub use self::content::ContentArgs;
pub use self::global::{Format, Global};
pub use self::harnesses::{HarnessArgs, add_harness_flags, needs};
pub use self::input::{FilesArgs, HistoryArgs, InputArgs};
pub use self::selection::SelectionArgs;
pub use self::steps::StepArgs;
pub use self::tilde::expand_tildes;
