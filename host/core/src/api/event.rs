//! One event of a stream.

use std::fmt;

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Key, Timestamp};

use crate::scan::Row;

/// One thing that happened in a session. It is lent for one call, so copy what you keep.
#[derive(Clone, Copy)]
pub struct EventRef<'a>(pub(super) &'a Row<'a>);

impl<'a> EventRef<'a> {
    /// Its id, which is the same in every copy of it and on every machine.
    pub fn id(self) -> Key {
        self.0.id
    }

    /// The id of its harness's adapter.
    pub fn harness(self) -> &'a str {
        self.0.harness
    }

    /// The top-level session.
    pub fn session_id(self) -> &'a str {
        &self.0.session.id
    }

    /// The subagent, or `None` for the main agent.
    pub fn agent_id(self) -> Option<&'a str> {
        self.0.agent.id.as_deref()
    }

    /// When it happened, if that is recorded.
    pub fn time(self) -> Option<Timestamp> {
        self.0.event.time
    }

    /// Its kind, and the facts of that kind. It holds no content.
    pub fn body(self) -> &'a Body<'a> {
        &self.0.event.body
    }

    /// For a model call or a usage report: its cost in US dollars at list prices, if it has one.
    pub fn cost_usd(self) -> Option<f64> {
        self.0.cost_usd()
    }

    /// What was said, thought, passed to a tool or returned by one, if the query was made
    /// [`with_text`](crate::Query::with_text).
    pub fn text(self) -> Option<&'a str> {
        self.0.content.text.as_ref().map(|text| text.value().as_str())
    }
}

impl fmt::Debug for EventRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventRef")
            .field("id", &self.id())
            .field("session_id", &self.session_id())
            .field("body", self.body())
            .finish_non_exhaustive()
    }
}
