//! The details of a message that is one of a list, and so has no line of its own.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Emitter, Sink};

/// The message as written, if details are wanted and the sink cannot take them from the line.
pub fn details<'a>(at: At, message: Raw<'a>, out: &Sink<'_>) -> Option<&'a str> {
    if out.wants().details && at.line().is_none() { Some(message.as_str()) } else { None }
}

/// An emitter that owns its details, for events that are emitted after their line is gone.
pub struct HeldEmitter {
    emitter: Emitter<'static>,
    details: Option<String>,
}

impl HeldEmitter {
    pub fn new(emitter: Emitter<'_>, message: Raw<'_>, out: &Sink<'_>) -> Self {
        Self {
            emitter: Emitter::new(emitter.at, emitter.key, emitter.time),
            details: details(emitter.at, message, out).map(str::to_owned),
        }
    }

    pub fn get(&self) -> Emitter<'_> {
        self.emitter.details(self.details.as_deref())
    }
}
