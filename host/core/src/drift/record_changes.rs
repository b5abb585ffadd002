//! The changes in one record, which are judged together before they are passed on.

use super::change::{Change, ChangeKind};
use super::moves;

/// A large document's changes are passed on in runs of this many.
const MOST_HELD: usize = 4096;

/// A change, and the part of the record that shows it.
#[derive(Clone)]
pub struct Placed<'j> {
    pub change: Change,
    pub part: &'j str,
    /// Its size, for the kinds that have one.
    pub tokens: u64,
}

pub type OnChange<'n> = dyn FnMut(Placed<'_>) + 'n;

pub(super) struct RecordChanges<'j, 'o> {
    held: Vec<Placed<'j>>,
    /// Whether the record has token counts that the adapter knows. Others may only repeat those.
    pub has_known_counts: bool,
    on_change: &'o mut OnChange<'o>,
}

impl<'j, 'o> RecordChanges<'j, 'o> {
    pub fn new(on_change: &'o mut OnChange<'o>) -> Self {
        Self { held: Vec::new(), has_known_counts: false, on_change }
    }

    pub fn add(&mut self, change: Change, part: &'j str) {
        self.held.push(Placed { change, part, tokens: 0 });
        if self.held.len() >= MOST_HELD {
            self.pass_on();
        }
    }

    /// Notes the `tokens` that the unknown `field` of `shape` holds.
    pub fn add_uncounted(&mut self, shape: &str, field: &str, part: &'j str, tokens: u64) {
        let change = Change::at(ChangeKind::UncountedUsage, shape, field);
        self.held.push(Placed { change, part, tokens });
    }

    pub fn pass_on(&mut self) {
        if self.held.is_empty() {
            return;
        }
        let has_moves = moves::pair(&mut self.held);
        for placed in self.held.drain(..) {
            let is_uncounted = placed.change.kind == ChangeKind::UncountedUsage;
            if !(is_uncounted && (self.has_known_counts || has_moves)) {
                (self.on_change)(placed);
            }
        }
    }
}
