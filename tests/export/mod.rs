//! `export`: what is in the folder, and that it stays right whatever happens to it.

mod columns;
mod compatibility;
pub mod folder;
mod growth;
mod mending;
mod mishaps;
mod repeats;
mod stages;
#[cfg(unix)]
mod stops;
