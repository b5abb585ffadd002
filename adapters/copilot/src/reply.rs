//! Groups an agent's records into model calls.
//!
//! A call is a `session.usage_record`, where the release writes one, and then one or more
//! `assistant.message`s. The first of these records gives the `model_response`.

use harnesslens_adapter_api::event::{AssistantMessage, Purpose, Thinking};
use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{Emitter, Sink, Text, skip_reason};

use crate::call::{Unmetered, UnmeteredCalls, UsageTracker};
use crate::compaction::Compactions;
use crate::record::{Reasoning, ReasoningBlock, Reply, Tokens};
use crate::{billing, mend, usage};

/// One agent's replies.
#[derive(Default)]
pub(crate) struct Replies {
    pub unmetered: UnmeteredCalls,
    /// The start of a turn whose call has not been recorded yet.
    pub awaited: Option<Emitter<'static>>,
    /// Whether an earlier reply bore the marks of a model call.
    marks_calls: bool,
    call: CallProgress,
    /// The id of the latest call, or empty.
    response_id: String,
    /// The id of the latest call outside the conversation.
    side_call_id: Option<String>,
    /// Reasoning can be logged twice in a turn. The form that comes first is the one that is read.
    reasoning: Option<ReasoningForm>,
}

/// What has been seen of the turn's latest call.
#[derive(Default, PartialEq)]
enum CallProgress {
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
    pub(crate) fn begin_turn(&mut self) {
        self.call = CallProgress::Nothing;
        self.reasoning = None;
        self.response_id.clear();
    }

    pub(crate) fn usage_record(
        &mut self,
        emitter: Emitter<'static>,
        tokens: &Spanned<'_, Tokens<'_>>,
        compactions: &mut Compactions,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) {
        let usage = usage::lanes(emitter.at, tokens, &usage::CALL_KEYS, out);
        tracker.ledger.metered_call(tokens.model.as_deref(), usage);
        tracker.ledger.charged(tokens.nano_credits());
        tracker.store.note_usage_record();
        if let Some(quotas) = tokens.quota_snapshots.filter(|_| out.wants().plan_limits) {
            billing::report_quotas(emitter, quotas, out);
        }
        let purpose = match tokens.interaction_type.as_deref() {
            Some("conversation-compaction") => Some(Purpose::Compaction),
            Some("conversation-sampling" | "conversation-background") => Some(Purpose::Other),
            _ => None,
        };
        if purpose == Some(Purpose::Compaction) && !compactions.usage_record(usage) {
            mend::repeated_call(emitter, out);
            return emitter.skip(skip_reason::ECHO, out);
        }
        if purpose.is_some() {
            self.side_call_id = tokens.api_call_id.as_deref().map(str::to_owned);
        } else {
            self.call = CallProgress::UsageRecord;
            self.awaited = None;
            tokens.api_call_id.as_deref().unwrap_or_default().clone_into(&mut self.response_id);
        }
        emitter.emit(usage::response(usage, tokens).purpose(purpose), None, out);
    }

    /// Emits all but the tool calls of `reply`, and returns the id of the call that it is part of.
    pub(crate) fn message(
        &mut self,
        emitter: Emitter<'static>,
        reply: &Reply<'_>,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) -> Option<&str> {
        self.awaited = None;
        if self.is_written_by_harness(reply) {
            self.begin_turn();
        } else {
            self.count_call(emitter, reply, tracker, out);
        }
        emitter.skip(skip_reason::EMPTY, out);
        self.reasoning_in_message(emitter, reply, out);
        if let Some(text) = reply.content.as_ref().filter(|text| !text.is_empty()) {
            emitter.emit(AssistantMessage::new().response_id(self.id()), Some(text.into()), out);
        }
        self.id()
    }

    pub(crate) fn reasoning(
        &mut self,
        emitter: Emitter<'static>,
        data: Reasoning<'_>,
        out: &mut Sink<'_>,
    ) {
        if self.reads(ReasoningForm::OwnRecord) {
            emitter.emit(Thinking::new().response_id(self.id()), data.content, out);
        } else {
            emitter.skip(skip_reason::ECHO, out);
        }
    }

    fn id(&self) -> Option<&str> {
        Some(self.response_id.as_str()).filter(|id| !id.is_empty())
    }

    /// The harness writes a reply itself to fetch a background agent's answer. It lacks the marks
    /// of a model call, but so do all the replies of the earliest releases.
    fn is_written_by_harness(&mut self, reply: &Reply<'_>) -> bool {
        let is_marked = self.call == CallProgress::UsageRecord
            || reply.api_call_id.is_some()
            || reply.model.is_some()
            || reply.output_tokens.is_some()
            || reply.interaction_id.is_some();
        self.marks_calls |= is_marked;
        self.marks_calls && !is_marked
    }

    fn count_call(
        &mut self,
        emitter: Emitter<'static>,
        reply: &Reply<'_>,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) {
        let id = reply.api_call_id.as_deref().or(reply.message_id.as_deref());
        let is_counted = match std::mem::replace(&mut self.call, CallProgress::Message) {
            CallProgress::Nothing => false,
            CallProgress::UsageRecord => true,
            CallProgress::Message => {
                (id.is_some() && id == self.id()) || reply.chunk_index > Some(0)
            }
        };
        if is_counted {
            return;
        }
        id.unwrap_or_default().clone_into(&mut self.response_id);
        if id.is_none() || id != self.side_call_id.as_deref() {
            let response_id = id.map(str::to_owned);
            let call = Unmetered { emitter, response_id, output: reply.output_tokens };
            self.unmetered.add(call, reply.model.as_deref(), tracker, out);
        }
    }

    fn reads(&mut self, form: ReasoningForm) -> bool {
        *self.reasoning.get_or_insert(form) == form
    }

    fn reasoning_in_message(
        &mut self,
        emitter: Emitter<'static>,
        reply: &Reply<'_>,
        out: &mut Sink<'_>,
    ) {
        let blocks = reply.reasoning_blocks.as_ref().and_then(|all| all.blocks.as_deref());
        let blocks = blocks.unwrap_or_default();
        for (index, block) in (0..).zip(blocks) {
            let shape = block.shape.as_deref().unwrap_or("untyped");
            if !matches!(shape, "thinking" | "redacted_thinking" | "reasoning") {
                let name = format!("reasoningBlocks/{shape}");
                emitter.nth(index).unknown(&name, out);
            }
        }
        // The blocks repeat `reasoningText`. Encrypted reasoning has neither, and no size.
        let text = reply.reasoning_text.as_ref().filter(|text| !text.is_empty()).map(Text::from);
        let text = text.or_else(|| Text::join(blocks.iter().flat_map(readable_parts)));
        let has_reasoned = text.is_some() || reply.reasoning_opaque.is_some() || !blocks.is_empty();
        if has_reasoned && self.reads(ReasoningForm::InMessage) {
            emitter.emit(Thinking::new().response_id(self.id()), text, out);
        }
    }
}

fn readable_parts<'a>(block: &'a ReasoningBlock<'_>) -> impl Iterator<Item = Text<'a>> {
    let summary = block.summary.iter().flatten().filter_map(|part| part.text.as_ref());
    block.thinking.iter().chain(summary).map(Text::from)
}
