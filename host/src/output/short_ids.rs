//! Session ids, cut as short as still tells them apart.

use harnesslens_core::scan::{Outcome, Reader};

/// The fewest characters of an id that are shown.
const LEAST_LENGTH: usize = 8;

/// All known ids, sorted. That includes the sessions which the selection leaves out.
pub struct ShortIds<'a>(Vec<&'a str>);

impl<'a> ShortIds<'a> {
    pub fn new(reader: &'a Reader<'_>, outcome: &'a Outcome) -> Self {
        let mut ids: Vec<&str> =
            outcome.table.sessions().map(|(_, session)| &*session.id).collect();
        for planned in &reader.plan.sources {
            ids.extend(planned.source.session_id.as_deref());
        }
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }

    pub fn of<'i>(&self, id: &'i str) -> &'i str {
        let index = self.0.partition_point(|other| *other < id);
        let before = self.0[..index].last().map_or(0, |other| common_prefix_len(id, other));
        let after = self.0.get(index + 1).map_or(0, |other| common_prefix_len(id, other));
        &id[..id.ceil_char_boundary(LEAST_LENGTH.max(before.max(after) + 1))]
    }
}

fn common_prefix_len(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}
