//! A set that may come to hold millions of ids.

use std::hash::BuildHasher;
use std::mem;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use harnesslens_adapter_api::Key;

const PARTS: usize = 8;
/// The room that a part keeps when it is emptied. Few sources need more.
const USUAL_IDS: usize = 112;

/// It is kept in parts, because a table that grows needs its old and its new room at once.
#[derive(Default)]
pub struct IdSet([HashSet<Key>; PARTS]);

impl IdSet {
    pub fn contains(&self, id: Key) -> bool {
        self.0[part_of(id)].contains(&id)
    }

    /// Whether `id` is new.
    pub fn insert(&mut self, id: Key) -> bool {
        self.0[part_of(id)].insert(id)
    }

    pub fn take_all_from(&mut self, other: &mut Self) {
        for (own, other) in self.0.iter_mut().zip(&mut other.0) {
            if other.len() > own.len() {
                mem::swap(own, other);
            }
            own.extend(other.drain());
            // Draining goes through all its room, however little of that is used.
            other.shrink_to(USUAL_IDS);
        }
    }
}

fn part_of(id: Key) -> usize {
    FixedState::default().hash_one(id) as usize % PARTS
}
