//! Takes a stored event, with the facts that its row holds beside it.

use foldhash::HashSet;
use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::wire::{Message, Scope};
use harnesslens_adapter_api::{Amount, Key, Lack};

use super::coverage::Coverage;
use super::{Collator, CurrentSource};
use crate::index::{AgentIndex, SessionIndex};
use crate::privacy::Cuts;
use crate::scan::ledger::Original;
use crate::scan::observer::Observer;
use crate::scan::stored::StoredEvent;
use crate::select::Span;
use crate::store::StoredRow;

/// The state of a source of stored events.
#[derive(Default)]
pub(super) struct StoredSource {
    // These four are of the row in hand.
    pub cuts: Cuts,
    pub cost_usd: Option<Amount>,
    pub is_secondary: bool,
    pub is_partial: bool,
    /// The session and agent of the last row.
    scope: Option<(String, Option<String>)>,
    /// The workspace and branch of the last row of that agent.
    surroundings: Option<Key>,
    /// The session of each counted call that has no tokens, where its row does not say whether
    /// that is a loss.
    calls_without_tokens: Vec<SessionIndex>,
    sessions_with_totals: HashSet<SessionIndex>,
    /// Filled only if some months are not opened.
    coverage: Coverage,
}

impl<O: Observer> Collator<'_, O> {
    pub(super) fn stored(
        &mut self,
        current: &mut CurrentSource,
        StoredEvent { place, row, replayed }: &StoredEvent,
    ) -> Result<(), O::Error> {
        let Ok(event) = row.event() else { return Ok(()) };
        let is_export = self.setting.plan.sources[current.account.source].is_export();
        if is_export && self.overlap.as_ref().is_some_and(|it| it.is_retracted(event.key)) {
            return Ok(());
        }
        let event = event.replayed(*replayed);
        let is_copy = *replayed
            || self.ledger.original(event.key) != Original::Unseen
            || self.leaves_to_export(current, &event);
        if !current.dedup_only {
            let agent = self.enter_stored(current, row);
            let session = self.table[agent].session;
            current.account.session_files.insert((session, place.file));
            self.note_coverage(current, session, row, &event, is_copy);
            if !is_copy {
                self.surround(current, agent, row);
                self.open_answered_call(current, agent, row);
                self.note_completeness(current, session, row, &event);
            } else if matches!(event.body, Body::SessionMeta(_)) {
                // Its facts may be older than the original's source has made them.
                return Ok(());
            }
        }
        if let Some(stored) = &mut current.stored {
            stored.cuts = row.cuts();
            stored.is_partial = row.partial() == Some(true);
            stored.is_secondary = row.is_secondary();
            stored.cost_usd = row.cost_usd().filter(|_| is_export);
        }
        self.message(current, &mut Message::Event((place.clone(), event)))
    }

    fn enter_stored(&mut self, current: &mut CurrentSource, row: &StoredRow) -> AgentIndex {
        let (session_id, agent_id) = (row.session_id(), row.agent_id());
        let stored = current.stored.get_or_insert_default();
        if let (Some(agent), Some((last_session, last_agent))) = (current.agent, &stored.scope)
            && last_session == session_id
            && last_agent.as_deref() == agent_id
        {
            return agent;
        }
        stored.scope = Some((session_id.to_owned(), agent_id.map(str::to_owned)));
        stored.surroundings = None;
        let mut scope = Scope::new(session_id).agent_id(agent_id);
        if let Some(agent) = self.overlap.as_ref().and_then(|it| it.renamed(session_id, agent_id)) {
            scope = Scope::new(self.table.session_of(agent).id.to_string())
                .agent_id(self.table[agent].id.as_deref().map(str::to_owned));
        }
        self.metadata.scope(&mut scope);
        let sessions_before = self.table.session_count();
        let agent = self.enter(current, &scope);
        if self.table.session_count() > sessions_before {
            // Whether its transcript was gone is among the things that `partial` tells.
            let session = self.table[agent].session;
            self.table[session].has_main_agent = true;
        }
        agent
    }

    /// Notes the row's workspace and branch. The `session_meta` that gave them may be in a month
    /// that is not opened, and a script need write none.
    fn surround(&mut self, current: &mut CurrentSource, agent: AgentIndex, row: &StoredRow) {
        let meta = row.surroundings();
        let workspace = meta.workspaces.first().map_or("", |workspace| workspace);
        let key = Some(Key::new(workspace).and(meta.branch.as_deref().unwrap_or_default()));
        let stored = current.stored.get_or_insert_default();
        if std::mem::replace(&mut stored.surroundings, key) != key {
            let mut body = Body::from(meta);
            self.match_workspace(current, &body);
            self.metadata.body(&mut body);
            self.table.note(agent, &body, false);
        }
    }

    /// A result names its tool, so it is no orphan even if its call is in a month that is not opened.
    fn open_answered_call(&mut self, current: &CurrentSource, agent: AgentIndex, row: &StoredRow) {
        let (Some(call), Some(id)) = (row.answered_call(), row.id()) else { return };
        let mut body = Body::from(call);
        self.metadata.body(&mut body);
        if let Body::ToolCall(tool) = &body
            && !self.open_calls.has(agent, &tool.call_id)
            && self.setting.plan.months_outside_window > 0
        {
            let call = self.new_call(current, id, agent, None, tool, false);
            self.open_calls.open(&tool.call_id, call);
        }
    }

    fn note_completeness(
        &mut self,
        current: &mut CurrentSource,
        session: SessionIndex,
        row: &StoredRow,
        event: &Event<'_>,
    ) {
        let in_window = self.setting.selection.window.holds(event.time);
        self.table[session].stored_as_partial |= in_window && row.partial() == Some(true);
        let stored = current.stored.get_or_insert_default();
        let is_in_doubt = in_window && row.partial().is_none();
        match &event.body {
            Body::ModelResponse(call) if is_in_doubt && call.usage.total().is_none() => {
                stored.calls_without_tokens.push(session);
            }
            Body::UsageReport(_) => {
                stored.sessions_with_totals.insert(session);
            }
            _ => {}
        }
    }

    fn note_coverage(
        &self,
        current: &mut CurrentSource,
        session: SessionIndex,
        row: &StoredRow,
        event: &Event<'_>,
        is_copy: bool,
    ) {
        if self.setting.plan.months_outside_window == 0 || !self.table[session].selected {
            return;
        }
        let coverage = &mut current.stored.get_or_insert_default().coverage;
        match &event.body {
            // Its session was whole when it was stored, so some total has the rest of its tokens.
            Body::ModelResponse(call) if !is_copy && row.partial() == Some(false) => {
                let window = self.setting.selection.window;
                // What calls have beyond their own counts is reported after them, never before.
                let may_have_later_rest = call.usage.prompt().is_none() && window.until().is_some();
                if window.holds(event.time) && (call.usage.total().is_none() || may_have_later_rest)
                {
                    coverage.add_call(session, event.time);
                }
            }
            Body::UsageReport(_) => coverage.add_total(session, Span::of_total(event)),
            _ => {}
        }
    }

    /// Reports the calls without tokens, unless a total of their session may hold those.
    pub(super) fn end_stored(&mut self, current: &mut CurrentSource) {
        let Some(stored) = &mut current.stored else { return };
        for session in std::mem::take(&mut stored.coverage).sessions_with_unread_total() {
            let totals = &mut self.table[session].totals_across_window;
            *totals = (*totals).max(1);
        }
        for &session in &stored.calls_without_tokens {
            if !stored.sessions_with_totals.contains(&session) {
                let what = self.table.names.get("the usage of a model call");
                current.account.gaps.add(session, Lack::Usage, what);
            }
        }
    }
}
