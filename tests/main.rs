//! Drives the real program.

mod assets;
mod demo;
mod docs;
mod drift;
mod export;
mod files;
mod inputs;
mod inspector;
mod layers;
mod plugins;
mod program;
mod schema;
mod script;
mod sessions;
