//! The name that a harness or its user has given to a session.

use crate::wire::Message;
use crate::{Sink, Text};

impl Sink<'_> {
    /// Reports the title of the current session, in place of any earlier one. It is content, so it
    /// is sent only if [`Wants::titles`](crate::Wants::titles) is set. A subagent's is ignored.
    pub fn title<'t>(&mut self, title: Option<impl Into<Text<'t>>>) {
        let is_main = self.scope.as_ref().is_some_and(|scope| scope.agent_id.is_none());
        if self.wants().titles
            && is_main
            && let Some(title) = title
        {
            let limit = self.wants().text_limit.unwrap_or(usize::MAX);
            self.outbox.send(&Message::Title(title.into().cut(limit)));
        }
    }
}
