//! Tool calls that wait for their results.
//!
//! A call that is refused, or fails before it runs, may get no `tool_result` line. Its only outcome
//! is then a `tool_call` event, which in older releases names no call id. Other calls have such an
//! event too, before their result, so a failure is held until the model's next reply.

use std::collections::{HashMap, HashSet};
use std::mem;

use harnesslens_adapter_api::event::{Event, Status, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Key, Sink, Str, Text, Timestamp};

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

/// A call of the latest reply.
struct Recent {
    id: Str<'static>,
    name: Key,
    arguments: Option<Key>,
    has_event: bool,
}

struct Failure {
    at: At,
    /// An index into the recent calls.
    call: usize,
    time: Option<Timestamp>,
    duration: Option<Millis>,
    text: Option<Text<'static>>,
}

/// Each map and set goes by the call's id.
#[derive(Default)]
pub struct OpenCalls {
    open: HashMap<Key, Open>,
    early_results: HashSet<Key>,
    failed_by_event: HashSet<Key>,
    recent: Vec<Recent>,
    /// Those of the recent calls whose result says that they succeeded.
    succeeded: HashSet<Key>,
    failures: Vec<Failure>,
}

impl OpenCalls {
    pub fn call(&mut self, id: &str, key: Key, call: &FunctionCall<'_>) {
        let id_key = Key::new(id);
        self.failed_by_event.remove(&id_key);
        self.open.insert(id_key, Open { key, duration: None });
        if !self.early_results.remove(&id_key) {
            let (name, arguments) = (Key::new(&call.name), arguments_key(call.args));
            self.recent.push(Recent {
                id: id.to_owned().into(),
                name,
                arguments,
                has_event: false,
            });
        }
    }

    pub fn result(&mut self, id: &str, recorded: Status) -> Answered {
        let id = Key::new(id);
        if recorded == Status::Ok {
            self.succeeded.insert(id);
        }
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
        let Some(call) = self.call_of(event) else { return };
        self.recent[call].has_event = true;
        if tool::recorded(event.status) == Status::Failed {
            let text = event.error.map(|error| out.keep(&error.to_text()));
            let (time, duration) = (line.timestamp, event.duration_ms);
            self.failures.push(Failure { at, call, time, duration, text });
        }
    }

    /// Without an id, it is the first call of that tool with the same arguments. The harness may
    /// have changed those, and then the order decides.
    fn call_of(&self, event: &Telemetry<'_>) -> Option<usize> {
        let first = |fits: &dyn Fn(&Recent) -> bool| {
            self.recent.iter().position(|call| !call.has_event && fits(call))
        };
        if let Some(id) = &event.call_id {
            return first(&|call| call.id == *id);
        }
        let name = Key::new(event.function_name.as_ref()?);
        let arguments = arguments_key(event.function_args);
        first(&|call| call.name == name && call.arguments == arguments)
            .or_else(|| first(&|call| call.name == name))
    }

    /// The call that failed, where an event was matched to `call`. If that one has succeeded, the
    /// event was about another with the same tool and arguments.
    fn failed<'a>(&'a self, call: &'a Recent) -> Option<&'a Recent> {
        if !self.succeeded.contains(&Key::new(&call.id)) {
            return Some(call);
        }
        self.recent.iter().find(|twin| {
            (twin.name, twin.arguments) == (call.name, call.arguments)
                && self.open.contains_key(&Key::new(&twin.id))
        })
    }

    /// The model has replied again, or the file has ended, so no result is still to come.
    pub fn end_round(&mut self, out: &mut Sink<'_>) {
        let mut failures = mem::take(&mut self.failures);
        // A failure that needs another call gets one of those that the rest have left.
        failures.sort_by_key(|it| self.succeeded.contains(&Key::new(&self.recent[it.call].id)));
        for Failure { at, call, time, duration, text } in failures {
            let Some(id) = self.failed(&self.recent[call]).map(|call| call.id.clone()) else {
                continue;
            };
            if let Some(open) = self.open.remove(&Key::new(&id)) {
                self.failed_by_event.insert(Key::new(&id));
                let result = ToolResult::new(id, Status::Failed).duration_ms(duration);
                out.emit(at, Event::new(open.key, result).time(time).text(text));
            }
        }
        self.recent.clear();
        self.succeeded.clear();
    }
}

fn arguments_key(arguments: Option<Raw<'_>>) -> Option<Key> {
    arguments.map(|arguments| Key::new(arguments.as_str()))
}
