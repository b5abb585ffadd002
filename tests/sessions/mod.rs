//! The commands that read sessions.

mod absence;
mod copies;
mod cost;
mod exits;
mod figures;
mod gaps;
mod goose;
mod groups;
mod habits;
mod homes;
mod input;
mod listing;
mod names;
mod old_files;
mod pairing;
mod plan_limits;
mod privacy;
mod projects;
mod reading;
mod search;
mod selection;
mod side_files;
mod size;
mod snapshots;
mod spans;
mod status_line;
mod totals_only;
mod transcript;
mod truth;
mod warnings;
#[cfg(windows)]
mod windows;
