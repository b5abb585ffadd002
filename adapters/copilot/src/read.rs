//! Hands each record to the agent that wrote it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::{SessionMeta, System};
use harnesslens_adapter_api::json::{Error, Skim};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Record, Sink, Source, Str, Timestamp};
use serde::de::IgnoredAny;

use crate::agents::{Agent, Agents};
use crate::call::UsageTracker;
use crate::kind::Kind;
use crate::ledger::Tally;
use crate::record::{
    Compacted, Envelope, Info, Launch, ModelChange, Prompt, Reply, Shutdown, SubagentStart,
    ToolEnd, UsageRecord,
};
use crate::session::{self, Session};
use crate::skill::Bodies;
use crate::store::Store;
use crate::{discover, injected, mend};

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let id = source.session_id.clone().unwrap_or_else(|| discover::id_in_path(&source.path));
    let mut reader = Reader::new(id, &source.path);
    if let Some(store) = discover::store_of(source) {
        reader.tracker.store = Store::new(store, &reader.session.id, source.started);
    }
    out.lines(&source.path, "events", |record, out| reader.record(record, out));
    reader.finish(out);
}

/// A parsed record.
struct Line<'a, Data> {
    emitter: Emitter<'static>,
    agent: Option<Str<'a>>,
    data: Data,
}

struct Reader<'p> {
    file: &'p Path,
    session: Session<'p>,
    agents: Agents,
    tracker: UsageTracker,
    bodies: Bodies,
    /// The subagent that each unanswered tool call has started.
    children: HashMap<String, String>,
    /// Before `agentId` existed, a subagent was known by the tool call that started it.
    names_agents_by_call: bool,
    /// A record that was written twice must not enter the ledger twice.
    seen: HashSet<Key>,
    is_vscode: bool,
    latest: Option<At>,
}

impl<'p> Reader<'p> {
    fn new(id: String, file: &'p Path) -> Self {
        Self {
            file,
            session: Session::new(id, file),
            agents: Agents::default(),
            tracker: UsageTracker::default(),
            bodies: Bodies::default(),
            children: HashMap::new(),
            names_agents_by_call: false,
            seen: HashSet::new(),
            is_vscode: false,
            latest: None,
        }
    }

    fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), Error> {
        let name = &*record.find_str(&["type"]).ok_or_else(|| Error::missing("type"))?;
        match Kind::from_name(name) {
            Kind::Start => self.parse(record, out, Self::start),
            Kind::SubagentStart => self.parse(record, out, Self::subagent),
            Kind::Resume => self.enter(record, out, |it, line, out| it.resume(name, line, out)),
            Kind::Shutdown => self.enter(record, out, |it, line, out| it.shutdown(name, line, out)),
            Kind::ContextChanged => self.enter(record, out, |it, line, out| {
                line.emitter.emit(System::new(name), None, out);
                it.session.move_to(line.emitter, line.data, out);
            }),
            Kind::ModelChange => self.enter(record, out, |it, line, out| it.model(name, line, out)),
            Kind::Info => self.enter(record, out, |it, line, out| it.info(name, line, out)),
            Kind::Compacted => self.enter(record, out, |it, line, out| it.compact(name, line, out)),
            Kind::Prompt => self.enter(record, out, Self::prompt),
            Kind::TurnStart => self.enter(record, out, |it, line, out| it.turn(line, true, out)),
            Kind::TurnEnd => self.enter(record, out, |it, line, out| it.turn(line, false, out)),
            Kind::UsageRecord => self.enter(record, out, |it, line, out| it.usage(name, line, out)),
            Kind::Reply => self.enter(record, out, Self::reply),
            Kind::Reasoning => self.enter(record, out, |it, line, out| {
                it.agent(&line).replies.reasoning(line.emitter, line.data, out);
            }),
            Kind::UserTool => self.enter(record, out, |it, line, out| {
                it.agent(&line).calls.user_request(line.emitter, name, &line.data, out);
            }),
            Kind::ToolStart => self.enter(record, out, |it, line, out| {
                it.agent(&line).calls.start(line.emitter, line.data, out);
            }),
            Kind::ToolEnd => self.enter(record, out, |it, line, out| it.result(name, line, out)),
            Kind::Skill => self.enter(record, out, |it, line, _| {
                let skills = &mut it.agents.get(line.agent.as_deref()).skills;
                skills.invoke(line.emitter, name, line.data, &mut it.bodies);
            }),
            Kind::SkillDelivery => self.enter(record, out, |it, line, out| {
                let skills = &mut it.agents.get(line.agent.as_deref()).skills;
                skills.deliver(line.emitter, name, &line.data, &it.bodies, out);
            }),
            Kind::Activity => self.enter(record, out, |_, line, out| {
                injected::activity(line.emitter, name, line.data, out);
            }),
            Kind::Internal => self.enter(record, out, |_, line: Line<Option<IgnoredAny>>, out| {
                mend::internal_record(line.emitter, out);
                line.emitter.emit(System::new(name), None, out);
            }),
            Kind::Unknown => self.unknown(record, name, out),
        }
    }

    /// Parses `record` and passes it to `read`, unless it repeats an earlier one.
    fn parse<'a, Data: Skim<'a>>(
        &mut self,
        record: Record<'a>,
        out: &mut Sink<'_>,
        read: impl FnOnce(&mut Self, Line<'a, Data>, &mut Sink<'_>),
    ) -> Result<(), Error> {
        let Envelope { id, timestamp, agent_id, data } = record.skim(out)?;
        let emitter = self.emitter(record.at, id.as_deref(), timestamp);
        if !self.seen.insert(emitter.key) {
            out.skip(record.at, "duplicate");
            return Ok(());
        }
        let agent = match agent_id {
            None if self.names_agents_by_call => record.find_str(&["data", "parentToolCallId"]),
            agent => agent,
        };
        read(self, Line { emitter, agent, data }, out);
        self.latest = Some(record.at);
        Ok(())
    }

    /// Like [`Self::parse`], in the scope of the agent that wrote `record`.
    fn enter<'a, Data: Skim<'a>>(
        &mut self,
        record: Record<'a>,
        out: &mut Sink<'_>,
        read: impl FnOnce(&mut Self, Line<'a, Data>, &mut Sink<'_>),
    ) -> Result<(), Error> {
        self.parse(record, out, |it, line, out| {
            let agent = line.agent.as_deref();
            if it.introduce(line.emitter, agent, out) {
                line.emitter.emit(SessionMeta::new(), None, out);
            }
            read(it, line, out);
        })
    }

    /// Enters the scope of `agent`, and says whether that is a subagent that was not seen before.
    fn introduce(
        &mut self,
        emitter: Emitter<'static>,
        agent: Option<&str>,
        out: &mut Sink<'_>,
    ) -> bool {
        self.session.introduce(emitter, out);
        out.enter(&self.session.id, agent);
        agent.is_some_and(|id| self.agents.add(id))
    }

    fn emitter(&self, at: At, id: Option<&str>, time: Option<Timestamp>) -> Emitter<'static> {
        let key = match id {
            Some(id) => Key::new(id),
            None => Key::new(&self.session.id).and("line").nth(at.line().unwrap_or(0)),
        };
        Emitter::new(at, key, time).nth(time.map_or(0, |time| time.millis().cast_unsigned()))
    }

    fn agent<Data>(&mut self, line: &Line<'_, Data>) -> &mut Agent {
        self.agents.get(line.agent.as_deref())
    }

    fn start(&mut self, Line { emitter, data, .. }: Line<'_, Launch<'_>>, out: &mut Sink<'_>) {
        // Files that are piped in together arrive as one.
        if let Some(id) = data.session_id.filter(|id| **id != self.session.id) {
            self.finish(out);
            *self = Self::new(id.into(), self.file);
        }
        self.is_vscode = data.vscode_version.is_some();
        self.tracker.ledger.begun_by(data.copilot_version.as_deref().unwrap_or_default());
        self.agents.main.replies.unmetered.select(data.selected_model.as_deref());
        self.session.start(emitter, data.copilot_version, data.context, out);
    }

    fn resume(&mut self, name: &str, line: Line<'_, Launch<'_>>, out: &mut Sink<'_>) {
        self.agents.stored_calls(&self.session.id, line.emitter, &mut self.tracker, out);
        self.agents.unanswered_turns(&self.session.id, out);
        self.end_run(out);
        out.enter(&self.session.id, None);
        line.emitter.emit(System::new(name), None, out);
        self.agents.main.replies.unmetered.select(line.data.selected_model.as_deref());
        if let Some(context) = line.data.context {
            self.session.move_to(line.emitter, context, out);
        }
    }

    fn info(&mut self, name: &str, line: Line<'_, Info<'_>>, out: &mut Sink<'_>) {
        line.emitter.emit(System::new(name), line.data.message.clone(), out);
        if let Some(notice) = line.data.fork_notice() {
            // The copy may stop in the middle of a run, whose shutdown is then the parent's.
            self.end_run(out);
            if self.session.forked(line.emitter, &notice, out) {
                // The parent may measure the copied calls, and reports those that it does not.
                self.tracker.ledger.take_gaps();
            }
        }
    }

    fn shutdown(&mut self, name: &str, line: Line<'_, Shutdown<'_>>, out: &mut Sink<'_>) {
        let total = Tally::from_shutdown(line.emitter.at, &line.data, out);
        let only_model = self.tracker.ledger.only_model_left(&total);
        let current_model = line.data.current_model.as_deref().filter(|it| total.has_model(it));
        for (id, Agent { replies, .. }) in self.agents.in_run() {
            let selected = current_model.filter(|_| id.is_none() && !replies.unmetered.is_auto());
            out.enter(&self.session.id, id);
            replies.unmetered.name(only_model.or(selected), &mut self.tracker.ledger, out);
            replies.awaited = None;
        }
        self.agents.stored_calls(&self.session.id, line.emitter, &mut self.tracker, out);
        out.enter(&self.session.id, line.agent.as_deref());
        line.emitter.emit(System::new(name), None, out);
        self.tracker.ledger.shutdown(line.emitter, total, out);
    }

    /// Emits all that waits for a later record of the same run.
    fn end_run(&mut self, out: &mut Sink<'_>) {
        for (id, agent) in self.agents.in_run() {
            out.enter(&self.session.id, id);
            agent.calls.flush(out);
            agent.skills.flush(&self.bodies, out);
            agent.compactions.end_run();
            agent.replies.unmetered.name(None, &mut self.tracker.ledger, out);
            agent.replies.awaited = None;
            agent.replies.begin_turn();
        }
        self.agents.end_run();
        self.tracker.ledger.end_run();
    }

    fn finish(&mut self, out: &mut Sink<'_>) {
        let Some(latest) = self.latest else { return };
        // This file may be a shorter copy. A longer one, or an export, then holds these calls
        // under the keys of their replies, so they cannot be emitted.
        let rows = self.tracker.store.take_rest(out);
        out.enter(&self.session.id, None);
        if out.wants().titles {
            out.title(session::title(self.file));
        }
        for row in &rows {
            let emitter = Emitter::new(latest, row.key, row.time());
            emitter.gap(Lack::Call, "calls after the end of a transcript", out);
        }
        if rows.is_empty() {
            self.agents.unanswered_turns(&self.session.id, out);
        }
        self.end_run(out);

        let what = if self.is_vscode {
            "the usage of calls in VS Code"
        } else {
            "the usage of a run that wrote no totals at shutdown"
        };
        for call in self.tracker.ledger.take_gaps() {
            out.enter(&self.session.id, call.agent_id.as_deref());
            call.emitter.gap(call.lack, what, out);
        }
    }

    fn model(&mut self, name: &str, line: Line<'_, ModelChange<'_>>, out: &mut Sink<'_>) {
        let calls = &mut self.agents.get(line.agent.as_deref()).replies.unmetered;
        let previous = line.data.previous_model.as_deref().filter(|&model| model != "auto");
        calls.name(previous, &mut self.tracker.ledger, out);
        calls.select(line.data.new_model.as_deref());
        line.emitter.emit(System::new(name), None, out);
    }

    fn compact(&mut self, name: &str, line: Line<'_, Compacted<'_>>, out: &mut Sink<'_>) {
        self.tracker.ledger.note_compaction();
        let compactions = &mut self.agents.get(line.agent.as_deref()).compactions;
        compactions.complete(line.emitter, name, line.data, &mut self.tracker.store, out);
    }

    fn prompt(&mut self, line: Line<'_, Prompt<'_>>, out: &mut Sink<'_>) {
        let content = line.data.content.as_ref().filter(|_| self.is_vscode);
        let is_task = content.is_some_and(|text| self.agents.main.calls.is_task(text));
        injected::prompt(line.emitter, line.data, line.agent.is_some() || is_task, out);
    }

    fn result(&mut self, name: &str, line: Line<'_, ToolEnd<'_>>, out: &mut Sink<'_>) {
        let child = self.children.remove(&*line.data.tool_call_id);
        let agent = self.agents.get(line.agent.as_deref());
        if let Some(model) = &line.data.model {
            agent.replies.unmetered.reveal(model, &mut self.tracker.ledger, out);
        }
        agent.calls.end(line.emitter, name, line.data, child, out);
    }

    fn subagent(&mut self, line: Line<'_, SubagentStart<'_>>, out: &mut Sink<'_>) {
        let Line { emitter, agent, data } = line;
        self.names_agents_by_call |= agent.is_none();
        let id = agent.as_deref().or(data.tool_call_id.as_deref());
        self.introduce(emitter, id, out);
        let calls = &mut self.agents.get(id).replies.unmetered;
        calls.select(data.model.as_deref());
        if let (Some(call), Some(id)) = (data.tool_call_id.as_deref(), id) {
            calls.caller.parent_call_id = Some(call.to_owned());
            self.children.insert(call.to_owned(), id.to_owned());
        }
        let meta = SessionMeta::new()
            .agent_type(data.agent_type.or(data.agent_name))
            .parent_agent_id(data.parent_id)
            .parent_call_id(data.tool_call_id);
        // Keyed by the record, so that a fork's copy of a subagent is no second subagent.
        emitter.emit(meta, None, out);
    }

    fn turn(&mut self, line: Line<'_, Option<IgnoredAny>>, begins: bool, out: &mut Sink<'_>) {
        line.emitter.skip("turn_marker", out);
        let replies = &mut self.agent(&line).replies;
        replies.awaited = None;
        if begins {
            replies.begin_turn();
            replies.awaited = Some(line.emitter);
        }
    }

    fn usage(&mut self, name: &str, line: Line<'_, UsageRecord<'_>>, out: &mut Sink<'_>) {
        let Some(tokens) = &line.data.usage else {
            out.missing(line.emitter.at, "data.usage");
            return line.emitter.emit(System::new(name), None, out);
        };
        let agent = self.agents.get(line.agent.as_deref());
        agent.skills.flush(&self.bodies, out);
        agent.replies.usage_record(
            line.emitter,
            tokens,
            &mut agent.compactions,
            &mut self.tracker,
            out,
        );
    }

    fn reply(&mut self, line: Line<'_, Reply<'_>>, out: &mut Sink<'_>) {
        let agent = self.agents.get(line.agent.as_deref());
        agent.skills.flush(&self.bodies, out);
        let response_id = agent.replies.message(line.emitter, &line.data, &mut self.tracker, out);
        for request in line.data.tool_requests.iter().flatten() {
            agent.calls.request(line.emitter, request, response_id, out);
        }
    }

    fn unknown(&mut self, record: Record<'_>, name: &str, out: &mut Sink<'_>) -> Result<(), Error> {
        // Progress and streaming events, of which there are many kinds, are not meant to be kept.
        let flag = record.raw().get(&["ephemeral"]);
        if flag.is_some_and(|flag| flag.as_str() == "true") {
            out.skip(record.at, "ephemeral");
            return Ok(());
        }
        self.enter(record, out, |_, line: Line<Option<IgnoredAny>>, out| {
            line.emitter.unknown(name, out);
        })
    }
}
