//! What a session's agents share, so that each model call is counted once.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink};

use crate::calls::{Call, Waiting};
use crate::clock::Clock;

pub struct Session {
    pub id: String,
    pub family: Key,
    pub clock: Clock,
    /// A link can lead to a folder a second time.
    pub agents_read: HashSet<String>,
    /// How many calls have been counted under each id.
    calls_by_id: HashMap<Key, u64>,
    /// For each agent above the current one, the calls of subagents that its state repeats.
    pub repeated: Vec<Waiting>,
}

impl Session {
    pub fn new(id: String, family: Key) -> Self {
        Self {
            id,
            family,
            clock: Clock::default(),
            agents_read: HashSet::new(),
            calls_by_id: HashMap::new(),
            repeated: Vec::new(),
        }
    }

    /// Takes a call out of every state that repeats it.
    pub fn take_repeated(&mut self, id: &str) -> Option<Call> {
        let mut nearest = None;
        for repeated in &mut self.repeated {
            nearest = repeated.take(id).or(nearest);
        }
        nearest
    }

    /// A call's key must be the same with only its reply at hand, as in a fork, and with only its
    /// counts, as in a parent. A local server's ids repeat, so the id alone will not do.
    pub fn count(&mut self, call: Call, is_subagent: bool, out: &mut Sink<'_>) {
        let key = self.family.and(if is_subagent { "subagent" } else { "main" }).and(&call.id);
        let earlier = self.calls_by_id.entry(key).or_default();
        let emitter = Emitter::new(call.at, key.nth(*earlier), call.time);
        *earlier += 1;
        // It may have been exported with its cost, while every call still had one.
        if call.has_loose_cost {
            emitter.retract(Kind::ModelResponse, out);
        }
        let lacks_usage = call.response.usage.total().is_none();
        emitter.emit(call.response, None, out);
        if lacks_usage {
            emitter.gap(Lack::Usage, "the usage of a model call", out);
        }
    }
}
