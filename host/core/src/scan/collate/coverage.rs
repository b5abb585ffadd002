//! Finds the stored calls whose tokens are in a total that was not read.
//!
//! An export is kept by month, and a total can be dated in another month than some of its calls.

use foldhash::HashMap;
use harnesslens_adapter_api::Timestamp;

use crate::index::SessionIndex;
use crate::select::Span;

/// Calls that have no count of their prompt, and the totals that may hold those.
#[derive(Default)]
pub(super) struct Coverage(HashMap<SessionIndex, SessionCoverage>);

#[derive(Default)]
struct SessionCoverage {
    calls: Vec<Timestamp>,
    spans: Vec<Span>,
    has_total_without_span: bool,
}

impl Coverage {
    pub fn add_call(&mut self, session: SessionIndex, time: Option<Timestamp>) {
        self.0.entry(session).or_default().calls.extend(time);
    }

    pub fn add_total(&mut self, session: SessionIndex, span: Option<Span>) {
        let session = self.0.entry(session).or_default();
        session.spans.extend(span);
        session.has_total_without_span |= span.is_none();
    }

    /// The sessions that have a call which none of their totals can hold.
    pub fn sessions_with_unread_total(self) -> impl Iterator<Item = SessionIndex> {
        self.0.into_iter().filter_map(|(index, it)| it.lacks_a_total().then_some(index))
    }
}

impl SessionCoverage {
    fn lacks_a_total(mut self) -> bool {
        if self.has_total_without_span {
            return false;
        }
        self.calls.sort_unstable();
        self.spans.sort_unstable();
        let mut spans = self.spans.iter().peekable();
        let mut covered_until = None;
        for &call in &self.calls {
            while let Some(span) = spans.next_if(|span| span.first <= call) {
                covered_until = covered_until.max(Some(span.last));
            }
            if covered_until < Some(call) {
                return true;
            }
        }
        false
    }
}
