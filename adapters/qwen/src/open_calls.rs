//! Tool calls that wait for their results.
//!
//! A call that is refused, or fails before it runs, may get no `tool_result` line. Its only outcome
//! is then a `tool_call` event, which in older releases names no call id. Other calls have such an
//! event too, before their result, so a failure is held until the model's next reply.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;

use harnesslens_adapter_api::event::{Status, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Key, Sink, Str, Text};

use crate::record::{FunctionCall, Millis, Telemetry};
use crate::tool;

/// Which of the calls so far a result belongs to.
pub enum ResultMatch {
    /// The key of its call, and the duration in the call's event.
    Call(Key, Option<Millis>),
    /// Its call is lost, or is written later.
    NoCall,
    /// Its call's event has given the result.
    Repeated,
}

struct OpenCall {
    key: Key,
    duration: Option<Millis>,
}

/// A call of the latest reply.
struct RecentCall {
    id: Str<'static>,
    name: Key,
    arguments: Option<Key>,
}

impl RecentCall {
    fn signs(&self) -> [Sign; 3] {
        [
            Sign::Id(Key::new(&self.id)),
            Sign::Input(self.name, self.arguments),
            Sign::Tool(self.name),
        ]
    }
}

/// Something by which an event can name its call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Id(Key),
    /// The tool's name and its arguments.
    Input(Key, Option<Key>),
    Tool(Key),
}

struct Failure {
    emitter: Emitter<'static>,
    /// An index into the recent calls.
    call: usize,

    duration: Option<Millis>,
    text: Option<Text<'static>>,
}

/// Each map and set is keyed by the call's id.
#[derive(Default)]
pub struct OpenCalls {
    open: HashMap<Key, OpenCall>,
    early_results: HashSet<Key>,
    failed_by_event: HashSet<Key>,
    recent: Vec<RecentCall>,
    /// The index of each recent call that has had no event, once with each of its signs.
    without_event: BTreeSet<(Sign, usize)>,
    /// Those of the recent calls whose result says that they succeeded.
    succeeded: HashSet<Key>,
    failures: Vec<Failure>,
}

impl OpenCalls {
    pub fn call(&mut self, id: &str, key: Key, call: &FunctionCall<'_>) {
        let id_key = Key::new(id);
        self.failed_by_event.remove(&id_key);
        self.open.insert(id_key, OpenCall { key, duration: None });
        if !self.early_results.remove(&id_key) {
            let call = RecentCall {
                id: id.to_owned().into(),
                name: Key::new(&call.name),
                arguments: arguments_key(call.args),
            };
            self.without_event.extend(call.signs().map(|sign| (sign, self.recent.len())));
            self.recent.push(call);
        }
    }

    pub fn result(&mut self, id: &str, recorded: Status) -> ResultMatch {
        let id = Key::new(id);
        if recorded == Status::Ok {
            self.succeeded.insert(id);
        }
        if let Some(open) = self.open.remove(&id) {
            ResultMatch::Call(open.key, open.duration)
        } else if self.failed_by_event.remove(&id) {
            ResultMatch::Repeated
        } else {
            self.early_results.insert(id);
            ResultMatch::NoCall
        }
    }

    /// The `tool_call` event of one of the main agent's calls.
    pub fn event(&mut self, emitter: Emitter<'static>, event: &Telemetry<'_>, out: &mut Sink<'_>) {
        emitter.skip("repeated-call", out);
        if let Some(open) = event.call_id.as_ref().and_then(|id| self.open.get_mut(&Key::new(id))) {
            open.duration = event.duration_ms;
        }
        let Some(call) = self.call_of(event) else { return };
        for sign in self.recent[call].signs() {
            self.without_event.remove(&(sign, call));
        }
        if tool::recorded(event.status) == Status::Failed {
            let text = event.error.map(|error| out.keep(&error.to_text()));
            self.failures.push(Failure { emitter, call, duration: event.duration_ms, text });
        }
    }

    /// Without an id, it is the first call of that tool with the same arguments. The harness may
    /// have changed those, and then the order decides.
    fn call_of(&self, event: &Telemetry<'_>) -> Option<usize> {
        if let Some(id) = &event.call_id {
            return self.first_without_event(Sign::Id(Key::new(id)));
        }
        let name = Key::new(event.function_name.as_ref()?);
        let arguments = arguments_key(event.function_args);
        self.first_without_event(Sign::Input(name, arguments))
            .or_else(|| self.first_without_event(Sign::Tool(name)))
    }

    fn first_without_event(&self, sign: Sign) -> Option<usize> {
        self.without_event.range((sign, 0)..=(sign, usize::MAX)).next().map(|&(_, index)| index)
    }

    /// The call that failed, where an event was matched to `call`. If that one has succeeded, the
    /// event was about another with the same tool and arguments.
    fn failed<'a>(&'a self, call: &'a RecentCall) -> Option<&'a RecentCall> {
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
        // Failures that were matched to a call that succeeded go last, and take a call that is still open.
        failures.sort_by_key(|it| self.succeeded.contains(&Key::new(&self.recent[it.call].id)));
        for Failure { emitter, call, duration, text } in failures {
            let Some(id) = self.failed(&self.recent[call]).map(|call| call.id.clone()) else {
                continue;
            };
            if let Some(open) = self.open.remove(&Key::new(&id)) {
                self.failed_by_event.insert(Key::new(&id));
                let result = ToolResult::new(id, Status::Failed).duration_ms(duration);
                emitter.key(open.key).emit(result, text, out);
            }
        }
        self.recent.clear();
        self.without_event.clear();
        self.succeeded.clear();
    }
}

fn arguments_key(arguments: Option<Raw<'_>>) -> Option<Key> {
    arguments.map(|arguments| Key::new(arguments.as_str()))
}
