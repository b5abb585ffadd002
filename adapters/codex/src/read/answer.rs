//! Tells an answer from a compaction's summary, which is recorded in the same way.
//!
//! Only the `compacted` record after the call's usage shows which it was.

use harnesslens_adapter_api::event::{AssistantMessage, Purpose};
use harnesslens_adapter_api::{Key, Sink, Text};

use crate::stamp::Stamp;

/// The model's last message, if it is held back.
#[derive(Default)]
pub(super) struct Answer(Option<(Stamp, Key, Text<'static>)>);

impl Answer {
    pub fn add(&mut self, stamp: Stamp, key: Key, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        match text {
            Some(text) if out.wants().messages => self.0 = Some((stamp, key, out.keep(&text))),
            text => stamp.emit(key, AssistantMessage::new(), text, out),
        }
    }

    /// Emits the message. `summary` is that of the compaction which follows it, if one does.
    pub fn release(&mut self, summary: Option<&Text<'_>>, out: &mut Sink<'_>) {
        let Some((stamp, key, text)) = self.0.take() else { return };
        let is_summary = summary.is_some_and(|summary| summary.decode().contains(&*text.decode()));
        let purpose = if is_summary { Some(Purpose::Compaction) } else { None };
        stamp.emit(key, AssistantMessage::new().purpose(purpose), Some(text), out);
    }
}
