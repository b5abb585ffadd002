//! The main agent's model calls.
//!
//! Every call is an `api_response` event. A reply follows with the same counts and no id that
//! joins the two, while a compaction call or a side query has no reply. So an event waits here
//! until a later line shows what it was for.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Event, Kind, ModelResponse, Purpose};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Str, Timestamp, Usage};

use crate::record::{Line, Telemetry};
use crate::usage::Tokens;

/// Far more events than stand between a call and its reply.
const MAX_WAITING: usize = 64;
/// Less than a person needs to answer.
const AT_ONCE_MS: u64 = 2000;

struct Waiting {
    at: At,
    key: Key,
    time: Option<Timestamp>,
    tokens: Tokens,
    response: ModelResponse<'static>,
}

impl Waiting {
    fn emit(self, out: &mut Sink<'_>) {
        self.tokens.emit(self.at, Event::new(self.key, self.response).time(self.time), out);
    }

    fn emit_for(mut self, purpose: Purpose, out: &mut Sink<'_>) {
        self.response.purpose = Some(purpose);
        self.emit(out);
    }
}

#[derive(Default)]
pub struct Calls {
    waiting: VecDeque<Waiting>,
}

impl Calls {
    pub fn event(
        &mut self,
        at: At,
        line: &Line<'_>,
        event: &Telemetry<'_>,
        tokens: Tokens,
        out: &mut Sink<'_>,
    ) {
        let id = event.response_id.as_ref().filter(|id| !id.is_empty()).unwrap_or(&line.uuid);
        let response = ModelResponse::new(tokens.lanes())
            .response_id(Some(id.clone().into_owned()))
            .model(event.model.clone().map(Str::into_owned))
            .duration_ms(event.duration_ms);
        let (key, time) = (Key::new(&line.uuid), line.timestamp);
        self.waiting.push_back(Waiting { at, key, time, tokens, response });
        if self.waiting.len() > MAX_WAITING
            && let Some(oldest) = self.waiting.pop_front()
        {
            oldest.emit_for(Purpose::Other, out);
        }
    }

    /// Emits the call that gave the reply `line`, and returns its id.
    pub fn reply<'a>(&mut self, at: At, line: &Line<'a>, out: &mut Sink<'_>) -> Option<Str<'a>> {
        let tokens = line.usage_metadata.as_ref().map(|usage| Tokens::of_reply(usage, at, out));
        let agrees = |call: &Waiting| tokens.is_none_or(|tokens| tokens.agrees_with(call.tokens));
        let index = self.waiting.iter().rposition(agrees).or(self.waiting.len().checked_sub(1));
        let own = index.and_then(|index| self.waiting.remove(index));
        self.set_aside(out);
        if let Some(mut call) = own {
            call.response.context_window = line.context_window_size;
            let id = call.response.response_id.clone();
            call.emit(out);
            return id;
        }
        let response = ModelResponse::new(tokens.map_or(Usage::new(), Tokens::lanes))
            .response_id(Some(&line.uuid))
            .model(line.model.as_ref())
            .context_window(line.context_window_size);
        let call = Event::new(Key::new(&line.uuid), response).time(line.timestamp);
        match tokens {
            Some(tokens) => tokens.emit(at, call, out),
            None => {
                out.missing(at, "usageMetadata");
                out.emit(at, call);
            }
        }
        Some(line.uuid.clone())
    }

    /// The last call wrote the summary of the compaction `line`.
    pub fn compaction(&mut self, at: At, line: &Line<'_>, out: &mut Sink<'_>) {
        let summary = self.waiting.pop_back();
        self.set_aside(out);
        match summary {
            Some(call) => call.emit_for(Purpose::Compaction, out),
            None => out.gap(at, uncounted_call(line, "the usage of a compaction call")),
        }
    }

    /// A compaction has called no model.
    pub fn fast_compaction(&mut self, out: &mut Sink<'_>) {
        // Stored exports take the last call for the compaction's.
        if let Some(last) = self.waiting.back() {
            out.retract(Kind::ModelResponse, last.key, last.time);
        }
        self.set_aside(out);
    }

    /// Whether a call that had no reply ended just before `line`.
    pub fn has_just_ended(&self, line: &Line<'_>) -> bool {
        let wait = self.waiting.back().and_then(|call| line.timestamp?.since(call.time?));
        wait.is_some_and(|wait| wait <= AT_ONCE_MS)
    }

    /// The conversation has moved on, so the calls that still wait were no part of it.
    pub fn set_aside(&mut self, out: &mut Sink<'_>) {
        self.waiting.drain(..).for_each(|call| call.emit_for(Purpose::Other, out));
    }

    /// The file has ended, perhaps just before a reply.
    pub fn finish(self, out: &mut Sink<'_>) {
        self.waiting.into_iter().for_each(|call| call.emit(out));
    }
}

/// The gap of a call that `line` shows to have happened, and that has no event.
pub fn uncounted_call(line: &Line<'_>, what: &'static str) -> Gap {
    Gap::new(Key::new(&line.uuid), Lack::Call, what).time(line.timestamp)
}
