//! What all the events of one message have in common.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Text, Timestamp};

/// A message's place, identity and time. It outlives the line, for events that are held back.
#[derive(Clone)]
pub struct Stamp {
    pub at: At,
    pub key: Key,
    pub time: Option<Timestamp>,
    /// The message as written, if details are wanted and it is not a line by itself.
    pub details: Option<String>,
}

impl Stamp {
    /// The same message, for an event that has a key of its own.
    pub fn keyed(&self, key: Key) -> Self {
        Self { key, ..self.clone() }
    }

    pub fn emit<'a>(
        &'a self,
        body: impl Into<Body<'a>>,
        text: Option<Text<'a>>,
        out: &mut Sink<'_>,
    ) {
        let mut event = Event::new(self.key, body).time(self.time).text(text);
        event.details = self.details.as_deref().map(Text::from);
        out.emit(self.at, event);
    }

    /// Says what the model call behind this message lacks.
    pub fn gap(&self, lack: Lack, what: &'static str, out: &mut Sink<'_>) {
        out.gap(self.at, Gap::new(self.key, lack, what).time(self.time));
    }
}
