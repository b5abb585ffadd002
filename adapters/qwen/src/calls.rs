//! The main agent's model calls.
//!
//! Every call is an `api_response` event. A reply follows with the same counts and no id that
//! joins the two, while a compaction call or a side query has no reply. So an event waits here
//! until a later line shows what it was for.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Kind, ModelResponse, Purpose};
use harnesslens_adapter_api::{Emitter, Lack, Sink, Str, Usage};

use crate::record::{Line, Telemetry};
use crate::usage::Tokens;

/// Bounds memory. Far fewer events than this come between a call and its reply.
const MAX_WAITING: usize = 64;
/// A prompt that follows a call within this time is too quick to have been typed.
const AT_ONCE_MS: u64 = 2000;

struct WaitingCall {
    emitter: Emitter<'static>,
    tokens: Tokens,
    response: ModelResponse<'static>,
}

impl WaitingCall {
    fn emit(self, out: &mut Sink<'_>) {
        self.tokens.emit(self.emitter, self.response, out);
    }

    fn emit_for(mut self, purpose: Purpose, out: &mut Sink<'_>) {
        self.response.purpose = Some(purpose);
        self.emit(out);
    }
}

#[derive(Default)]
pub struct ModelCalls {
    waiting: VecDeque<WaitingCall>,
}

impl ModelCalls {
    pub fn event(
        &mut self,
        emitter: Emitter<'static>,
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

        self.waiting.push_back(WaitingCall { emitter, tokens, response });
        if self.waiting.len() > MAX_WAITING
            && let Some(oldest) = self.waiting.pop_front()
        {
            oldest.emit_for(Purpose::Other, out);
        }
    }

    /// Emits the call that gave the reply `line`, and returns its id.
    pub fn reply<'a>(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'a>,
        out: &mut Sink<'_>,
    ) -> Option<Str<'a>> {
        let tokens =
            line.usage_metadata.as_ref().map(|usage| Tokens::from_reply(usage, emitter.at, out));
        let agreeing = self
            .waiting
            .iter()
            .rposition(|call| tokens.is_none_or(|tokens| tokens.agrees_with(call.tokens)));
        let index = agreeing.or(self.waiting.len().checked_sub(1));
        let own = index.and_then(|index| self.waiting.remove(index));
        self.flush_side_calls(out);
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

        match tokens {
            Some(tokens) => tokens.emit(emitter, response, out),
            None => {
                out.missing(emitter.at, "usageMetadata");
                emitter.emit(response, None, out);
            }
        }
        Some(line.uuid.clone())
    }

    /// The last call wrote the summary of a compaction.
    pub fn compaction(&mut self, emitter: Emitter<'_>, out: &mut Sink<'_>) {
        let summary = self.waiting.pop_back();
        self.flush_side_calls(out);
        match summary {
            Some(call) => call.emit_for(Purpose::Compaction, out),
            None => emitter.gap(Lack::Call, "the usage of a compaction call", out),
        }
    }

    /// A compaction has called no model.
    pub fn fast_compaction(&mut self, out: &mut Sink<'_>) {
        // Stored exports take the last call for the compaction's.
        if let Some(last) = self.waiting.back() {
            last.emitter.retract(Kind::ModelResponse, out);
        }
        self.flush_side_calls(out);
    }

    /// Whether a call that had no reply ended just before `line`.
    pub fn has_just_ended(&self, line: &Line<'_>) -> bool {
        let wait = self.waiting.back().and_then(|call| line.timestamp?.since(call.emitter.time?));
        wait.is_some_and(|wait| wait <= AT_ONCE_MS)
    }

    /// Emits the waiting calls as side queries, once a later line shows that they get no reply.
    pub fn flush_side_calls(&mut self, out: &mut Sink<'_>) {
        for call in self.waiting.drain(..) {
            call.emit_for(Purpose::Other, out);
        }
    }

    /// The file has ended, perhaps just before a reply.
    pub fn finish(self, out: &mut Sink<'_>) {
        for call in self.waiting {
            call.emit(out);
        }
    }
}
