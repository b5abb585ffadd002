//! Hands each record to the agent that wrote it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::{SessionMeta, System};
use harnesslens_adapter_api::json::{self, Error, Skim};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Record, Sink, Source, Str, Timestamp};
use serde::de::IgnoredAny;

use crate::agents::{Agent, Agents};
use crate::call::Meter;
use crate::kind::Kind;
use crate::ledger::Tally;
use crate::record::{
    Compacted, Envelope, Info, Launch, ModelChange, Prompt, Reply, Shutdown, SubagentStart,
    ToolEnd, UsageRecord,
};
use crate::session::Session;
use crate::skill::Bodies;
use crate::stamp::Stamp;
use crate::store::Store;
use crate::{discover, injected, mend};

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let id = source.session_id.clone().unwrap_or_else(|| discover::id_in_path(&source.path));
    let mut reader = Reader::new(id, &source.path);
    if let Some(store) = discover::store_of(source) {
        reader.meter.store = Store::new(store, &reader.session.id, source.started);
    }
    out.lines(&source.path, "events", |record, out| reader.record(record, out));
    reader.finish(out);
}

/// A parsed record.
struct Line<'a, Data> {
    stamp: Stamp,
    agent: Option<Str<'a>>,
    data: Data,
}

struct Reader<'p> {
    file: &'p Path,
    session: Session<'p>,
    agents: Agents,
    meter: Meter,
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
            meter: Meter::default(),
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
        match Kind::of(name) {
            Kind::Start => self.parse(record, out, Self::start),
            Kind::SubagentStart => self.parse(record, out, Self::subagent),
            Kind::Resume => self.enter(record, out, |it, line, out| it.resume(name, line, out)),
            Kind::Shutdown => self.enter(record, out, |it, line, out| it.shutdown(name, line, out)),
            Kind::ContextChanged => self.enter(record, out, |it, line, out| {
                line.stamp.emit(System::new(name), None, out);
                it.session.move_to(line.stamp, line.data, out);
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
                it.agent(&line).replies.reasoning(line.stamp, line.data, out);
            }),
            Kind::UserTool => self.enter(record, out, |it, line, out| {
                it.agent(&line).calls.user_request(line.stamp, name, &line.data, out);
            }),
            Kind::ToolStart => self.enter(record, out, |it, line, out| {
                it.agent(&line).calls.start(line.stamp, line.data, out);
            }),
            Kind::ToolEnd => self.enter(record, out, |it, line, out| it.result(name, line, out)),
            Kind::Skill => self.enter(record, out, |it, line, _| {
                let skills = &mut it.agents.get(line.agent.as_deref()).skills;
                skills.invoke(line.stamp, name, line.data, &mut it.bodies);
            }),
            Kind::SkillDelivery => self.enter(record, out, |it, line, out| {
                let skills = &mut it.agents.get(line.agent.as_deref()).skills;
                skills.deliver(line.stamp, name, &line.data, &it.bodies, out);
            }),
            Kind::Activity => self.enter(record, out, |_, line, out| {
                injected::activity(line.stamp, name, line.data, out);
            }),
            Kind::Internal => self.enter(record, out, |_, line: Line<Option<IgnoredAny>>, out| {
                mend::internal_record(line.stamp, out);
                line.stamp.emit(System::new(name), None, out);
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
        let stamp = self.stamp(record.at, id.as_deref(), timestamp);
        if !self.seen.insert(stamp.key) {
            out.skip(record.at, "duplicate");
            return Ok(());
        }
        let agent = match agent_id {
            None if self.names_agents_by_call => record.find_str(&["data", "parentToolCallId"]),
            agent => agent,
        };
        read(self, Line { stamp, agent, data }, out);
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
            if it.introduce(line.stamp, agent, out) {
                line.stamp.emit(SessionMeta::new(), None, out);
            }
            read(it, line, out);
        })
    }

    /// Enters the scope of `agent`, and says whether that is a subagent that was not seen before.
    fn introduce(&mut self, stamp: Stamp, agent: Option<&str>, out: &mut Sink<'_>) -> bool {
        self.session.introduce(stamp, out);
        out.enter(&self.session.id, agent);
        agent.is_some_and(|id| self.agents.add(id))
    }

    fn stamp(&self, at: At, id: Option<&str>, time: Option<Timestamp>) -> Stamp {
        let key = match id {
            Some(id) => Key::new(id),
            None => Key::new(&self.session.id).and("line").nth(at.line().unwrap_or(0)),
        };
        Stamp { at, key: key.nth(time.map_or(0, |time| time.millis().cast_unsigned())), time }
    }

    fn agent<Data>(&mut self, line: &Line<'_, Data>) -> &mut Agent {
        self.agents.get(line.agent.as_deref())
    }

    fn start(&mut self, Line { stamp, data, .. }: Line<'_, Launch<'_>>, out: &mut Sink<'_>) {
        // Files that are piped in together arrive as one.
        if let Some(id) = data.session_id.filter(|id| **id != self.session.id) {
            self.finish(out);
            *self = Self::new(id.into(), self.file);
        }
        self.is_vscode = data.vscode_version.is_some();
        self.meter.ledger.begun_by(data.copilot_version.as_deref().unwrap_or_default());
        self.agents.main.replies.unmetered.select(data.selected_model.as_deref());
        self.session.start(stamp, data.copilot_version, data.context, out);
    }

    fn resume(&mut self, name: &str, line: Line<'_, Launch<'_>>, out: &mut Sink<'_>) {
        self.agents.stored_calls(&self.session.id, line.stamp, &mut self.meter, out);
        self.agents.unanswered_turns(&self.session.id, out);
        self.end_run(out);
        out.enter(&self.session.id, None);
        line.stamp.emit(System::new(name), None, out);
        self.agents.main.replies.unmetered.select(line.data.selected_model.as_deref());
        if let Some(context) = line.data.context {
            self.session.move_to(line.stamp, context, out);
        }
    }

    fn info(&mut self, name: &str, line: Line<'_, Info<'_>>, out: &mut Sink<'_>) {
        line.stamp.emit(System::new(name), line.data.message.clone(), out);
        if let Some(notice) = line.data.fork_notice() {
            // The copy may stop in the middle of a run, whose shutdown is then the parent's.
            self.end_run(out);
            if self.session.forked(line.stamp, &notice, out) {
                // The parent may measure the copied calls, and reports those that it does not.
                self.meter.ledger.take_gaps();
            }
        }
    }

    fn shutdown(&mut self, name: &str, line: Line<'_, Shutdown<'_>>, out: &mut Sink<'_>) {
        let total = Tally::of(line.stamp.at, &line.data, out);
        let only_model = self.meter.ledger.only_model_left(&total);
        let current_model = line.data.current_model.as_deref().filter(|it| total.has_model(it));
        for (id, Agent { replies, .. }) in self.agents.all() {
            let selected = current_model.filter(|_| id.is_none() && !replies.unmetered.is_auto());
            out.enter(&self.session.id, id);
            replies.unmetered.name(only_model.or(selected), &mut self.meter.ledger, out);
            replies.awaited = None;
        }
        self.agents.stored_calls(&self.session.id, line.stamp, &mut self.meter, out);
        out.enter(&self.session.id, line.agent.as_deref());
        line.stamp.emit(System::new(name), None, out);
        self.meter.ledger.shutdown(line.stamp, total, out);
    }

    /// Emits all that waits for a later record of the same run.
    fn end_run(&mut self, out: &mut Sink<'_>) {
        for (id, agent) in self.agents.all() {
            out.enter(&self.session.id, id);
            agent.calls.flush(out);
            agent.skills.flush(&self.bodies, out);
            agent.compactions.end_run();
            agent.replies.unmetered.name(None, &mut self.meter.ledger, out);
            agent.replies.awaited = None;
            agent.replies.begin_turn();
        }
        self.meter.ledger.end_run();
    }

    fn finish(&mut self, out: &mut Sink<'_>) {
        let Some(latest) = self.latest else { return };
        // This file may be a shorter copy. A longer one, or an export, then holds these calls
        // under the keys of their replies, so they cannot be emitted.
        let rows = self.meter.store.take_rest(out);
        out.enter(&self.session.id, None);
        for row in &rows {
            let gap = Gap::new(row.key, Lack::Call, "calls after the end of a transcript");
            out.gap(latest, gap.time(row.time()));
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
        for call in self.meter.ledger.take_gaps() {
            out.enter(&self.session.id, call.agent_id.as_deref());
            let gap = Gap::new(call.stamp.key, call.lack, what);
            out.gap(call.stamp.at, gap.time(call.stamp.time));
        }
    }

    fn model(&mut self, name: &str, line: Line<'_, ModelChange<'_>>, out: &mut Sink<'_>) {
        let calls = &mut self.agents.get(line.agent.as_deref()).replies.unmetered;
        let previous = line.data.previous_model.as_deref().filter(|&model| model != "auto");
        calls.name(previous, &mut self.meter.ledger, out);
        calls.select(line.data.new_model.as_deref());
        line.stamp.emit(System::new(name), None, out);
    }

    fn compact(&mut self, name: &str, line: Line<'_, Compacted<'_>>, out: &mut Sink<'_>) {
        self.meter.ledger.note_compaction();
        let compactions = &mut self.agents.get(line.agent.as_deref()).compactions;
        compactions.complete(line.stamp, name, line.data, &mut self.meter.store, out);
    }

    fn prompt(&mut self, line: Line<'_, Prompt<'_>>, out: &mut Sink<'_>) {
        let content = line.data.content.as_ref().filter(|_| self.is_vscode);
        let is_task = content.is_some_and(|text| self.agents.main.calls.is_task(text));
        injected::prompt(line.stamp, line.data, line.agent.is_some() || is_task, out);
    }

    fn result(&mut self, name: &str, line: Line<'_, ToolEnd<'_>>, out: &mut Sink<'_>) {
        let child = self.children.remove(&*line.data.tool_call_id);
        let agent = self.agents.get(line.agent.as_deref());
        if let Some(model) = &line.data.model {
            agent.replies.unmetered.reveal(model, &mut self.meter.ledger, out);
        }
        agent.calls.end(line.stamp, name, line.data, child, out);
    }

    fn subagent(&mut self, line: Line<'_, SubagentStart<'_>>, out: &mut Sink<'_>) {
        let Line { stamp, agent, data } = line;
        self.names_agents_by_call |= agent.is_none();
        let id = agent.as_deref().or(data.tool_call_id.as_deref());
        self.introduce(stamp, id, out);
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
        stamp.emit(meta, None, out);
    }

    fn turn(&mut self, line: Line<'_, Option<IgnoredAny>>, begins: bool, out: &mut Sink<'_>) {
        out.skip(line.stamp.at, "turn_marker");
        let replies = &mut self.agent(&line).replies;
        replies.awaited = None;
        if begins {
            replies.begin_turn();
            replies.awaited = Some(line.stamp);
        }
    }

    fn usage(&mut self, name: &str, line: Line<'_, UsageRecord<'_>>, out: &mut Sink<'_>) {
        let Some(tokens) = &line.data.usage else {
            out.missing(line.stamp.at, "data.usage");
            return line.stamp.emit(System::new(name), None, out);
        };
        let agent = self.agents.get(line.agent.as_deref());
        agent.skills.flush(&self.bodies, out);
        agent.replies.usage_record(
            line.stamp,
            tokens,
            &mut agent.compactions,
            &mut self.meter,
            out,
        );
    }

    fn reply(&mut self, line: Line<'_, Reply<'_>>, out: &mut Sink<'_>) {
        let agent = self.agents.get(line.agent.as_deref());
        agent.skills.flush(&self.bodies, out);
        let response_id = agent.replies.message(line.stamp, &line.data, &mut self.meter, out);
        for request in line.data.tool_requests.iter().flatten() {
            agent.calls.request(line.stamp, request, response_id, out);
        }
    }

    fn unknown(&mut self, record: Record<'_>, name: &str, out: &mut Sink<'_>) -> Result<(), Error> {
        // Progress and streaming events, of which there are many kinds, are not meant to be kept.
        let flag = json::find(record.raw().as_str(), &["ephemeral"]);
        if flag.is_some_and(|flag| flag.as_str() == "true") {
            out.skip(record.at, "ephemeral");
            return Ok(());
        }
        self.enter(record, out, |_, line: Line<Option<IgnoredAny>>, out| {
            out.unknown(record.at, line.stamp.key, line.stamp.time, name);
        })
    }
}
