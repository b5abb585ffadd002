//! Prompts, replies and the harness's own events.

use harnesslens_adapter_api::event::{AssistantMessage, Origin, System, Thinking, UserMessage};
use harnesslens_adapter_api::{Emitter, Sink, Text};

use crate::record::{Message, MessageEvent, Notice, text_of};

/// Messages that the harness writes with the source `user`: how each begins, and what it holds.
const HARNESS_MESSAGES: [(&str, &str); 7] = [
    ("Your last response did not include a function call", ""),
    ("Your previous response was blocked by the model's content filter", ""),
    ("The task appears incomplete (iteration ", ""),
    ("Missing required parameters for function '", ""),
    ("Function '", "' not found in available tools: "),
    ("Parameter '", "' is not allowed for function '"),
    ("Parameter '", "' is expected to be "),
];

pub fn prompt(
    emitter: Emitter<'_>,
    event: MessageEvent<'_>,
    is_subagent: bool,
    out: &mut Sink<'_>,
) {
    let text = text_of(event.llm_message.content);
    let origin = if event.source != "user" || text.as_ref().is_some_and(is_from_harness) {
        Origin::Harness
    } else if is_subagent || event.sender.is_some() {
        Origin::Agent
    } else {
        Origin::Human
    };
    emitter.emit(UserMessage::new(origin), text, out);
    if let Some(added) = event.extended_content.and_then(text_of) {
        emitter.emit(System::new("extended_content"), Some(added), out);
    }
    for skill in event.activated_skills.into_iter().flatten() {
        emitter.and(&skill).emit(System::new("activated_skill").skill(Some(skill)), None, out);
    }
}

fn is_from_harness(text: &Text<'_>) -> bool {
    let head = text.head(256);
    HARNESS_MESSAGES.iter().any(|(start, middle)| head.starts_with(start) && head.contains(middle))
}

pub fn reply(emitter: Emitter<'_>, message: Message<'_>, id: Option<&str>, out: &mut Sink<'_>) {
    let mut thoughts = Vec::from_iter(message.reasoning_content);
    if let Some(item) = message.responses_reasoning_item {
        thoughts.extend(item.summary.into_iter().chain(item.content).flatten());
    }
    if let Some(text) = Text::join(thoughts).filter(|text| !text.is_empty()) {
        emitter.emit(Thinking::new().response_id(id), Some(text), out);
    }
    if let Some(text) = text_of(message.content) {
        emitter.emit(AssistantMessage::new().response_id(id), Some(text), out);
    }
}

pub fn notice(emitter: Emitter<'_>, kind: &str, notice: Notice<'_>, out: &mut Sink<'_>) {
    let prompt = text_of(notice.system_prompt.into_iter().chain(notice.dynamic_context));
    emitter.emit(System::new(kind), prompt.or(notice.detail), out);
}
