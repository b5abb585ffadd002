//! The text of a message, and the messages that hold nothing else.

use harnesslens_adapter_api::event::System;
use harnesslens_adapter_api::json::TextOr;
use harnesslens_adapter_api::{Emitter, Sink, Text};

use super::emitter::MessageEmitter;
use crate::record::{Content, Message};
use crate::tool;

/// Emits the event of a message that is no prompt, reply or result. A new role is reported.
pub fn notice<'a>(
    emitter: impl Into<MessageEmitter<'a>>,
    message: &'a Message<'_>,
    out: &mut Sink<'_>,
) {
    let emitter = emitter.into();
    let content = message.content.as_ref();
    match &*message.role {
        "system" => {
            let sections = message.sections.iter().flat_map(|all| all.values().flatten());
            let own = text(emitter.base, content, out).filter(|text| !text.is_empty());
            let text = Text::join(own.into_iter().chain(sections.map(Text::from)));
            emitter.emit(System::new("system_prompt"), text, out);
        }
        "bashExecution" => emitter.emit(tool::user_command(message), message.output.clone(), out),
        "custom" | "hookMessage" => {
            emitter.emit(System::new("custom_message"), text(emitter.base, content, out), out);
        }
        "branchSummary" => {
            emitter.emit(System::new("branch_summary"), message.summary.clone(), out)
        }
        "compactionSummary" => {
            emitter.emit(System::new("compaction_summary"), message.summary.clone(), out);
        }
        role => emitter.base.unknown(&format!("message/{role}"), out),
    }
}

/// The text of content that holds text and images. Any other block is reported.
pub fn text<'a>(
    emitter: Emitter<'_>,
    content: Option<&'a Content<'_>>,
    out: &mut Sink<'_>,
) -> Option<Text<'a>> {
    let blocks = match content? {
        TextOr::Text(text) => return Some(text.into()),
        TextOr::Other(blocks) => blocks,
    };
    for (index, block) in (0..).zip(blocks) {
        if !matches!(&*block.kind, "text" | "image") {
            emitter.nth(index).unknown(&format!("content/{}", block.kind), out);
        }
    }
    Text::join(blocks.iter().filter_map(|block| block.text.as_ref().map(Text::from)))
}
