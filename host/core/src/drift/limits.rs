//! Bounds what a scan remembers, without making any finding less grave.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use semver::Version;

use super::change::{Change, ChangeKind, MAX_CHANGES};

/// Several times as many as any harness has published.
pub const MAX_RELEASES: usize = 2000;

/// The changes of one harness that are kept apart.
#[derive(Default)]
pub struct DistinctChanges {
    /// By kind, and by whether the baseline found them. So a flood of one kind hides no other.
    by_kind: HashMap<(ChangeKind, bool), HashSet<Change>>,
}

impl DistinctChanges {
    /// `change`, or what it is counted as if it is past the limit.
    pub fn admit(&mut self, change: Change) -> Change {
        let known = self.by_kind.entry((change.kind, change.shape.is_some())).or_default();
        if !known.contains(&change) {
            if known.len() == MAX_CHANGES {
                return change.into_rest();
            }
            known.insert(change.clone());
        }
        change
    }
}

/// The releases of one harness that are kept apart.
#[derive(Default)]
pub struct DistinctReleases {
    known: BTreeSet<Version>,
    /// The newest of those past the limit. They all count as this one, because a change is never
    /// less grave in a newer release.
    pub rest: Option<Version>,
}

impl DistinctReleases {
    /// Whether `release` is kept apart.
    pub fn admit(&mut self, release: &Version) -> bool {
        if self.known.contains(release) {
            return true;
        }
        if self.known.len() == MAX_RELEASES {
            self.rest = self.rest.take().max(Some(release.clone()));
            return false;
        }
        self.known.insert(release.clone())
    }
}
