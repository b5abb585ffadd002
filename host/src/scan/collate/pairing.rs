//! Delivers a tool result after its call, even if the harness wrote it first.

use harnesslens_adapter_api::event::{Body, Event, Origin};
use harnesslens_adapter_api::wire::{self, Message, Place};

use super::{Collator, Current};
use crate::exit::Failure;
use crate::scan::early::EarlyResult;
use crate::scan::ledger::Original;
use crate::scan::{AgentIndex, Observer};

impl<O: Observer> Collator<'_, O> {
    /// The agent and call id of `message`, if it is a result whose call may be still to come.
    pub(super) fn early_result<'m>(
        &self,
        current: &Current,
        message: &'m Message<'_>,
    ) -> Option<(AgentIndex, &'m str)> {
        let Message::Event((_, event)) = message else { return None };
        let Body::ToolResult(result) = &event.body else { return None };
        let agent = current.agent?;
        if event.replayed || self.open_calls.has(agent, &result.call_id) {
            return None;
        }
        let id = self.ledger.id(event.key, event.body.tag());
        (self.ledger.original(id) == Original::Unseen).then_some((agent, &result.call_id))
    }

    /// Delivers `event`, with the early results that belong before or after it.
    pub(super) fn event_in_turn(
        &mut self,
        current: &mut Current,
        place: &Place<'_>,
        event: &mut Event<'_>,
    ) -> Result<(), Failure> {
        let Some(agent) = current.agent.filter(|_| !current.early_results.is_empty()) else {
            return self.event(current, current.agent, place, event);
        };
        // A result that its turn has not claimed has no call, and stays in that turn.
        if matches!(&event.body, Body::UserMessage(message) if message.origin == Origin::Human) {
            let unclaimed = current.early_results.take_for_agent(agent);
            self.deliver_early(current, unclaimed)?;
        }
        self.event(current, Some(agent), place, event)?;
        if let Body::ToolCall(call) = &event.body {
            let results = current.early_results.take_for_call(agent, &call.call_id);
            self.deliver_early(current, results)?;
        }
        Ok(())
    }

    pub(super) fn deliver_early(
        &mut self,
        current: &mut Current,
        results: impl IntoIterator<Item = EarlyResult>,
    ) -> Result<(), Failure> {
        for result in results {
            let mut held = None;
            wire::messages(&result.batch, |message| held = Some(message))
                .expect("the batch was made from a message");
            if let Some(Message::Event((place, mut event))) = held {
                self.event(current, Some(result.agent), &place, &mut event)?;
            }
        }
        Ok(())
    }
}
