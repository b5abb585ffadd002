//! Which sessions and events the user asked about.

mod window;
mod workspace;
mod zone;

pub use self::window::{Window, WindowError};
pub use self::workspace::{Components, Workspace};
pub use self::zone::Zone;

/// The sessions and events to read.
#[derive(Debug, Default)]
pub struct Selection {
    pub workspace: Option<Workspace>,
    /// Session ids, or their first characters.
    pub session_ids: Vec<String>,
    pub window: Window,
    /// Keep only this many of the newest sessions.
    pub limit: Option<usize>,
    /// The release to assume for transcripts that record none.
    pub harness_version: Option<semver::Version>,
    pub zone: Zone,
}

impl Selection {
    /// Whether a session has to be read before it is known to be selected.
    pub fn is_decided_late(&self) -> bool {
        self.workspace.is_some() || self.limit.is_some()
    }

    /// Whether anything at all may be left out.
    pub fn is_narrowed(&self) -> bool {
        self.is_decided_late() || !self.session_ids.is_empty() || self.window.is_bounded()
    }
}
