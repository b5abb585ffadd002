//! Drives the real program.

mod assets;
mod drift;
mod export;
mod inspector;
mod plugins;
mod program;
mod sessions;
