//! Joins subagents to the calls that started them.
//!
//! Neither names the other. But a subagent's first message is the `task` of its call.

use std::collections::{BTreeMap, HashSet};

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink};

/// A call of `spawn_agent`.
pub struct Spawn {
    /// Of the reply that holds the call.
    pub reply: Emitter<'static>,
    pub call_id: String,
    pub caller: Option<String>,
}

#[derive(Default)]
struct Task {
    spawns: Vec<Spawn>,
    /// Each subagent, with the emitter of its first message.
    agents: Vec<(String, Emitter<'static>)>,
}

#[derive(Default)]
pub struct Spawns {
    tasks: BTreeMap<Key, Task>,
    succeeded: HashSet<String>,
}

impl Spawns {
    pub fn add_call(&mut self, task: &str, spawn: Spawn) {
        self.task(task).spawns.push(spawn);
    }

    pub fn add_success(&mut self, call_id: &str) {
        self.succeeded.insert(call_id.to_owned());
    }

    pub fn add_agent(&mut self, task: &str, agent: &str, first_message: Emitter<'static>) {
        self.task(task).agents.push((agent.to_owned(), first_message));
    }

    fn task(&mut self, text: &str) -> &mut Task {
        self.tasks.entry(Key::new(text.trim())).or_default()
    }

    /// Emits each subagent's parent, and a gap for a call that succeeded and has no subagent.
    pub fn join(self, session: &str, out: &mut Sink<'_>) {
        for Task { mut spawns, mut agents } in self.tasks.into_values() {
            spawns.sort_by_key(|spawn| spawn.reply.time);
            agents.sort_by_key(|(_, first_message)| first_message.time);
            let mut unjoined = Vec::new();
            let mut spawns = spawns.into_iter().peekable();
            for (agent, first_message) in agents {
                while let Some(spawn) = spawns.next_if(|it| it.reply.time <= first_message.time) {
                    unjoined.push(spawn);
                }
                let Some(spawn) = unjoined.pop() else { continue };
                let meta = SessionMeta::new()
                    .parent_call_id(Some(spawn.call_id))
                    .parent_agent_id(spawn.caller);
                out.enter(session, Some(&agent));
                first_message.emit(meta, None, out);
            }
            for spawn in unjoined.into_iter().chain(spawns) {
                // With the reply's key, the host drops the gap of a call that a fork has copied.
                if self.succeeded.contains(&spawn.call_id) {
                    out.enter(session, spawn.caller.as_deref());
                    spawn.reply.gap(Lack::Call, "the calls of a subagent whose file is gone", out);
                }
            }
        }
    }
}
