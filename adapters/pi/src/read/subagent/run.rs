//! One subagent in a tool's result, from its task to its end.

use harnesslens_adapter_api::event::{SessionMeta, UsageReport};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Sink, Usage};

use super::details::Outcome;
use super::{CALLS, Delegation, Summary};
use crate::family::{Child, Family};
use crate::read::emitter::MessageEmitter;
use crate::read::message::Agent;
use crate::record::Message;
use crate::{mend, usage};

pub struct Run<'a> {
    pub delegation: &'a Delegation<'a, 'a>,
    pub emitter: MessageEmitter<'a>,
    pub outcome: &'a Outcome<'a>,
}

impl Run<'_> {
    /// An id that a fork's copy shares. Nothing in the result names a subagent.
    fn agent_id(&self) -> String {
        self.emitter.base.key.to_string().chars().take(16).collect()
    }

    fn agent(&self, id: String) -> Agent<'_> {
        let parent = self.delegation.parent;
        Agent::subagent(parent.session_id, parent.file_id, id, parent.depth + 1)
    }

    fn origin(&self) -> SessionMeta<'_> {
        self.delegation.origin().agent_type(self.outcome.agent.as_ref())
    }

    /// Where its `session_meta` stands: at the time of its first message.
    fn start(&self) -> MessageEmitter<'_> {
        let first = self.outcome.messages().first();
        let started = first.and_then(|first| first.get(&["timestamp"]));
        let time = started.and_then(|time| time.parse().ok());
        MessageEmitter { base: self.emitter.base.own_time(time), ..self.emitter }
    }

    fn note_former_owner(&self, family: &Family<'_>, out: &mut Sink<'_>) {
        let Agent { session_id, file_id, .. } = self.delegation.parent;
        // A fork reads the files of its original's subagents, and must not claim their rows.
        let is_own = file_id == session_id || !family.is_copied(self.emitter.base.time);
        if is_own && !self.emitter.superseded {
            mend::former_agent(file_id, &self.agent_id(), out);
        }
    }

    /// Reads a subagent that has no file.
    pub fn read_result(&self, summary: &mut Summary, family: &mut Family<'_>, out: &mut Sink<'_>) {
        let total = self.outcome.total();
        let has_messages = !self.outcome.messages().is_empty();
        // It never ran, as when its type is unknown or an earlier step of its chain failed.
        if !has_messages && total.total() == Some(0) {
            return;
        }
        let mut agent = self.agent(self.agent_id());
        agent.enter(out);
        self.note_former_owner(family, out);
        self.start().emit(self.origin(), None, out);
        let counted = self.messages(&mut agent, self.emitter, family, out);
        if let Some(rest) = usage::remainder(total, counted) {
            self.report_remainder(rest, counted, out);
            if !has_messages {
                self.emitter.not_recorded(CALLS, out);
            }
        }
        summary.counted = summary.counted.plus(counted.max(total));
        summary.lacks_usage |= !has_messages && total.total().is_none();
        summary.first_agent_id.get_or_insert_with(|| self.agent_id());
    }

    pub fn read_file(
        &self,
        child: Child,
        summary: &mut Summary,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) {
        // A later call can resume a subagent, and is not the one that started it.
        let is_resumed = !family.is_unread(child);
        let in_file = self.delegation.read_child(child, self.origin(), family, out);
        let mut agent = self.agent(family.agent_id(child).to_owned());
        agent.enter(out);
        self.note_former_owner(family, out);
        mend::changed_meta(self.start().base, out);
        let facts = if is_resumed { SessionMeta::new() } else { self.origin() };
        self.start().emit(facts.agent_type(self.outcome.agent.as_ref()), None, out);

        let total = self.outcome.total();
        let superseded = MessageEmitter { superseded: true, ..self.emitter };
        let in_messages = self.messages(&mut agent, superseded, family, out);
        // Even an empty report is emitted: a backup has the sum and not the file, and its report
        // must be recognised as a copy of this one.
        if usage::remainder(total, in_messages).is_some() {
            mend::lowered_report(self.emitter.base, out);
            let rest = total.minus(in_file);
            self.report_remainder(rest, in_file, out);
            if rest.total() > Some(0) {
                self.emitter.not_recorded(CALLS, out);
            }
        }
        summary.counted = summary.counted.plus(in_file.max(total));
        summary.first_agent_id.get_or_insert_with(|| family.agent_id(child).to_owned());
    }

    fn report_remainder(&self, rest: Usage, counted: Usage, out: &mut Sink<'_>) {
        let usd = self.outcome.usage.as_ref().and_then(|tokens| tokens.usd_beyond(counted));
        self.emitter.emit(
            UsageReport::new(rest, "subagent_remainder").recorded_usd(usd),
            None,
            out,
        );
    }

    /// Reads the messages in the result, and returns their usage.
    fn messages(
        &self,
        agent: &mut Agent<'_>,
        emitter: MessageEmitter<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Usage {
        let mut counted = Usage::new();
        for (index, &raw) in self.outcome.messages().iter().enumerate() {
            match message(agent, emitter.nth(index), raw, family, out) {
                Ok(usage) => counted = counted.plus(usage),
                Err(error) => out.reject(emitter.base.at, &error),
            }
        }
        counted
    }
}

fn message(
    agent: &mut Agent<'_>,
    emitter: MessageEmitter<'_>,
    raw: Raw<'_>,
    family: &mut Family<'_>,
    out: &mut Sink<'_>,
) -> Result<Usage, json::Error> {
    let message: Message<'_> =
        out.parse(emitter.base.at, "message.details.results.messages", raw)?;
    let base = emitter.base.own_time(message.timestamp).details(Some(raw.as_str()));
    agent.message(MessageEmitter { base, ..emitter }, &message, family, out)
}
