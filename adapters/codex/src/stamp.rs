//! What all the events of one record have in common.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Text, Timestamp};

use crate::mend;

#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub at: At,
    pub time: Option<Timestamp>,
    pub history: History,
}

/// Whose history a record is part of, as far as the format marks it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum History {
    Own,
    /// The parent's, which a subagent begins with.
    Inherited,
    /// Another harness's, whose own transcript counts it.
    Imported,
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
        // Even as a copy, an imported prompt would make a session of a thread that was never used.
        if self.history == History::Imported {
            mend::surplus(&body.into(), key, self.time, out);
            return out.skip(self.at, "imported");
        }
        let event = Event::new(key, body).time(self.time).text(text);
        out.emit(self.at, event.replayed(self.history == History::Inherited));
    }

    pub fn is_own(self) -> bool {
        self.history == History::Own
    }

    /// Reports a model call that is in no figure. What a copy lacks is for its original to report.
    pub fn uncounted_call(self, out: &mut Sink<'_>, call: Key, what: &'static str) {
        if self.is_own() {
            let gap = Gap::new(call.and("uncounted"), Lack::Call, what);
            out.gap(self.at, gap.time(self.time));
        }
    }
}
