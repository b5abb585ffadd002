//! What the events of one entry, or of one message nested in it, have in common.

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Text, Timestamp};

use crate::mend;

#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub at: At,
    pub key: Key,
    pub time: Option<Timestamp>,
    pub replayed: bool,
    /// Set for a nested message that a subagent's own file has too. It gives no event.
    pub superseded: bool,
    /// Set where the whole line would be too much.
    pub details: Option<Raw<'a>>,
}

impl<'a> Spot<'a> {
    pub fn new(at: At, key: Key, time: Option<Timestamp>) -> Self {
        Self { at, key, time, replayed: false, superseded: false, details: None }
    }

    /// The spot of the `index`th thing inside this one.
    pub fn nth(self, index: usize) -> Self {
        Self { key: self.key.nth(index as u64), ..self }
    }

    pub fn emit(self, body: impl Into<Body<'a>>, text: Option<Text<'a>>, out: &mut Sink<'_>) {
        let mut event =
            Event::new(self.key, body).time(self.time).replayed(self.replayed).text(text);
        if self.superseded {
            return mend::superseded(self, &event.body, out);
        }
        if let Some(details) = self.details {
            event = event.details(details);
        }
        out.emit(self.at, event);
    }

    pub fn unknown(self, native_type: &str, out: &mut Sink<'_>) {
        out.unknown(self.at, self.key, self.time, native_type);
    }

    pub fn gap(self, lack: Lack, what: &'static str, out: &mut Sink<'_>) {
        if !self.replayed && !self.superseded {
            out.gap(self.at, Gap::new(self.key, lack, what).time(self.time));
        }
    }

    pub fn not_recorded(self, what: &'static str, out: &mut Sink<'_>) {
        if !self.replayed && !self.superseded {
            out.not_recorded(self.at, what);
        }
    }
}
