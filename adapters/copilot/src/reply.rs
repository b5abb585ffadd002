//! Groups an agent's records into model calls.
//!
//! A call is a `session.usage_record`, where the release writes one, and then one or more
//! `assistant.message`s. The first of these records gives the `model_response`.

use harnesslens_adapter_api::event::{AssistantMessage, ModelResponse, Thinking};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{Sink, Text, Usage};

use crate::record::{Reasoning, ReasoningBlock, Reply, Tokens};
use crate::stamp::Stamp;
use crate::usage::{self, Ledger};

/// One agent's replies.
#[derive(Default)]
pub(crate) struct Replies {
    /// The selected model, for releases whose replies name none.
    selected: Option<String>,
    /// Whether an earlier reply bore the marks of a model call.
    marks_calls: bool,
    call: Call,
    /// The id of the latest call, or empty.
    response_id: String,
    /// Reasoning can be logged twice in a turn. The form that comes first is the one that is read.
    reasoning: Option<ReasoningForm>,
}

/// What has been seen of the turn's latest call.
#[derive(Default, PartialEq)]
enum Call {
    #[default]
    Nothing,
    UsageRecord,
    Message,
}

#[derive(Clone, Copy, PartialEq)]
enum ReasoningForm {
    InMessage,
    OwnRecord,
}

impl Replies {
    pub(crate) fn select(&mut self, model: Option<&str>) {
        if let Some(model) = model {
            self.selected = (model != "auto").then(|| model.to_owned());
        }
    }

    pub(crate) fn begin_turn(&mut self) {
        (self.call, self.reasoning) = (Call::Nothing, None);
        self.response_id.clear();
    }

    pub(crate) fn usage_record(
        &mut self,
        stamp: Stamp,
        tokens: &Spanned<'_, Tokens<'_>>,
        ledger: &mut Ledger,
        out: &mut Sink<'_>,
    ) {
        let usage = usage::lanes(stamp.at, tokens, &usage::CALL_KEYS, out);
        ledger.metered_call(tokens.model.as_deref(), usage);
        self.call = Call::UsageRecord;
        tokens.api_call_id.as_deref().unwrap_or_default().clone_into(&mut self.response_id);
        stamp.emit(usage::response(usage, tokens), None, out);
    }

    /// Emits all but the tool calls of `reply`, and returns the id of the call that it is part of.
    pub(crate) fn message(
        &mut self,
        stamp: Stamp,
        reply: &Reply<'_>,
        ledger: &mut Ledger,
        out: &mut Sink<'_>,
    ) -> Option<&str> {
        if self.is_written_by_harness(reply) {
            self.begin_turn();
        } else {
            self.count_call(stamp, reply, ledger, out);
        }
        out.skip(stamp.at, "empty");
        self.reasoning_in_message(stamp, reply, out);
        if let Some(text) = reply.content.as_ref().filter(|text| !text.is_empty()) {
            stamp.emit(AssistantMessage::new().response_id(self.id()), Some(text.into()), out);
        }
        self.id()
    }

    pub(crate) fn reasoning(&mut self, stamp: Stamp, data: Reasoning<'_>, out: &mut Sink<'_>) {
        if self.reads(ReasoningForm::OwnRecord) {
            stamp.emit(Thinking::new().response_id(self.id()), data.content, out);
        } else {
            out.skip(stamp.at, "echo");
        }
    }

    fn id(&self) -> Option<&str> {
        Some(self.response_id.as_str()).filter(|id| !id.is_empty())
    }

    /// The harness writes a reply itself to fetch a background agent's answer. It lacks the marks
    /// of a model call, but so do all the replies of the earliest releases.
    fn is_written_by_harness(&mut self, reply: &Reply<'_>) -> bool {
        let is_marked = self.call == Call::UsageRecord
            || reply.api_call_id.is_some()
            || reply.model.is_some()
            || reply.output_tokens.is_some()
            || reply.interaction_id.is_some();
        self.marks_calls |= is_marked;
        self.marks_calls && !is_marked
    }

    fn count_call(
        &mut self,
        stamp: Stamp,
        reply: &Reply<'_>,
        ledger: &mut Ledger,
        out: &mut Sink<'_>,
    ) {
        let id = reply.api_call_id.as_deref().or(reply.message_id.as_deref());
        let is_counted = match std::mem::replace(&mut self.call, Call::Message) {
            Call::Nothing => false,
            Call::UsageRecord => true,
            Call::Message => (id.is_some() && id == self.id()) || reply.chunk_index > Some(0),
        };
        if is_counted {
            return;
        }
        id.unwrap_or_default().clone_into(&mut self.response_id);
        let model = reply.model.as_deref().or(self.selected.as_deref());
        let usage = Usage::new().output(reply.output_tokens);
        ledger.unmetered_call(model, usage);
        stamp.emit(ModelResponse::new(usage).response_id(id).model(model), None, out);
    }

    fn reads(&mut self, form: ReasoningForm) -> bool {
        *self.reasoning.get_or_insert(form) == form
    }

    fn reasoning_in_message(&mut self, stamp: Stamp, reply: &Reply<'_>, out: &mut Sink<'_>) {
        let blocks = reply.reasoning_blocks.as_ref().and_then(|all| all.blocks.as_deref());
        let blocks = blocks.unwrap_or_default();
        for (index, block) in (0..).zip(blocks) {
            let shape = block.shape.as_deref().unwrap_or("untyped");
            if !matches!(shape, "thinking" | "redacted_thinking" | "reasoning") {
                let name = format!("reasoningBlocks/{shape}");
                out.unknown(stamp.at, stamp.key.nth(index), stamp.time, &name);
            }
        }
        // The blocks repeat `reasoningText`. Encrypted reasoning has neither, and no size.
        let text = reply.reasoning_text.as_ref().filter(|text| !text.is_empty()).map(Text::from);
        let text = text.or_else(|| Text::join(blocks.iter().flat_map(readable_parts)));
        let has_reasoned = text.is_some() || reply.reasoning_opaque.is_some() || !blocks.is_empty();
        if has_reasoned && self.reads(ReasoningForm::InMessage) {
            stamp.emit(Thinking::new().response_id(self.id()), text, out);
        }
    }
}

fn readable_parts<'a>(block: &'a ReasoningBlock<'_>) -> impl Iterator<Item = Text<'a>> {
    let summary = block.summary.iter().flatten().filter_map(|part| part.text.as_ref());
    block.thinking.iter().chain(summary).map(Text::from)
}
