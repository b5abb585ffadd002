//! The model's messages, each written again as its tool calls are scheduled and finished.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{AssistantMessage, Kind, ModelResponse, Thinking};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Key, Lack, Sink, Str, Text, Usage};

use crate::record::{Call, CallStatus, Content, Message};
use crate::stamp::Stamp;
use crate::tool::{self, Tool};
use crate::usage;

/// A subagent that a call has started.
pub struct Spawn<'a> {
    pub agent_id: Str<'a>,
    pub call_id: Str<'a>,
    pub agent_type: Option<Str<'a>>,
}

/// What the latest version of a message says about its model call.
enum Billed {
    Usage(Usage),
    /// Every count is zero, which the harness writes where the server sent none.
    Zeros,
    /// `tokens` is null: the reply ended before the server had counted.
    Unrecorded,
    /// The key itself is gone.
    Missing,
}

struct Pending {
    stamp: Stamp,
    id: Str<'static>,
    model: Option<Str<'static>>,
    billed: Billed,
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
        stamp: &Stamp,
        message: &'m Message<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) -> Vec<Spawn<'m>> {
        out.skip(stamp.at, "empty");
        self.words(stamp, message, out);
        self.bill(stamp, message, raw, out);
        let calls = message.tool_calls.iter().flatten();
        calls.filter_map(|call| self.call(stamp, &message.id, call, out)).collect()
    }

    /// A `user` message repeats the results. It counts for a call that was never rewritten.
    pub fn results(&mut self, stamp: &Stamp, content: &Content<'_>, out: &mut Sink<'_>) {
        out.skip(stamp.at, "repeated-result");
        for response in content.responses() {
            if let Some(id) = &response.id
                && let Some((key, tool)) = self.open.remove(&Key::new(id))
            {
                let (result, text) = tool.result(id, None, Some(response));
                stamp.keyed(key).emit(result, text, out);
            }
        }
    }

    /// The message `key` is in hand, so any other has had its last version.
    pub fn turn_to(&mut self, key: Key, out: &mut Sink<'_>) {
        if self.pending.as_ref().is_some_and(|pending| pending.stamp.key != key) {
            self.finish(out);
        }
    }

    pub fn finish(&mut self, out: &mut Sink<'_>) {
        let Some(Pending { stamp, id, model, billed }) = self.pending.take() else { return };
        let usage = match billed {
            Billed::Usage(usage) => usage,
            Billed::Zeros => Usage::new(),
            Billed::Unrecorded => return stamp.gap(Lack::Call, "the usage of a reply", out),
            Billed::Missing => return out.missing(stamp.at, "tokens"),
        };
        self.emitted.insert(stamp.key);
        stamp.emit(ModelResponse::new(usage).response_id(Some(id)).model(model), None, out);
        if matches!(billed, Billed::Zeros) {
            stamp.gap(Lack::Usage, "the usage of a reply", out);
            // Stored exports hold the zeros.
            out.retract(Kind::ModelResponse, stamp.key, stamp.time);
        }
    }

    fn words(&mut self, stamp: &Stamp, message: &Message<'_>, out: &mut Sink<'_>) {
        let listed = message.thoughts.iter().flatten();
        let listed = listed.flat_map(|thought| [&thought.subject, &thought.description]);
        // After a resume the parts repeat the thoughts.
        let parts = message.content.parts().filter(|part| part.is_thought());
        let thinking = Text::join(listed.flatten().filter(|text| !text.is_empty()).cloned())
            .or_else(|| Text::join(parts.filter_map(|part| part.text.clone())));
        if thinking.is_some() && self.emitted.insert(stamp.key.nth(0)) {
            stamp.emit(Thinking::new().response_id(Some(&message.id)), thinking, out);
        }
        let answer = Text::join(message.content.texts());
        if answer.is_some() && self.emitted.insert(stamp.key.nth(1)) {
            stamp.emit(AssistantMessage::new().response_id(Some(&message.id)), answer, out);
        }
    }

    fn bill(&mut self, stamp: &Stamp, message: &Message<'_>, raw: Raw<'_>, out: &mut Sink<'_>) {
        if self.emitted.contains(&stamp.key) {
            return;
        }
        let billed = match &message.tokens {
            Some(tokens) if tokens.are_zeros() => Billed::Zeros,
            Some(tokens) => Billed::Usage(usage::lanes(tokens, stamp.at, out)),
            None if self.pending.is_some() => return,
            None if json::find(raw.as_str(), &["tokens"]).is_some() => Billed::Unrecorded,
            // The harness makes up such a message for calls that it cannot attach to their reply,
            // as when the notice of their cancellation came first.
            None if message.tool_calls.is_some() && message.content.texts().next().is_none() => {
                return;
            }
            None => Billed::Missing,
        };
        match &mut self.pending {
            Some(pending) => pending.billed = billed,
            None => {
                let id = message.id.clone().into_owned();
                let model = message.model.clone().map(Str::into_owned);
                self.pending = Some(Pending { stamp: stamp.clone(), id, model, billed });
            }
        }
    }

    fn call<'m>(
        &mut self,
        stamp: &Stamp,
        response_id: &str,
        call: &'m Call<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Spawn<'m>> {
        let id = Key::new(&call.id);
        let mut stamp = stamp.keyed(stamp.key.with(id));
        if self.emitted.insert(stamp.key) {
            let tool = Tool::named(&call.name);
            let body = tool.call(call).response_id(Some(response_id));
            stamp.emit(body, call.args.map(Raw::to_text), out);
            self.open.insert(id, (stamp.key, tool));
        }

        // After a resume each call of a batch holds the responses of all.
        let own = call.result.responses().find(|it| it.id.as_ref().is_none_or(|id| *id == call.id));
        let status = call.status.filter(|&status| status != CallStatus::Unfinished);
        let &(key, tool) = self.open.get(&id)?;
        if key != stamp.key || (status.is_none() && own.is_none()) {
            return None;
        }
        self.open.remove(&id);
        let (result, text) = tool.result(&call.id, status, own);
        let text = Text::join(text.into_iter().chain(call.result.texts()));
        stamp.time = call.timestamp.max(stamp.time);
        stamp.emit(result.child_agent_id(call.agent_id.as_ref()), text, out);
        Some(Spawn {
            agent_id: call.agent_id.clone()?,
            call_id: call.id.clone(),
            agent_type: tool::agent_type(call),
        })
    }
}
