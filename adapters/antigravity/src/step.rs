//! Turns the steps of one conversation into events.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Compaction, Kind as EventKind, ModelResponse, Origin, Purpose,
    SessionMeta, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Record, Sink, Text};

use crate::note::Note;
use crate::outcome::Outcome;
use crate::pairing::{Answer, Launched, OpenCall, Pairing, slots_after};
use crate::record::{Kind, Step};
use crate::tool::Tool;
use crate::{mend, message, model, tool, usage};

pub(crate) struct Conversation {
    key: Key,
    is_subagent: bool,
    /// Waits for the first step, which gives it a place and a time.
    meta: Option<SessionMeta<'static>>,
    /// The harness sometimes writes the log again from step 0.
    seen: HashSet<Key>,
    /// How many responses have had each number. A rewind makes it more than one.
    responses: HashMap<u64, u64>,
    /// The display name from the latest change of settings.
    selected_model: Option<String>,
    has_checked_absent_usage: bool,
    /// The lowest number of a step so far, and its place.
    earliest: Option<(u64, At)>,
    /// Whether stored exports hold it as a top-level conversation, which it is not.
    pub was_top_level: bool,
    pairing: Pairing,
}

/// A step, with what all its events share.
struct StepLine<'s, 'a> {
    step: &'s Step<'a>,
    record: Record<'s>,
    index: u64,
    emitter: Emitter<'static>,
}

impl StepLine<'_, '_> {
    /// Emits the words inside a template, or the whole template if the user asked for that form.
    fn emit_wrapped<'e>(&'e self, body: impl Into<Body<'e>>, bare: &'e str, out: &mut Sink<'_>) {
        let text = if out.wants().delivered { self.step.text() } else { Some(bare.into()) };
        self.emitter.emit(body, text, out);
    }

    fn system(&self) -> System<'_> {
        System::new(&self.step.native_type)
    }

    fn answer(&self, outcome: Outcome) -> Answer<'_> {
        let emitter = Emitter::new(self.emitter.at, self.emitter.key, outcome.time);
        Answer { emitter, outcome, text: self.step.text() }
    }
}

impl Conversation {
    pub fn new(id: &str, is_subagent: bool, meta: SessionMeta<'static>) -> Self {
        Self {
            key: Key::new(id),
            is_subagent,
            meta: Some(meta),
            seen: HashSet::new(),
            responses: HashMap::new(),
            selected_model: None,
            has_checked_absent_usage: false,
            earliest: None,
            was_top_level: false,
            pairing: Pairing::default(),
        }
    }

    /// Returns the subagents that the conversation started.
    pub fn finish(self, notes: Vec<Note>, out: &mut Sink<'_>) -> Vec<Launched> {
        // The first model call is step 1 at the earliest.
        if let Some((2.., at)) = self.earliest {
            out.not_recorded(at, "the start of a conversation");
        }
        self.pairing.finish(notes, out)
    }

    pub fn step(
        &mut self,
        step: &Step<'_>,
        record: Record<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let kind = step.kind();
        let identity = step.identity();
        let emitter = Emitter::new(record.at, self.key.with(identity), step.created_at);
        let Some(index) = step.step_index else {
            if kind != Kind::Unknown {
                return Err(json::Error::missing("step_index"));
            }
            emitter.nth(record.at.line().unwrap_or(0)).unknown(&step.native_type, out);
            return Ok(());
        };
        if let Some(meta) = self.meta.take() {
            emitter.key(self.key).emit(meta, None, out);
        }
        if self.earliest.is_none_or(|(earliest, _)| index < earliest) {
            self.earliest = Some((index, record.at));
        }
        if self.seen.insert(identity) {
            mend::step(step, emitter, out);
            self.dispatch(kind, &StepLine { step, record, index, emitter }, out);
        } else {
            emitter.skip("rewritten_step", out);
        }
        Ok(())
    }

    fn dispatch(&mut self, kind: Kind, line: &StepLine<'_, '_>, out: &mut Sink<'_>) {
        let step = line.step;
        match kind {
            Kind::Prompt => self.input(line, self.author(line), out),
            Kind::HookInput => self.input(line, Origin::Harness, out),
            Kind::Response => self.response(line, out),
            Kind::ToolResult => self.result(line, Outcome::from_result(step), out),
            Kind::Error => match Outcome::from_rejection(step) {
                Some(rejection) if self.pairing.expects(line.index) => {
                    self.result(line, rejection, out);
                }
                _ => line.emitter.emit(line.system(), step.text(), out),
            },
            Kind::Checkpoint => checkpoint(line, out),
            Kind::Mail => self.mail(line, out),
            Kind::UserAction => {
                let action = line.system().tool_kind(Some(tool::user_action(&step.native_type)));
                line.emitter.emit(action, step.text(), out);
            }
            Kind::Context => line.emitter.emit(line.system(), step.text(), out),
            Kind::Unknown => {
                line.emitter.unknown(&step.native_type, out);
                // Older builds give each tool a type, and its position still says what this is.
                if step.is_from("MODEL") && self.pairing.expects(line.index) {
                    self.result(line, Outcome::from_result(step), out);
                }
            }
        }
    }

