//! The model's messages, each written again as its tool calls are scheduled and finished.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{AssistantMessage, Kind, ModelResponse, Thinking};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink, Str, Text, Usage, skip_reason};

use crate::details::HeldEmitter;
use crate::record::{Call, CallStatus, Content, Message};
use crate::tool::{self, Tool};
use crate::usage;

/// A subagent that a call has started.
pub struct Spawn<'a> {
    pub agent_id: Str<'a>,
    pub call_id: Str<'a>,
    pub agent_type: Option<Str<'a>>,
}

/// What the latest version of a message says about its model call.
enum CallUsage {
    /// With the harness's own total.
    Counted(Usage, Option<u64>),
    /// Every count is zero, which the harness writes where the server sent none.
    Zeros,
    /// `tokens` is null: the reply ended before the server had counted.
    Unrecorded,
    /// The key itself is gone.
    Missing,
}

struct Pending {
    emitter: HeldEmitter,
    id: Str<'static>,
    model: Option<Str<'static>>,
    call_usage: CallUsage,
}

#[derive(Default)]
pub struct Replies {
    /// The facts that have been emitted, which every later version repeats.
    emitted: HashSet<Key>,
    /// The model call of the message that is still being written.
    pending: Option<Pending>,
    /// The calls that have no result yet, by their ids.
    open: HashMap<Key, (Key, Tool)>,
}

impl Replies {
    /// Emits what is new in this version of a reply.
    pub fn reply<'m>(
        &mut self,
        emitter: Emitter<'_>,
        message: &'m Message<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) -> Vec<Spawn<'m>> {
        emitter.skip(skip_reason::EMPTY, out);
        self.emit_texts(emitter, message, out);
        self.note_usage(emitter, message, raw, out);
        let calls = message.tool_calls.iter().flatten();
        calls.filter_map(|call| self.call(emitter, &message.id, call, out)).collect()
    }

    /// A `user` message repeats the results. They are used only for calls that have none yet.
    pub fn results(&mut self, emitter: Emitter<'_>, content: &Content<'_>, out: &mut Sink<'_>) {
        emitter.skip("repeated-result", out);
        for response in content.responses() {
            if let Some(id) = &response.id
                && let Some((key, tool)) = self.open.remove(&Key::new(id))
            {
                let (result, text) = tool.result(id, None, Some(response));
                emitter.key(key).emit(result, text, out);
            }
        }
    }

    /// Only the latest message is written again, so the usage of any other than `key` is final.
    pub fn begin_message(&mut self, key: Key, out: &mut Sink<'_>) {
        if self.pending.as_ref().is_some_and(|pending| pending.emitter.get().key != key) {
            self.finish(out);
        }
    }

    pub fn finish(&mut self, out: &mut Sink<'_>) {
        let Some(Pending { emitter, id, model, call_usage }) = self.pending.take() else { return };
        let emitter = emitter.get();
        let call = match call_usage {
            CallUsage::Counted(usage, total) => ModelResponse::new(usage).stated_total(total),
            CallUsage::Zeros => ModelResponse::new(Usage::new()),
            CallUsage::Unrecorded => return emitter.gap(Lack::Call, "the usage of a reply", out),
            CallUsage::Missing => return out.missing(emitter.at, "tokens"),
        };
        self.emitted.insert(emitter.key);
        emitter.emit(call.response_id(Some(id)).model(model), None, out);
        if matches!(call_usage, CallUsage::Zeros) {
            emitter.gap(Lack::Usage, "the usage of a reply", out);
            // Stored exports hold the zeros.
            emitter.retract(Kind::ModelResponse, out);
        }
    }

    fn emit_texts(&mut self, emitter: Emitter<'_>, message: &Message<'_>, out: &mut Sink<'_>) {
        let listed = message.thoughts.iter().flatten();
        let listed = listed.flat_map(|thought| [&thought.subject, &thought.description]);
        // After a resume the parts repeat the thoughts.
        let parts = message.content.parts().filter(|part| part.is_thought());
        let thinking = Text::join(listed.flatten().filter(|text| !text.is_empty()).cloned())
            .or_else(|| Text::join(parts.filter_map(|part| part.text.clone())));
        if thinking.is_some() && self.emitted.insert(emitter.key.nth(0)) {
            emitter.emit(Thinking::new().response_id(Some(&message.id)), thinking, out);
        }
        let answer = Text::join(message.content.texts());
        if answer.is_some() && self.emitted.insert(emitter.key.nth(1)) {
            emitter.emit(AssistantMessage::new().response_id(Some(&message.id)), answer, out);
        }
    }

    fn note_usage(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) {
        if self.emitted.contains(&emitter.key) {
            return;
        }
        let call_usage = match &message.tokens {
            Some(tokens) if tokens.are_zeros() => CallUsage::Zeros,
            Some(tokens) => {
                CallUsage::Counted(usage::lanes(tokens, emitter.at, out), tokens.stated_total())
            }
            None if self.pending.is_some() => return,
            None if raw.get(&["tokens"]).is_some() => CallUsage::Unrecorded,
            // The harness makes up such a message for calls that it cannot attach to their reply,
            // as when the notice of their cancellation came first.
            None if message.tool_calls.is_some() && message.content.texts().next().is_none() => {
                return;
            }
            None => CallUsage::Missing,
        };
        match &mut self.pending {
            Some(pending) => pending.call_usage = call_usage,
            None => {
                let id = message.id.clone().into_owned();
                let model = message.model.clone().map(Str::into_owned);
                let emitter = HeldEmitter::new(emitter, raw, out);
                self.pending = Some(Pending { emitter, id, model, call_usage });
            }
        }
    }

    fn call<'m>(
        &mut self,
        emitter: Emitter<'_>,
        response_id: &str,
        call: &'m Call<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Spawn<'m>> {
        let id = Key::new(&call.id);
        let mut emitter = emitter.key(emitter.key.with(id));
        if self.emitted.insert(emitter.key) {
            let tool = Tool::from_name(&call.name);
            let body = tool.call(call).response_id(Some(response_id));
            emitter.emit(body, call.args.map(Raw::to_text), out);
            self.open.insert(id, (emitter.key, tool));
        }

        // After a resume each call of a batch holds the responses of all.
        let own = call.result.responses().find(|it| it.id.as_ref().is_none_or(|id| *id == call.id));
        let status = call.status.filter(|&status| status != CallStatus::Unfinished);
        let &(key, tool) = self.open.get(&id)?;
        if key != emitter.key || (status.is_none() && own.is_none()) {
            return None;
        }
        self.open.remove(&id);
        let (result, text) = tool.result(&call.id, status, own);
        let text = Text::join(text.into_iter().chain(call.result.texts()));
        emitter.time = call.timestamp.max(emitter.time);
        emitter.emit(result.child_agent_id(call.agent_id.as_ref()), text, out);
        Some(Spawn {
            agent_id: call.agent_id.clone()?,
            call_id: call.id.clone(),
            agent_type: tool::agent_type(call),
        })
    }
}
