//! Reads a session with its subagents, and counts each model call once.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::{Kind, SessionMeta};
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink};

use crate::calls::{Call, Waiting};
use crate::clock::Clock;
use crate::folder::Folder;
use crate::read;
use crate::subagents::Identity;

pub fn read(state: &Path, out: &mut Sink<'_>) {
    let folder = Folder { state: state.to_owned() };
    let top = folder.session();
    let agent_id = (top.state != folder.state).then(|| folder.id());
    let mut session = Session {
        id: top.id(),
        family: top.family(),
        clock: Clock::default(),
        agents_read: HashSet::new(),
        calls_by_id: HashMap::new(),
        repeated: Vec::new(),
    };
    session.read_agent(Identity::new(folder, agent_id), out);
}

pub struct Session {
    pub id: String,
    pub family: Key,
    pub clock: Clock,
    /// A link can lead to a folder a second time.
    agents_read: HashSet<String>,
    /// How many calls have been counted under each id.
    calls_by_id: HashMap<Key, u64>,
    /// For each agent above the current one, the calls of subagents that its state repeats.
    repeated: Vec<Waiting>,
}

impl Session {
    fn read_agent(&mut self, identity: Identity, out: &mut Sink<'_>) {
        if !self.agents_read.insert(identity.folder.id()) || out.is_closed() {
            return;
        }
        out.enter(&self.id, identity.agent_id.as_deref());
        let (subagents, repeated) = read::read(self, &identity, out);

        self.repeated.push(repeated);
        for subagent in subagents {
            self.read_agent(subagent, out);
        }
        let mut lost_agents = HashSet::new();
        for call in self.repeated.pop().unwrap_or_default().rest() {
            out.enter(&self.id, Some(&call.used_for));
            if lost_agents.insert(call.used_for.clone()) {
                let meta = SessionMeta::new().parent_agent_id(identity.agent_id.as_deref());
                let key = Key::new(&self.id).and(&call.used_for);
                Emitter::new(call.at, key, call.time).emit(meta, None, out);
                out.not_recorded(call.at, "the messages and tool calls of a subagent");
            }
            self.take_repeated(&call.id);
            self.count(call, true, out);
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
