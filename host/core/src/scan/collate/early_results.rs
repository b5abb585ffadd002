//! Keeps the tool results that were written before their calls.

use std::collections::VecDeque;

use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::wire::Message;

use crate::index::AgentIndex;

/// Beyond this many, the oldest is taken to have no call.
const MOST_HELD: usize = 1024;

/// A result whose call has not been seen.
pub struct EarlyResult {
    pub agent: AgentIndex,
    call_id: Key,
    /// A batch that holds its message alone.
    pub batch: Vec<u8>,
}

/// The early results of one source, oldest first.
#[derive(Default)]
pub struct EarlyResults(VecDeque<EarlyResult>);

impl EarlyResults {
    /// Keeps `message`. Returns the result that had to make room for it, if any.
    pub fn hold(
        &mut self,
        agent: AgentIndex,
        call_id: &str,
        message: &Message<'_>,
    ) -> Option<EarlyResult> {
        let call_id = Key::new(call_id);
        self.0.push_back(EarlyResult { agent, call_id, batch: message.to_batch() });
        if self.0.len() > MOST_HELD { self.0.pop_front() } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take_for_call(&mut self, agent: AgentIndex, call_id: &str) -> Vec<EarlyResult> {
        let call_id = Key::new(call_id);
        self.take_if(|result| result.agent == agent && result.call_id == call_id)
    }

    pub fn take_for_agent(&mut self, agent: AgentIndex) -> Vec<EarlyResult> {
        self.take_if(|result| result.agent == agent)
    }

    pub fn take_all(&mut self) -> Vec<EarlyResult> {
        self.0.drain(..).collect()
    }

    fn take_if(&mut self, is_wanted: impl Fn(&EarlyResult) -> bool) -> Vec<EarlyResult> {
        let mut taken = Vec::new();
        while let Some(at) = self.0.iter().position(&is_wanted) {
            taken.extend(self.0.remove(at));
        }
        taken
    }
}
