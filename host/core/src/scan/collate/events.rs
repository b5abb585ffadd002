//! Turns an event into a row: counted once, in its session, joined to its call, and without content.

use harnesslens_adapter_api::event::{Body, Event, ToolCall};
use harnesslens_adapter_api::wire::{Place, Scope};
use harnesslens_adapter_api::{Key, Timestamp};

use super::{Collator, CurrentSource};
use crate::index::AgentIndex;
use crate::price::Price;
use crate::report::{PendingDiagnostic, release};
use crate::scan::observer::Observer;
use crate::scan::row::{Call, Row};
use crate::select::Span;

impl<O: Observer> Collator<'_, O> {
    /// Takes word of whose events follow.
    pub(super) fn enter(&mut self, current: &mut CurrentSource, scope: &Scope<'_>) -> AgentIndex {
        let agent = self.table.enter(current.harness, scope, || {
            self.scope.has_session(current.harness, &scope.session_id)
        });
        current.agent = Some(agent);

        let index = self.table[agent].session;
        if current.account.sessions.last() != Some(&index) {
            current.account.sessions.push(index);
            // A source's start is its session's only if it holds no other session.
            let source = &self.setting.plan.sources[current.account.source].source;
            let session = &mut self.table[index];
            if session.started.is_none() && source.session_id.is_some() {
                session.started = source.started;
            }
        }
        agent
    }

    /// Compares folders with the selected one as they are recorded, before a marker replaces any.
    pub(super) fn match_workspace(&mut self, current: &CurrentSource, body: &Body<'_>) {
        if let Some(selected) = &self.setting.selection.workspace
            && let Body::SessionMeta(meta) = body
            && let Some(agent) = current.agent
        {
            let index = self.table[agent].session;
            let session = &mut self.table[index];
            session.in_workspace = session.in_workspace
                || meta.workspaces.iter().any(|path| !path.is_empty() && selected.holds(path));
        }
    }

    pub(super) fn event(
        &mut self,
        current: &mut CurrentSource,
        agent: Option<AgentIndex>,
        place: &Place<'_>,
        event: &mut Event<'_>,
    ) -> Result<(), O::Error> {
        let is_left_to_export = self.leaves_to_export(current, event);
        event.replayed |= is_left_to_export;
        let (id, replayed) = self.ledger.enter(event);
        current.has_copies |= replayed;
        current.has_originals |= !replayed;
        if !replayed && !self.unclaimed.is_empty() {
            self.unclaimed.remove(&id);
        }
        if current.dedup_only {
            return Ok(());
        }
        let Some(agent) = agent.filter(|_| (place.file as usize) < current.files.len()) else {
            current.broken = Some("it sent an event that belongs to no session or file".into());
            return Ok(());
        };
        let is_selected = self.select(current, agent, event, replayed);
        if self.privacy.wants().titles {
            self.title_by_prompt(agent, event, replayed);
        }
        let is_counted = is_selected && !replayed;
        if is_counted {
            current.has_counted = true;
            self.bound_usage(current, id, place, event);
        }
        // Stored events were audited before they were stored.
        if current.stored.is_none() && !is_left_to_export {
            self.audit(current, agent, id, replayed, place, event);
        }
        current.note(&event.body);
        let context = current.contexts.measure(agent, &event.body);

        let answered;
        let call = match &event.body {
            Body::ToolCall(tool) => {
                let call = self.new_call(current, id, agent, event.time, tool, is_counted);
                let (call, displaced) = self.open_calls.open(&tool.call_id, call);
                if let Some(displaced) = displaced.filter(|call| call.counted) {
                    self.observer.unanswered(&displaced);
                }
                Some(call)
            }
            Body::ToolResult(result) => {
                answered = self.open_calls.answer(agent, &result.call_id);
                if let (Some(overlap), Some(call)) = (&mut self.overlap, &answered) {
                    overlap.answer(call);
                }
                answered.as_ref()
            }
            _ => None,
        };
        if !is_selected {
            return Ok(());
        }
        let content = match (self.observer.needle(), &current.stored) {
            (Some(needle), _) => self.privacy.take_matches(needle, event),
            (None, Some(stored)) => self.privacy.take_stored_content(event, stored.cuts),
            (None, None) => self.privacy.take_content(event),
        };
        let price = self.pricer.as_mut().and_then(|pricer| pricer.price(&event.body, event.time));
        let price = match (price, current.stored.as_ref().and_then(|stored| stored.cost_usd)) {
            (Some(Price::NoRates(_)), Some(usd)) => Some(Price::Stored(usd.into())),
            (price, _) => price,
        };
        let planned = &self.setting.plan.sources[current.account.source];
        self.observer.row(&Row {
            id,
            replayed,
            secondary: planned.source.secondary == Some(true)
                || current.stored.as_ref().is_some_and(|stored| stored.is_secondary),
            partial: current.stored.as_ref().is_some_and(|stored| stored.is_partial),
            home: planned.home.as_ref(),
            harness: self.setting.harnesses[current.harness].id(),
            session: self.table.session_of(agent),
            agent: &self.table[agent],
            agent_index: agent,
            event,
            content,
            path: &current.shown_files[place.file as usize],
            place,
            call,
            context,
            price,
        })
    }

    pub(super) fn new_call(
        &mut self,
        current: &CurrentSource,
        id: Key,
        agent: AgentIndex,
        time: Option<Timestamp>,
        tool: &ToolCall<'_>,
        counted: bool,
    ) -> Call {
        Call {
            id,
            agent,
            name: self.table.names.get(&tool.name),
            kind: tool.kind,
            file_path: tool.file_path.as_deref().map(Into::into),
            branch: self.table[agent].branch.clone(),
            home: self.setting.plan.sources[current.account.source].home.clone(),
            time,
            counted,
        }
    }

    /// Tells its session of an event, and says whether it is in the selection as known so far.
    fn select(
        &mut self,
        current: &mut CurrentSource,
        agent: AgentIndex,
        event: &Event<'_>,
        replayed: bool,
    ) -> bool {
        self.table.note(agent, &event.body, replayed);
        let index = self.table[agent].session;
        let session = &mut self.table[index];
        session.started = session.started.or(event.time);

        let is_figure = is_in_figures(&event.body);
        let is_activity = !replayed && (is_figure || matches!(event.body, Body::UserMessage(_)));
        if is_activity {
            session.last_active = session.last_active.max(event.time);
        }
        let window = self.setting.selection.window;
        if let Some(span) = Span::of_total(event).filter(|_| !replayed && session.selected) {
            if window.divides(span) {
                session.totals_across_window += 1;
            } else if window.holds(event.time) && self.observer.divides(span) {
                session.totals_across_periods += 1;
            }
        }
        if !window.holds(event.time) {
            if is_activity && event.time.is_none() {
                current.account.undated_events += 1;
            }
            session.cut_by_window |= is_activity;
            return false;
        }
        session.in_window |= is_activity;
        if !replayed && matches!(event.body, Body::ModelResponse(_)) {
            session.model_calls += 1;
        }
        if replayed && is_figure && session.selected {
            current.account.replayed_events += 1;
        }
        session.selected
    }
}

impl CurrentSource {
    /// Takes note of what an event says about its source.
    fn note(&mut self, body: &Body<'_>) {
        match body {
            // The release that wrote a stored event has no bearing on how that is read.
            Body::SessionMeta(meta) if self.stored.is_none() => {
                self.account.records_release |= meta.harness_version.is_some();
                let release = meta.harness_version.as_deref().and_then(release::parse);
                self.account.release = release.max(self.account.release.take());
            }
            Body::Unknown(_) => self.account.unknown_events += 1,
            Body::Unrecognised(kind) => {
                self.account.unknown_events += 1;
                let unknown = PendingDiagnostic::unrecognised(self.harness, "kind of event", kind);
                self.account.diagnostics.add(unknown);
            }
            _ => {}
        }
    }
}

/// Whether a figure is made from the event. Every pass has these, whatever else it leaves out.
fn is_in_figures(body: &Body<'_>) -> bool {
    use Body::{Compaction, ModelResponse, ToolCall, ToolResult, UsageReport};
    matches!(body, ModelResponse(_) | UsageReport(_) | ToolCall(_) | ToolResult(_) | Compaction(_))
        || body.is_human_prompt()
}
