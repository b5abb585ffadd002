//! Tool calls that wait for their results.
//!
//! A call that is refused, or fails before it runs, may get no `tool_result` line. Its only outcome
//! is then a `tool_call` event, which in older releases names no call id. Other calls have such an
//! event too, before their result, so a failure is held until the model's next reply.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{Event, Status, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Key, Sink, Str};

use crate::record::{FunctionCall, Line, Millis, Telemetry};
use crate::tool;

/// How a result stands to the calls so far.
pub enum Answered {
    /// The key of its call, and the duration in the call's event.
    Call(Key, Option<Millis>),
    /// Its call is lost, or is written later.
    Nothing,
    /// Its call's event has given the result.
    Already,
}

struct Open {
    key: Key,
    duration: Option<Millis>,
}

/// A call of the latest reply that has had no event yet.
struct Unreported {
    id: Str<'static>,
    name: Key,
    arguments: Option<Key>,
}

struct Failure {
    at: At,
    call: Key,
    event: Event<'static>,
}

/// Each map and set goes by the call's id.
#[derive(Default)]
pub struct OpenCalls {
    open: HashMap<Key, Open>,
    early_results: HashSet<Key>,
    failed_by_event: HashSet<Key>,
    unreported: Vec<Unreported>,
    failures: Vec<Failure>,
}

impl OpenCalls {
    pub fn call(&mut self, id: &str, key: Key, call: &FunctionCall<'_>) {
        let id_key = Key::new(id);
        self.failed_by_event.remove(&id_key);
        self.open.insert(id_key, Open { key, duration: None });
        if !self.early_results.remove(&id_key) {
            let (name, arguments) = (Key::new(&call.name), arguments_key(call.args));
            self.unreported.push(Unreported { id: id.to_owned().into(), name, arguments });
        }
    }

    pub fn result(&mut self, id: &str) -> Answered {
        let id = Key::new(id);
        if let Some(open) = self.open.remove(&id) {
            Answered::Call(open.key, open.duration)
        } else if self.failed_by_event.remove(&id) {
            Answered::Already
        } else {
            self.early_results.insert(id);
            Answered::Nothing
        }
    }

    /// The `tool_call` event of one of the main agent's calls.
    pub fn event(&mut self, at: At, line: &Line<'_>, event: &Telemetry<'_>, out: &mut Sink<'_>) {
        out.skip(at, "repeated-call");
        if let Some(open) = event.call_id.as_ref().and_then(|id| self.open.get_mut(&Key::new(id))) {
            open.duration = event.duration_ms;
        }
        let Some(index) = self.call_of(event) else { return };
        let id = self.unreported.remove(index).id;
        let call = Key::new(&id);
        if let Some(open) = self.open.get(&call)
            && tool::recorded(event.status) == Status::Failed
        {
            let result = ToolResult::new(id, Status::Failed).duration_ms(event.duration_ms);
            let text = event.error.map(|error| out.keep(&error.to_text()));
            let event = Event::new(open.key, result).time(line.timestamp).text(text);
            self.failures.push(Failure { at, call, event });
        }
    }

    /// Without an id, it is the first call of that tool with the same arguments. The harness may
    /// have changed those, and then the order decides.
    fn call_of(&self, event: &Telemetry<'_>) -> Option<usize> {
        let calls = || self.unreported.iter();
        if let Some(id) = &event.call_id {
            return calls().position(|call| call.id == *id);
        }
        let name = Key::new(event.function_name.as_ref()?);
        let arguments = arguments_key(event.function_args);
        calls()
            .position(|call| call.name == name && call.arguments == arguments)
            .or_else(|| calls().position(|call| call.name == name))
    }

    /// The model has replied again, or the file has ended, so no result is still to come.
    pub fn end_round(&mut self, out: &mut Sink<'_>) {
        self.unreported.clear();
        for Failure { at, call, event } in self.failures.drain(..) {
            if self.open.remove(&call).is_some() {
                self.failed_by_event.insert(call);
                out.emit(at, event);
            }
        }
    }
}

fn arguments_key(arguments: Option<Raw<'_>>) -> Option<Key> {
    arguments.map(|arguments| Key::new(arguments.as_str()))
}
