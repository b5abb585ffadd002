//! The emitter for a message, which may be nested in a tool's result.

use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Emitter, Lack, Sink, Text};

use crate::mend;

/// An [`Emitter`] that can retract a message's events instead of sending them.
#[derive(Clone, Copy)]
pub struct MessageEmitter<'a> {
    pub base: Emitter<'a>,
    /// Set for a nested message that a subagent's own file has too. It gives no event.
    pub superseded: bool,
}

impl<'a> From<Emitter<'a>> for MessageEmitter<'a> {
    fn from(base: Emitter<'a>) -> Self {
        Self { base, superseded: false }
    }
}

impl<'a> MessageEmitter<'a> {
    /// The emitter for the `index`th thing inside this message.
    pub fn nth(self, index: usize) -> Self {
        Self { base: self.base.nth(index as u64), ..self }
    }

    pub fn emit(self, body: impl Into<Body<'a>>, text: Option<Text<'a>>, out: &mut Sink<'_>) {
        if self.superseded {
            mend::superseded(self.base, &body.into(), out);
        } else {
            self.base.emit(body, text, out);
        }
    }

    pub fn gap(self, lack: Lack, what: &'static str, out: &mut Sink<'_>) {
        if !self.superseded {
            self.base.gap(lack, what, out);
        }
    }

    pub fn not_recorded(self, what: &'static str, out: &mut Sink<'_>) {
        if !self.base.replayed && !self.superseded {
            out.not_recorded(self.base.at, what);
        }
    }
}
