//! Which sessions and events the user asked about.

mod span;
mod time;
mod window;
mod workspace;
mod zone;

use harnesslens_adapter_api::Timestamp;

pub use self::span::Span;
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
    /// Without one, sources of any age are read.
    pub horizon: Option<Horizon>,
    /// Whether it is a failure to select none.
    pub needs_session: bool,
    /// Keep only this many of the newest sessions.
    pub limit: Option<usize>,
    /// The release to assume for transcripts that record none.
    pub harness_version: Option<semver::Version>,
    pub zone: Zone,
}

/// Sources that were last changed safely before this time are left unread.
#[derive(Debug)]
pub struct Horizon {
    pub since: Timestamp,
    /// The ids of sessions that are read all the same.
    pub sessions: Vec<String>,
}

impl Horizon {
    pub fn of(window: Window) -> Option<Self> {
        Some(Self { since: window.since()?, sessions: Vec::new() })
    }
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
