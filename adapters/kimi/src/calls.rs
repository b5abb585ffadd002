//! Model calls.
//!
//! A *step* is one call with the tools that it asked for. `usage.record` has the call's tokens, and
//! `step.end` states them again once the tools have run. Either of the two may come first.

use std::collections::HashMap;
use std::mem;

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Str, Timestamp, Usage, UsageKeys};

use crate::record::{Line, LoopEvent, Tokens};

const LANES: &[&str] = &["inputOther", "output", "inputCacheRead", "inputCacheCreation"];

/// The calls of one agent.
#[derive(Default)]
pub struct Calls {
    /// The id of the model behind each alias in the user's configuration.
    models: HashMap<String, String>,
    request: Request,
    step: Step,
}

#[derive(Default)]
struct Request {
    model: Option<String>,
    sent: Option<Timestamp>,
}

#[derive(Default)]
struct Step {
    id: Option<String>,
    /// A step has several if its first reply was of no use.
    usage_records: u64,
    held: Option<(Emitter<'static>, ModelResponse<'static>)>,
    /// The first record that shows a reply.
    reply: Option<Emitter<'static>>,
    stated: Option<Usage>,
    stop_reason: Option<String>,
}

impl Calls {
    pub fn response_id(&self) -> Option<&str> {
        self.step.id.as_deref()
    }

    pub fn begin_step(&mut self, id: &str, out: &mut Sink<'_>) {
        self.close_step(out);
        self.step.id = Some(id.to_owned());
    }

    pub fn request(&mut self, line: Line<'_>) {
        let model = line.model.map(String::from);
        if let (Some(alias), Some(model)) = (line.model_alias, &model) {
            self.models.insert(alias.into(), model.clone());
        }
        self.request = Request { model, sent: line.time };
    }

    pub fn reply(&mut self, emitter: Emitter<'static>) {
        self.step.reply.get_or_insert(emitter);
    }

    pub fn usage(&mut self, emitter: Emitter<'static>, line: Line<'_>, out: &mut Sink<'_>) {
        let usage = match &line.usage {
            Some(tokens) => lanes(emitter.at, "usage", tokens, out),
            None => {
                out.missing(emitter.at, "usage");
                Usage::new()
            }
        };
        let alias = line.model.map(String::from);
        let model = alias.map(|alias| self.models.get(&alias).cloned().unwrap_or(alias));
        let duration = line.time.zip(self.request.sent.take()).and_then(|(end, it)| end.since(it));
        let call = ModelResponse::new(usage).model(model).duration_ms(duration);
        if line.usage_scope.is_some_and(|scope| scope == "session") {
            self.release(out);
            return emit(emitter, call.purpose(Some(Purpose::Compaction)), out);
        }
        let Some(key) = self.step.call_key() else { return emit(emitter, call, out) };
        if let Some((emitter, discarded)) = self.step.held.take() {
            emit(emitter, discarded, out);
        }
        let emitter = emitter.key(key).own_time(self.step.reply.and_then(|reply| reply.time));
        self.step.held = Some((emitter, call));
        self.step.usage_records += 1;
    }

    pub fn end_step(&mut self, emitter: Emitter<'static>, end: LoopEvent<'_>, out: &mut Sink<'_>) {
        let stated = end.usage.map(|tokens| lanes(emitter.at, "event.usage", &tokens, out));
        self.step.stated = stated.filter(|usage| usage.total() > Some(0));
        self.step.stop_reason = end.finish_reason.map(String::from);
        if self.step.stated.is_some() {
            self.reply(emitter);
        }
        self.release(out);
    }

    /// Emits what is known of a step that gets no further record.
    pub fn close_step(&mut self, out: &mut Sink<'_>) {
        self.release(out);
        let step = mem::take(&mut self.step);
        if let (0, Some(reply), Some(key)) = (step.usage_records, step.reply, step.call_key()) {
            let call = ModelResponse::new(step.stated.unwrap_or_default())
                .model(self.request.model.as_deref())
                .response_id(step.id)
                .stop_reason(step.stop_reason);
            emit(reply.key(key), call, out);
        }
    }

    fn release(&mut self, out: &mut Sink<'_>) {
        if let Some((emitter, call)) = self.step.held.take() {
            let call = call
                .response_id(self.step.id.clone().map(Str::from))
                .stop_reason(self.step.stop_reason.clone())
                .stated_total(self.step.stated.and_then(Usage::total));
            emit(emitter, call, out);
        }
    }
}

impl Step {
    fn call_key(&self) -> Option<Key> {
        Some(Key::new(self.id.as_deref()?).nth(self.usage_records))
    }
}

/// The harness writes four zeros where the provider sent no counts.
pub fn emit(emitter: Emitter<'static>, mut call: ModelResponse<'_>, out: &mut Sink<'_>) {
    if call.usage.total() > Some(0) {
        return emitter.emit(call, None, out);
    }
    call.usage = Usage::new();
    emitter.emit(call, None, out);
    emitter.gap(Lack::Usage, "the usage of a reply that was cut short, imported or unmetered", out);
}

fn lanes(at: At, path: &'static str, tokens: &Spanned<'_, Tokens>, out: &mut Sink<'_>) -> Usage {
    let usage = Usage::new()
        .input(tokens.input_other)
        .output(tokens.output)
        .cache_read(tokens.input_cache_read)
        .cache_creation(tokens.input_cache_creation);
    let found = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
    out.check_usage_if_incomplete(at, tokens.raw, &UsageKeys::new(path, LANES), &found);
    usage
}
