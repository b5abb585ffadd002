//! The commands that read sessions.

mod truth;
