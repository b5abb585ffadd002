//! The commands that read sessions.

mod absence;
mod copies;
mod exits;
mod figures;
mod gaps;
mod groups;
mod homes;
mod input;
mod names;
mod pairing;
mod privacy;
mod selection;
mod side_files;
mod size;
mod snapshots;
mod transcript;
mod truth;
mod warnings;
#[cfg(windows)]
mod windows;
