//! The agents of a session, and what is settled for all of them when a run ends.

use std::collections::BTreeMap;

use harnesslens_adapter_api::{Emitter, Lack, Sink};

use crate::call::UsageTracker;
use crate::compaction::Compactions;
use crate::reply::Replies;
use crate::skill::Activations;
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
    subagents: BTreeMap<String, Agent>,
}

impl Agents {
    /// Adds the subagent `id`, and says whether it is new.
    pub(crate) fn add(&mut self, id: &str) -> bool {
        if self.subagents.contains_key(id) {
            return false;
        }
        let agent = self.subagents.entry(id.to_owned()).or_default();
        agent.replies.unmetered.caller.agent_id = Some(id.to_owned());
        true
    }

    pub(crate) fn get(&mut self, id: Option<&str>) -> &mut Agent {
        id.and_then(|id| self.subagents.get_mut(id)).unwrap_or(&mut self.main)
    }

    pub(crate) fn all(&mut self) -> impl Iterator<Item = (Option<&str>, &mut Agent)> {
        let subagents = self.subagents.iter_mut().map(|(id, agent)| (Some(id.as_str()), agent));
        [(None, &mut self.main)].into_iter().chain(subagents)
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
            let caller = self.all().find(|(_, agent)| row.is_of(&agent.replies.unmetered.caller));
            out.enter(session_id, caller.as_ref().and_then(|(id, _)| *id));
            tracker.stored_call(end.at, &row, caller.is_some(), out);
            if let Some((_, agent)) = caller {
                agent.replies.awaited.take_if(|turn| turn.time <= row.time());
            }
        }
    }

    /// Reports each turn whose request was sent, and whose answer is recorded nowhere.
    pub(crate) fn unanswered_turns(&mut self, session_id: &str, out: &mut Sink<'_>) {
        const WHAT: &str = "the reply in a turn whose run was killed or is still going";
        for (id, agent) in self.all() {
            if let Some(turn) = agent.replies.awaited.take() {
                out.enter(session_id, id);
                turn.gap(Lack::Call, WHAT, out);
            }
        }
    }
}
