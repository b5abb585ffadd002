//! Gives each model call its tokens and its model, from wherever they are recorded.

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::{At, Emitter, Lack, Sink, Usage};

use crate::ledger::{Ledger, Unmeasured};
use crate::store::{Caller, Row, Store};

/// What the agents of a session share to count their tokens.
#[derive(Default)]
pub(crate) struct UsageTracker {
    pub ledger: Ledger,
    pub store: Store,
}

impl UsageTracker {
    /// Emits a call that only the store has. One of an unknown agent is outside the conversation.
    pub(crate) fn stored_call(&mut self, at: At, row: &Row, has_agent: bool, out: &mut Sink<'_>) {
        let mut response = row.response();
        if !has_agent {
            response.purpose.get_or_insert(Purpose::Other);
        }
        if !row.is_compaction() {
            self.ledger.stored(row.values.model.as_deref(), row.values.usage);
        }
        Emitter::new(at, row.key, row.time()).emit(response, None, out);
    }
}

/// A call that has no usage record.
pub(crate) struct Unmetered {
    pub emitter: Emitter<'static>,
    pub response_id: Option<String>,
    pub output: Option<u64>,
}

#[derive(Default, PartialEq)]
enum Selection {
    /// No record has named a model.
    #[default]
    Default,
    /// The same, but a tool's result has since shown which model that is.
    Revealed(String),
    Chosen(String),
    /// Any call may have another model.
    Auto,
}

/// One agent's calls that have no usage record.
#[derive(Default)]
pub(crate) struct UnmeteredCalls {
    pub caller: Caller,
    selection: Selection,
    /// Early releases name the default model only later: on a tool's result, or at shutdown.
    nameless: Vec<Unmetered>,
}

impl UnmeteredCalls {
    pub(crate) fn select(&mut self, model: Option<&str>) {
        match model {
            Some("auto") => self.selection = Selection::Auto,
            Some(model) => self.selection = Selection::Chosen(model.to_owned()),
            None if matches!(self.selection, Selection::Revealed(_)) => {
                self.selection = Selection::Default;
            }
            None => {}
        }
    }

    pub(crate) fn is_auto(&self) -> bool {
        self.selection == Selection::Auto
    }

    pub(crate) fn add(
        &mut self,
        call: Unmetered,
        model: Option<&str>,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) {
        let model = match &self.selection {
            Selection::Chosen(chosen) => model.or(Some(chosen)),
            _ => model,
        };
        let row =
            tracker.store.take_reply(&self.caller, call.emitter.time, model, call.output, out);
        match row {
            Some(row) => self.emit_stored(&call, model, &row, &mut tracker.ledger, out),
            // Only a release that counts output names the model later.
            None if model.is_none() && call.output.is_some() => self.nameless.push(call),
            None => self.emit(&call, model, &mut tracker.ledger, out),
        }
    }

    /// Gives the latest call the model that a tool's result names.
    pub(crate) fn reveal(&mut self, model: &str, ledger: &mut Ledger, out: &mut Sink<'_>) {
        let Some(latest) = self.nameless.pop() else { return };
        if self.selection == Selection::Default {
            self.name(Some(model), ledger, out);
        } else if !self.is_auto() {
            self.name(None, ledger, out);
        }
        if !self.is_auto() {
            self.selection = Selection::Revealed(model.to_owned());
        }
        ledger.note_inferred_model();
        self.emit(&latest, Some(model), ledger, out);
    }

    /// Emits the calls that wait for a model, with `model` unless a tool has revealed theirs.
    pub(crate) fn name(&mut self, model: Option<&str>, ledger: &mut Ledger, out: &mut Sink<'_>) {
        let nameless = std::mem::take(&mut self.nameless);
        let model = match &self.selection {
            Selection::Revealed(revealed) => Some(revealed.as_str()),
            _ => model,
        };
        for call in nameless {
            if model.is_some() {
                ledger.note_inferred_model();
            }
            self.emit(&call, model, ledger, out);
        }
    }

    fn emit(&self, call: &Unmetered, model: Option<&str>, ledger: &mut Ledger, out: &mut Sink<'_>) {
        let usage = Usage::new().output(call.output);
        let response = ModelResponse::new(usage).response_id(call.response_id.as_deref());
        call.emitter.emit(response.model(model), None, out);
        ledger.unmetered_call(model, usage);
        self.note_lack(call.emitter, usage, ledger);
    }

    fn emit_stored(
        &self,
        call: &Unmetered,
        model: Option<&str>,
        row: &Row,
        ledger: &mut Ledger,
        out: &mut Sink<'_>,
    ) {
        let own = Usage::new().output(call.output);
        let model = model.or(row.values.model.as_deref());
        let usage = row.values.usage.max(own);
        let response = ModelResponse::new(usage)
            .response_id(call.response_id.as_deref())
            .model(model)
            .stop_reason(row.values.finish_reason.as_deref())
            .duration_ms(row.values.duration_ms);
        call.emitter.emit(response, None, out);
        ledger.unmetered_call(model, own);
        ledger.stored(model, usage.minus(own));
        self.note_lack(call.emitter, usage, ledger);
    }

    fn note_lack(&self, emitter: Emitter<'static>, usage: Usage, ledger: &mut Ledger) {
        let lack = match (usage.input, usage.output) {
            (Some(_), Some(_)) => return,
            (Some(_), None) => Lack::Output,
            (None, Some(_)) => Lack::Input,
            (None, None) => Lack::Usage,
        };
        ledger.unmeasured(Unmeasured { emitter, agent_id: self.caller.agent_id.clone(), lack });
    }
}
