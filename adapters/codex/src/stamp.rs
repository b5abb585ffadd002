//! The place, time and history of a record, before the keys of its events are known.

use harnesslens_adapter_api::event::{Body, Kind};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Text, Timestamp};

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
    /// The emitter for the record's event with this `key`.
    #[inline]
    pub fn emitter(self, key: Key) -> Emitter<'static> {
        Emitter::new(self.at, key, self.time).replayed(self.history == History::Inherited)
    }

    /// Emits an event, unless the record is imported.
    #[inline]
    pub fn emit<'a>(
        self,
        key: Key,
        body: impl Into<Body<'a>>,
        text: Option<Text<'a>>,
        out: &mut Sink<'_>,
    ) {
        let emitter = self.emitter(key);
        // Even as a copy, an imported prompt would make a session of a thread that was never used.
        if self.history == History::Imported {
            mend::surplus(emitter, &body.into(), out);
            return emitter.skip("imported", out);
        }
        emitter.emit(body, text, out);
    }

    /// Makes the event with this kind and key replace the values that 0.1.0 exported for it.
    pub fn replace_exported(self, kind: Kind, key: Key, out: &mut Sink<'_>) {
        if self.is_own() {
            self.emitter(key).retract(kind, out);
        }
    }

    pub fn is_own(self) -> bool {
        self.history == History::Own
    }

    /// Reports a model call that is in no figure. A copied record reports nothing.
    pub fn uncounted_call(self, call: Key, what: &'static str, out: &mut Sink<'_>) {
        if self.is_own() {
            self.emitter(call.and("uncounted")).gap(Lack::Call, what, out);
        }
    }
}
