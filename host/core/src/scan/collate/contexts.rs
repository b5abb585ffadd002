//! Follows the size of each agent's context from call to call.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Body, ModelResponse};

use crate::index::AgentIndex;
use crate::scan::row::Context;

#[derive(Default)]
pub(super) struct Contexts(HashMap<AgentIndex, History>);

#[derive(Default)]
struct History {
    /// The prompt lanes that any call has recorded.
    lanes: [bool; 3],
    /// The context of the last call.
    last: Option<u64>,
}

impl Contexts {
    pub(super) fn measure(&mut self, agent: AgentIndex, body: &Body<'_>) -> Context {
        match body {
            Body::ModelResponse(call) if call.purpose.is_none() => {
                self.0.entry(agent).or_default().add(call)
            }
            Body::ModelResponse(call) => Context { tokens: prompt(call), delta: None },
            _ => Context::default(),
        }
    }
}

impl History {
    fn add(&mut self, call: &ModelResponse<'_>) -> Context {
        let usage = call.usage;
        let mut tokens = prompt(call);
        let mut previous = self.last;
        for (known, lane) in
            self.lanes.iter_mut().zip([usage.input, usage.cache_read, usage.cache_creation])
        {
            match (*known, lane) {
                (true, None) => tokens = None,
                // The call before lacked this lane, so the two cannot be compared.
                (false, Some(_)) => previous = None,
                _ => {}
            }
            *known |= lane.is_some();
        }
        self.last = tokens;
        let delta = tokens.zip(previous).and_then(|(now, then)| now.checked_signed_diff(then));
        Context { tokens, delta }
    }
}

/// No call has an empty prompt, so zeros stand for counts that never came.
fn prompt(call: &ModelResponse<'_>) -> Option<u64> {
    call.usage.prompt().filter(|&tokens| tokens > 0)
}
