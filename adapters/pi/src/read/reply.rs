//! Replies to events: a model call, with its text and its tool calls.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{AssistantMessage, ModelResponse, System, Thinking, ToolCall};
use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{Key, Lack, Sink, Str, Text, Usage, UsageKeys};

use super::emitter::MessageEmitter;
use crate::record::{Block, Message};
use crate::usage;

/// Describes a call to one of a harness's tools, from its id, name and arguments.
pub type DescribeCall = for<'a> fn(Str<'a>, &'a str, Option<Raw<'a>>) -> ToolCall<'a>;

/// Reads the replies of one agent, in order.
pub struct Replies {
    describe_call: DescribeCall,
    usage_keys: &'static UsageKeys,
    /// How often each call id has been used. Some providers count from 0 in every reply.
    call_ids: HashMap<Key, u32>,
}

impl Replies {
    /// A reader for a harness with these tools, and these keys in `message.usage`.
    pub fn new(describe_call: DescribeCall, usage_keys: &'static UsageKeys) -> Self {
        Self { describe_call, usage_keys, call_ids: HashMap::new() }
    }

    /// Emits the events of a reply, and returns its usage. `None` if no model answered.
    pub fn read<'a>(
        &mut self,
        emitter: impl Into<MessageEmitter<'a>>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Usage> {
        let emitter = emitter.into();
        let Some(usage) = reply_usage(emitter, message, self.usage_keys, out) else {
            emitter.emit(System::new("failed_request"), None, out);
            return None;
        };
        let response_id =
            message.response_id.clone().unwrap_or_else(|| emitter.base.key.to_string().into());
        // A nested message has no entry, whose time would mark the end of the request.
        let elapsed =
            emitter.base.time.zip(message.timestamp).and_then(|(end, start)| end.since(start));
        let response = ModelResponse::new(usage)
            .response_id(Some(&response_id))
            .model(message.response_model.as_ref().or(message.model.as_ref()))
            .provider(message.provider.as_ref())
            .recorded_usd(message.usage.as_ref().and_then(|tokens| tokens.usd()))
            .stated_total(
                message.usage.as_ref().and_then(|tokens| tokens.stated_total(emitter.base)),
            )
            .stop_reason(message.stop_reason.as_ref())
            .duration_ms(message.duration_ms.or(elapsed.filter(|&elapsed| elapsed > 0)));
        emitter.emit(response, None, out);
        if usage.total().is_none() && message.usage.is_some() {
            emitter.gap(Lack::Usage, "the usage of a call that ended without reporting any", out);
        } else if message.stop_reason.as_deref() == Some("aborted") && usage.total().is_some() {
            // It keeps the count from the start of the stream.
            emitter.gap(Lack::Output, "the final output count of a call that was aborted", out);
        }
        match &message.content {
            Some(TextOr::Other(blocks)) => {
                for (index, block) in blocks.iter().enumerate() {
                    self.block(emitter.nth(index), block, &response_id, out);
                }
            }
            Some(TextOr::Text(text)) => {
                let answer = AssistantMessage::new().response_id(Some(&response_id));
                emitter.emit(answer, Some(text.into()), out);
            }
            None => out.missing(emitter.base.at, "message.content"),
        }
        Some(usage)
    }

    fn block(
        &mut self,
        emitter: MessageEmitter<'_>,
        block: &Block<'_>,
        response_id: &str,
        out: &mut Sink<'_>,
    ) {
        let response_id = Some(response_id);
        match (&*block.kind, &block.id, &block.name) {
            ("text", ..) => {
                emitter.emit(
                    AssistantMessage::new().response_id(response_id),
                    block.text.clone(),
                    out,
                );
            }
            ("thinking", ..) => {
                emitter.emit(Thinking::new().response_id(response_id), block.thinking.clone(), out);
            }
            ("toolCall", Some(id), Some(name)) => {
                *self.call_ids.entry(Key::new(id)).or_default() += 1;
                let call = (self.describe_call)(self.call_id(id), name, block.arguments);
                emitter.emit(call.response_id(response_id), block.arguments.map(Raw::to_text), out);
            }
            ("toolCall", None, _) => out.missing(emitter.base.at, "message.content.id"),
            ("toolCall", _, None) => out.missing(emitter.base.at, "message.content.name"),
            ("image", ..) => {}
            (kind, ..) => emitter.base.unknown(&format!("content/{kind}"), out),
        }
    }

    /// The latest call with the recorded `id`, numbered if it is not the first.
    pub fn call_id<'a>(&self, id: &'a str) -> Str<'a> {
        match self.call_ids.get(&Key::new(id)) {
            Some(uses @ 2..) => format!("{id}#{uses}").into(),
            _ => id.into(),
        }
    }
}

/// The usage of a reply, or `None` if Pi made the message itself for a request that got no answer.
fn reply_usage(
    emitter: MessageEmitter<'_>,
    message: &Message<'_>,
    keys: &UsageKeys,
    out: &mut Sink<'_>,
) -> Option<Usage> {
    let Some(tokens) = &message.usage else {
        out.missing(emitter.base.at, "message.usage");
        return Some(Usage::new());
    };
    let usage = usage::lanes(emitter.base.at, tokens, keys, out);
    // A reply starts with zeros, and keeps them if the provider's figures never arrive.
    if usage.total() != Some(0) {
        return Some(usage);
    }

    let silent = matches!(&message.content, Some(TextOr::Other(all)) if all.iter().all(is_blank));
    if silent && matches!(message.stop_reason.as_deref(), Some("error" | "aborted")) {
        return None;
    }
    Some(Usage::new())
}

fn is_blank(block: &Block<'_>) -> bool {
    block.text.as_ref().is_some_and(Text::is_empty)
}
