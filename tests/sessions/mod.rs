//! The commands that read sessions.

mod copies;
mod exits;
mod figures;
mod groups;
mod homes;
mod input;
mod privacy;
mod selection;
mod snapshots;
mod transcript;
mod truth;
