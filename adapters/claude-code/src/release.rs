//! The releases in which the format changed in a way that no row shows.

/// A release of Claude Code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release([u32; 3]);

impl Release {
    /// From here on, an accepted plan can open a new session.
    pub(crate) const HANDS_OFF_PLANS: Self = Self([2, 1, 0]);
    /// From here on, the row that opens such a session has `planContent`.
    pub(crate) const MARKS_PLANS: Self = Self([2, 1, 29]);
    /// From here on, a prompt that is delivered in mid-turn has a `queued_command` attachment.
    pub(crate) const ATTACHES_QUEUED_PROMPTS: Self = Self([2, 1, 97]);

    pub(crate) fn parse(version: &str) -> Option<Self> {
        let mut parts = version.split(['.', '-', '+']);
        let major = parts.next()?.parse().ok()?;
        let minor = parts.next()?.parse().ok()?;
        let patch = parts.next()?.parse().ok()?;
        Some(Self([major, minor, patch]))
    }
}
