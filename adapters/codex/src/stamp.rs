//! What all the events of one record have in common.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{At, Key, Sink, Text, Timestamp};

#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub at: At,
    pub time: Option<Timestamp>,
    /// Whether the format marks the record as part of what a subagent inherited.
    pub inherited: bool,
}

impl Stamp {
    #[inline]
    pub fn emit<'a>(
        self,
        out: &mut Sink<'_>,
        key: Key,
        body: impl Into<Body<'a>>,
        text: Option<Text<'a>>,
    ) {
        let event = Event::new(key, body).time(self.time).text(text);
        out.emit(self.at, event.replayed(self.inherited));
    }

    /// What an inherited part lacks is for its original to report.
    pub fn not_recorded(self, out: &mut Sink<'_>, what: &'static str) {
        if !self.inherited {
            out.not_recorded(self.at, what);
        }
    }
}
