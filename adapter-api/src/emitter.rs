//! What the events of one record have in common.

use crate::event::{Body, Event, Kind};
use crate::{At, Gap, Key, Lack, Sink, Text, Timestamp};

/// The place, key and time of a record, from which its events are made.
///
/// Each method that takes a [`Sink`] calls the sink's method of the same name. To emit after the
/// record is gone, keep an `Emitter<'static>`: only [`Self::details`] borrows.
///
/// ```
/// # use harnesslens_adapter_api::event::{AssistantMessage, ModelResponse};
/// # use harnesslens_adapter_api::{Emitter, Lack, Sink, Text, Usage};
/// fn reply(emitter: Emitter<'_>, blocks: Vec<Text<'_>>, out: &mut Sink<'_>) {
///     for (index, text) in (0..).zip(blocks) {
///         emitter.nth(index).emit(AssistantMessage::new(), Some(text), out);
///     }
///     emitter.emit(ModelResponse::new(Usage::new()), None, out);
///     emitter.gap(Lack::Usage, "the usage of a model call", out);
/// }
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Emitter<'a> {
    /// The record that the events are booked to.
    pub at: At,
    /// The key of the events. Events of different kinds can share one.
    pub key: Key,
    /// The time of the events.
    pub time: Option<Timestamp>,
    /// Whether the events are marked as copies. See [`Event::replayed`](Event::replayed()).
    pub replayed: bool,
    details: Option<&'a str>,
}

impl<'a> Emitter<'a> {
    /// An emitter for the record `at`.
    #[inline]
    pub fn new(at: At, key: Key, time: Option<Timestamp>) -> Self {
        Self { at, key, time, replayed: false, details: None }
    }

    /// Sets [`key`](field@Self::key), for an event that has an id of its own.
    #[inline]
    #[must_use]
    pub fn key(self, key: Key) -> Self {
        Self { key, ..self }
    }

    /// Narrows the key with [`Key::and`], for one of several events of a kind.
    #[inline]
    #[must_use]
    pub fn and(self, part: &str) -> Self {
        self.key(self.key.and(part))
    }

    /// Narrows the key with [`Key::nth`], for one of several events of a kind.
    #[inline]
    #[must_use]
    pub fn nth(self, number: u64) -> Self {
        self.key(self.key.nth(number))
    }

    /// Sets the time, for an event that may have its own. `None` keeps the record's time.
    #[inline]
    #[must_use]
    pub fn own_time(self, time: Option<Timestamp>) -> Self {
        Self { time: time.or(self.time), ..self }
    }

    /// Sets [`replayed`](field@Self::replayed).
    #[inline]
    #[must_use]
    pub fn replayed(self, replayed: bool) -> Self {
        Self { replayed, ..self }
    }

    /// Sets the JSON that events carry as their [`details`](field@Event::details), for a record
    /// that is not a whole line of JSON Lines.
    #[inline]
    #[must_use]
    pub fn details(self, json: Option<&'a str>) -> Self {
        Self { details: json, ..self }
    }

    /// The event that [`Self::emit`] would send, without text.
    #[inline(always)]
    pub fn event(self, body: impl Into<Body<'a>>) -> Event<'a> {
        let mut event = Event::new(self.key, body).time(self.time).replayed(self.replayed);
        event.details = self.details.map(Text::from);
        event
    }

    /// Sends an event.
    #[inline(always)]
    pub fn emit(self, body: impl Into<Body<'a>>, text: Option<Text<'a>>, out: &mut Sink<'_>) {
        out.emit(self.at, self.event(body).text(text));
    }

    /// Accounts for a record that gives no event.
    #[inline]
    pub fn skip(self, reason: &'static str, out: &mut Sink<'_>) {
        out.skip(self.at, reason);
    }

    /// Emits an `unknown` event, and warns, for a type of record or block that is new.
    pub fn unknown(self, native_type: &str, out: &mut Sink<'_>) {
        out.unknown(self.at, self.key, self.time, native_type);
    }

    /// Reports what the model call with this key lacks, unless it is marked as a copy. `what` is as
    /// for [`Gap::new`].
    pub fn gap(self, lack: Lack, what: &'static str, out: &mut Sink<'_>) {
        if !self.replayed {
            out.gap(self.at, Gap::new(self.key, lack, what).time(self.time));
        }
    }

    /// Says that exports may hold a wrong row of this `kind` with this key.
    #[inline]
    pub fn retract(self, kind: Kind, out: &mut Sink<'_>) {
        out.retract(kind, self.key, self.time);
    }
}
