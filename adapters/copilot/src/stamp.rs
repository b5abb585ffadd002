//! What all the events of one record share.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{At, Key, Sink, Text, Timestamp};

/// A record's place, identity and time.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub at: At,
    pub key: Key,
    pub time: Option<Timestamp>,
}

impl Stamp {
    /// The stamp of one of several events of a kind that the record gives.
    pub(crate) fn and(self, part: &str) -> Self {
        Self { key: self.key.and(part), ..self }
    }

    pub(crate) fn event<'a>(self, body: impl Into<Body<'a>>) -> Event<'a> {
        Event::new(self.key, body).time(self.time)
    }

    pub(crate) fn emit<'a>(
        self,
        body: impl Into<Body<'a>>,
        text: Option<Text<'a>>,
        out: &mut Sink<'_>,
    ) {
        out.emit(self.at, self.event(body).text(text));
    }
}