    fn author(&self, line: &StepLine<'_, '_>) -> Origin {
        if self.is_subagent && line.index == 0 { Origin::Agent } else { Origin::Human }
    }

    fn input(&mut self, line: &StepLine<'_, '_>, origin: Origin, out: &mut Sink<'_>) {
        self.pairing.restart(line.index, line.step.created_at);
        let content = line.step.content.as_ref().map(Text::decode).unwrap_or_default();
        let (request, added) = message::split_prompt(&content);
        if let Some(model) = message::selected_model(added) {
            self.selected_model = Some(model.to_owned());
        }
        line.emit_wrapped(UserMessage::new(origin), request, out);
    }

    fn mail(&mut self, line: &StepLine<'_, '_>, out: &mut Sink<'_>) {
        let head = message::head(line.step);
        if let Some(slot) = message::task_step(&head)
            && let Some(outcome) = Outcome::from_task(&head, line.step.created_at)
            && self.pairing.end_task(slot, line.answer(outcome), out)
        {
            return;
        }
        let content = line.step.content.as_ref().map(Text::decode).unwrap_or_default();
        if self.was_top_level && line.index == 0 {
            line.emitter.retract(EventKind::System, out);
        }
        let body: Body<'_> = match self.author(line) {
            Origin::Agent => UserMessage::new(Origin::Agent).into(),
            _ => line.system().into(),
        };
        line.emit_wrapped(body, message::body(&content), out);
    }

    fn result(&mut self, line: &StepLine<'_, '_>, outcome: Outcome, out: &mut Sink<'_>) {
        self.pairing.answer(line.index, line.answer(outcome), out);
    }

    fn response(&mut self, line: &StepLine<'_, '_>, out: &mut Sink<'_>) {
        let step = line.step;
        let id = self.response_id(line.index);

        if let Some(thinking) = step.thinking.as_ref().filter(|text| !text.is_empty()) {
            line.emitter.emit(Thinking::new().response_id(Some(&id)), Some(thinking.into()), out);
        }
        if let Some(content) = step.content.as_ref().filter(|text| !text.is_empty()) {
            line.emitter.emit(
                AssistantMessage::new().response_id(Some(&id)),
                Some(content.into()),
                out,
            );
        }
        let usage = usage::lanes(step, line.record, out);
        // An older build lacks it on every call, and one look for renamed keys is enough.
        if usage.is_none() && !std::mem::replace(&mut self.has_checked_absent_usage, true) {
            usage::check_absent(line.record, out);
        }
        let recorded = step.model.as_deref().filter(|model| !model.is_empty());
        let model = recorded.or(self.selected_model.as_deref());
        let response = ModelResponse::new(usage.unwrap_or_default())
            .response_id(Some(&id))
            .model(model)
            .billed_model(model.map(model::billed));
        line.emitter.emit(response, None, out);
        if usage.is_none() {
            line.emitter.gap(Lack::Usage, "the usage of a model call", out);
        }
        self.calls(line, &id, out);
    }

    /// `step-6`, and `step-6r1` for the response that has the same number after a rewind.
    fn response_id(&mut self, index: u64) -> String {
        match *self.responses.entry(index).and_modify(|earlier| *earlier += 1).or_default() {
            0 => format!("step-{index}"),
            earlier => format!("step-{index}r{earlier}"),
        }
    }

    fn calls(&mut self, line: &StepLine<'_, '_>, response_id: &str, out: &mut Sink<'_>) {
        let time = line.step.created_at;
        let calls = line.step.tool_calls.iter().flatten();
        for ((native, slot), position) in calls.zip(slots_after(line.index)).zip(0..) {
            let id = format!("{response_id}.{position}");
            let emitter = line.emitter.nth(position);
            let (call, tool) = tool::call(&id, native);
            emitter.emit(call.response_id(Some(response_id)), native.args.map(Raw::to_text), out);
            if matches!(tool, Tool::Subagents(_)) {
                self.pairing.invoked(slot, &id, line.record.at);
            }
            self.pairing.expect(slot, OpenCall { id, key: emitter.key, tool, time }, out);
        }
    }
}

fn checkpoint(line: &StepLine<'_, '_>, out: &mut Sink<'_>) {
    let is_compaction = message::is_compaction(&message::head(line.step));
    match usage::lanes(line.step, line.record, out) {
        Some(usage) => {
            let purpose = if is_compaction { Purpose::Compaction } else { Purpose::Other };
            let model = line.step.model.as_deref();
            let call =
                ModelResponse::new(usage).model(model).billed_model(model.map(model::billed));
            line.emitter.emit(call.purpose(Some(purpose)), None, out);
        }
        None if is_compaction => {
            line.emitter.gap(Lack::Call, "the usage of a compaction call", out)
        }
        None => {}
    }
    if is_compaction {
        line.emitter.emit(Compaction::new(), None, out);
    }
    line.emitter.emit(line.system(), line.step.text(), out);
}
