//! Messages to events.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Origin, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::{Emitter, Key, Sink, Text, Timestamp, json, skip_reason};
use harnesslens_adapter_sqlite::Document;

use crate::record::{self, Block, Message, Metadata};
use crate::tool;
use crate::usage::Ledger;

/// How the hidden reply after a summary begins, now and in early releases.
const COMPACTION_NOTICES: [&str; 2] =
    ["Your context was compacted", "The previous message contains a summary"];
/// Goose stores these as it stores a prompt.
const COMMANDS: [&str; 7] =
    ["/clear", "/compact", "/doctor", "/prompts", "/skills", "/status", "/summarize"];

/// What is carried from one message of a session to the next.
pub struct Conversation<'p> {
    /// Who wrote the next prompt.
    origin: Origin,
    parent_calls: &'p mut HashMap<String, String>,
    occurrences: HashMap<Key, u64>,
    /// The id and time of the last reply that had usage.
    reply: Option<(String, Option<Timestamp>)>,
}

impl<'p> Conversation<'p> {
    pub fn new(origin: Origin, parent_calls: &'p mut HashMap<String, String>) -> Self {
        Self { origin, parent_calls, occurrences: HashMap::new(), reply: None }
    }

    pub fn read(&mut self, document: &Document<'_>, ledger: &mut Ledger<'_>, out: &mut Sink<'_>) {
        let Some(mut row) = document.parse::<Message<'_>>(out) else { return };
        let metadata = row.value.metadata_json.take().unwrap_or_default();
        let message = &row.value;
        let key = self.key(message, document);
        let emitter = row.emitter(key, record::time(message.created_timestamp));
        emitter.skip(skip_reason::EMPTY, out);

        let is_hidden = metadata.user_visible == Some(false);
        let mut is_continuation = false;
        match &*message.role {
            "user" => self.prompt(emitter, message, &metadata, out),
            "assistant" if is_hidden && metadata.usage.is_none() => {
                notice(emitter, message, ledger, out)
            }
            "assistant" => {
                is_continuation = self.begin_reply(emitter.time, message, &metadata);
                ledger.reply(emitter, message, &metadata, out);
                if let Some(text) = text(message) {
                    emitter.emit(
                        AssistantMessage::new().response_id(self.response_id()),
                        Some(text),
                        out,
                    );
                }
            }
            role => {
                emitter.unknown(role, out);
                return out.check_unread(emitter.at, &document.json);
            }
        }
        for (index, block) in (0..).zip(&message.content_json) {
            self.block(emitter.nth(index), block, is_continuation, out);
        }
    }

    /// A fork and a compaction keep a message's id and time. The id alone is too little, since it
    /// may be the provider's, and some repeat theirs. Early releases store none.
    fn key(&mut self, message: &Message<'_>, document: &Document<'_>) -> Key {
        let content = || json::find(&document.json, &["content_json"]).map(|raw| raw.as_str());
        let id = message.message_id.as_deref().or_else(content).unwrap_or_default();
        let key = Key::new(id).nth(message.created_timestamp.unwrap_or(0).cast_unsigned());
        let occurrence = self.occurrences.entry(key).or_default();
        *occurrence += 1;
        key.nth(*occurrence)
    }

    fn prompt(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        metadata: &Metadata<'_>,
        out: &mut Sink<'_>,
    ) {
        let text = text(message);
        if metadata.turn_context == Some(true) {
            return emitter.emit(System::new("turnContext"), text, out);
        }
        let is_input =
            |block: &Block<'_>| matches!(&*block.type_name, "text" | "image" | "document");
        if !message.content_json.iter().any(is_input) {
            return;
        }
        let is_command = text.as_ref().is_some_and(|text| COMMANDS.contains(&text.head(16).trim()));
        let is_harness = is_command || metadata.user_visible == Some(false);
        let origin = if is_harness { Origin::Harness } else { self.origin };
        emitter.emit(UserMessage::new(origin), text, out);
        // A scheduler sends only the first prompt of its session.
        if !is_harness && origin == Origin::Harness {
            self.origin = Origin::Human;
        }
    }

    /// Whether `message` continues the last reply. Goose splits a reply into one message for each
    /// tool call. They share a time and the reasoning, and only the first has usage.
    fn begin_reply(
        &mut self,
        time: Option<Timestamp>,
        message: &Message<'_>,
        metadata: &Metadata<'_>,
    ) -> bool {
        if metadata.usage.is_some() {
            self.reply = message.message_id.as_ref().map(|id| (id.to_string(), time));
            return false;
        }
        self.reply.take_if(|(_, begun)| *begun != time);
        self.reply.is_some()
    }

    fn response_id(&self) -> Option<&str> {
        self.reply.as_ref().map(|(id, _)| id.as_str())
    }

    fn block(
        &mut self,
        emitter: Emitter<'_>,
        block: &Block<'_>,
        is_continuation: bool,
        out: &mut Sink<'_>,
    ) {
        let text = block.text.as_ref().map(Text::from);
        match (&*block.type_name, block.id.as_deref(), &block.outcome) {
            ("text" | "image" | "document", ..) => {}
            ("thinking" | "redactedThinking", ..) if is_continuation => {}
            ("thinking" | "redactedThinking" | "reasoning", ..) => {
                emitter.emit(Thinking::new().response_id(self.response_id()), text, out);
            }
            ("toolRequest" | "frontendToolRequest", Some(id), Some(request)) => {
                let (call, input) = tool::call(id, request);
                emitter.emit(call.response_id(self.response_id()), input, out);
            }
            ("toolResponse", Some(id), Some(response)) => {
                let (result, output) = tool::result(id, response);
                if let Some(child) = &result.child_agent_id {
                    self.parent_calls.entry(child.to_string()).or_insert_with(|| id.to_owned());
                }
                // Goose dates a result before its tool runs.
                emitter.emit(result.duration_unknown(Some(true)), output, out);
            }
            ("toolRequest" | "frontendToolRequest", ..) => {
                out.missing(emitter.at, "toolRequest.{id,toolCall}")
            }
            ("toolResponse", ..) => out.missing(emitter.at, "toolResponse.{id,toolResult}"),
            (
                name @ ("actionRequired"
                | "error"
                | "systemNotification"
                | "toolConfirmationRequest"),
                ..,
            ) => {
                emitter.emit(System::new(name), text, out);
            }
            (name, ..) => emitter.unknown(name, out),
        }
    }
}

/// A reply that Goose wrote itself, for the model alone.
fn notice(
    emitter: Emitter<'_>,
    message: &Message<'_>,
    ledger: &mut Ledger<'_>,
    out: &mut Sink<'_>,
) {
    let Some(text) = text(message) else { return };
    if COMPACTION_NOTICES.iter().any(|notice| text.starts_with(notice)) {
        let is_manual = text.starts_with("Your context was compacted at the user's request");
        ledger.summary(emitter, out);
        emitter.emit(Compaction::new().trigger(is_manual.then_some("manual")), None, out);
    }
    emitter.emit(System::new("notice"), Some(text), out);
}

fn text<'m>(message: &'m Message<'_>) -> Option<Text<'m>> {
    let blocks = message.content_json.iter().filter(|block| block.type_name == "text");
    Text::join(blocks.filter_map(|block| block.text.as_ref().map(Text::from)))
}
