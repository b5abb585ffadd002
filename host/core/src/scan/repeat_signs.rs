//! Tells from a source's calls alone that the rows of a reply have begun to pass for calls.
//!
//! No agent makes two calls with the same tokens at the same time.

use harnesslens_adapter_api::wire::Place;
use harnesslens_adapter_api::{Timestamp, Usage};

use crate::index::{AgentIndex, SessionIndex};

/// One may be chance, where times are coarse. A change of format repeats many calls.
const LEAST_REPEATS: u64 = 2;

#[derive(Default)]
pub(super) struct RepeatSigns {
    last: Option<(AgentIndex, Timestamp, Usage)>,
    last_line: Option<u64>,
    repeats: u64,
    tokens: u64,
    first: Option<(SessionIndex, Place<'static>)>,
}

impl RepeatSigns {
    pub fn add(
        &mut self,
        session: SessionIndex,
        agent: AgentIndex,
        time: Option<Timestamp>,
        usage: Usage,
        place: &Place<'_>,
    ) {
        let this = time.map(|time| (agent, time, usage));
        // The calls that one line lists all have its time.
        let shares_line = place.line.is_some() && place.line == self.last_line;
        if this.is_some()
            && this == self.last
            && !shares_line
            && let Some(tokens @ 1..) = usage.total()
        {
            self.repeats += 1;
            self.tokens = self.tokens.saturating_add(tokens);
            self.first.get_or_insert_with(|| (session, place.to_static()));
        }
        self.last = this;
        self.last_line = place.line;
    }

    /// The tokens that seem to be counted again, and the first call that shows it.
    pub fn counted_again(self) -> Option<(SessionIndex, u64, Place<'static>)> {
        let (session, place) = self.first.filter(|_| self.repeats >= LEAST_REPEATS)?;
        Some((session, self.tokens, place))
    }
}
