//! Delivers a tool result after its call, even if the harness wrote it first.

use harnesslens_adapter_api::event::{Body, Event, Origin};
use harnesslens_adapter_api::wire::{self, Message, Place};

use super::early_results::EarlyResult;
use super::{Collator, CurrentSource};
use crate::index::AgentIndex;
use crate::scan::ledger::Original;
use crate::scan::observer::Observer;

impl<O: Observer> Collator<'_, O> {
    /// The agent and call id of `message`, if it is a result whose call may be still to come.
    pub(super) fn early_result<'m>(
        &self,
        current: &CurrentSource,
        message: &'m Message<'_>,
    ) -> Option<(AgentIndex, &'m str)> {
        let Message::Event((_, event)) = message else { return None };
        let Body::ToolResult(result) = &event.body else { return None };
        let agent = current.agent?;
        if event.replayed || self.open_calls.has(agent, &result.call_id) {
            return None;
        }
        let id = self.ledger.id(event.key, event.body.tag());
        match self.ledger.original(id) {
            Original::Unseen => Some((agent, &result.call_id)),
            Original::InThisSource | Original::InAnotherSource => None,
        }
    }

    /// Delivers `event`, with the early results that belong before or after it.
    pub(super) fn event_in_turn(
        &mut self,
        current: &mut CurrentSource,
        place: &Place<'_>,
        event: &mut Event<'_>,
    ) -> Result<(), O::Error> {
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

    /// Delivers the results that never got a call, and the calls that never got a result.
    pub(super) fn end_pairing(&mut self, current: &mut CurrentSource) -> Result<(), O::Error> {
        let unclaimed = current.early_results.take_all();
        self.deliver_early(current, unclaimed)?;
        for call in self.open_calls.close().filter(|call| call.counted) {
            self.leave_unanswered(call);
        }
        Ok(())
    }

    pub(super) fn deliver_early(
        &mut self,
        current: &mut CurrentSource,
        results: impl IntoIterator<Item = EarlyResult>,
    ) -> Result<(), O::Error> {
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
