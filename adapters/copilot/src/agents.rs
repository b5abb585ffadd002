//! The agents of a session, and what is settled for all of them when a run ends.

use std::collections::BTreeMap;

use harnesslens_adapter_api::{Emitter, Lack, Sink};

use crate::call::UsageTracker;
use crate::compaction::Compactions;
use crate::reply::Replies;
use crate::skill::Activations;
use crate::store::Row;
use crate::tool::Calls;

#[derive(Default)]
pub(crate) struct Agent {
    pub replies: Replies,
    pub compactions: Compactions,
    pub calls: Calls,
    pub skills: Activations,
}

#[derive(Default)]
pub(crate) struct Agents {
    pub main: Agent,
    /// The subagents that have records in the present run.
    active: BTreeMap<String, Agent>,
    /// Those of earlier runs, for which nothing is left to settle.
    idle: BTreeMap<String, Agent>,
}

impl Agents {
    /// Adds the subagent `id`, and says whether it is new.
    pub(crate) fn add(&mut self, id: &str) -> bool {
        if self.active.contains_key(id) || self.idle.contains_key(id) {
            return false;
        }
        let agent = self.active.entry(id.to_owned()).or_default();
        agent.replies.unmetered.caller.agent_id = Some(id.to_owned());
        true
    }

    pub(crate) fn get(&mut self, id: Option<&str>) -> &mut Agent {
        if let Some((id, agent)) = id.and_then(|id| self.idle.remove_entry(id)) {
            self.active.insert(id, agent);
        }
        id.and_then(|id| self.active.get_mut(id)).unwrap_or(&mut self.main)
    }

    /// The main agent, and the subagents of the present run.
    pub(crate) fn in_run(&mut self) -> impl Iterator<Item = (Option<&str>, &mut Agent)> {
        let subagents = self.active.iter_mut().map(|(id, agent)| (Some(id.as_str()), agent));
        [(None, &mut self.main)].into_iter().chain(subagents)
    }

    /// Sets the subagents aside, once all is settled for them.
    pub(crate) fn end_run(&mut self) {
        self.idle.extend(std::mem::take(&mut self.active));
    }

    /// The subagent that made the call in `row`.
    fn subagent_of(&self, row: &Row) -> Option<String> {
        let subagents = self.active.iter().chain(&self.idle);
        let callers = subagents.filter(|(_, agent)| row.is_of(&agent.replies.unmetered.caller));
        callers.map(|(id, _)| id).min().cloned()
    }

    /// Emits the calls that only the store has, at the record that shows their run to be over.
    pub(crate) fn stored_calls(
        &mut self,
        session_id: &str,
        end: Emitter<'_>,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) {
        for row in tracker.store.take_before(end.time, out) {
            let is_of_main = row.is_of(&self.main.replies.unmetered.caller);
            let id = if is_of_main { None } else { self.subagent_of(&row) };
            let is_known = is_of_main || id.is_some();
            out.enter(session_id, id.as_deref());
            tracker.stored_call(end.at, &row, is_known, out);
            if is_known {
                self.get(id.as_deref()).replies.awaited.take_if(|turn| turn.time <= row.time());
            }
        }
    }

    /// Reports each turn whose request was sent, and whose answer is recorded nowhere.
    pub(crate) fn unanswered_turns(&mut self, session_id: &str, out: &mut Sink<'_>) {
        const WHAT: &str = "the reply in a turn whose run was killed or is still going";
        for (id, agent) in self.in_run() {
            if let Some(turn) = agent.replies.awaited.take() {
                out.enter(session_id, id);
                turn.gap(Lack::Call, WHAT, out);
            }
        }
    }
}
