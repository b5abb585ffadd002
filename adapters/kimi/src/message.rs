//! Who wrote a message, and the events of its parts.

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, Status, Thinking, ToolResult,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Emitter, Sink, Text, Usage};

use crate::record::{Message, Part, PromptOrigin, text_of};
use crate::{calls, tool};

pub fn author(origin: &PromptOrigin<'_>) -> Origin {
    match (&*origin.kind, origin.trigger.as_deref(), origin.name.as_deref()) {
        ("user", ..) | ("skill_activation" | "plugin_command", Some("user-slash"), _) => {
            Origin::Human
        }
        ("system_trigger", _, Some("subagent")) => Origin::Agent,
        _ => Origin::Harness,
    }
}

pub fn reply_part(emitter: Emitter<'static>, part: Part<'_>, id: Option<&str>, out: &mut Sink<'_>) {
    match &*part.kind {
        "think" => emitter.emit(Thinking::new().response_id(id), part.think, out),
        "text" | "image_url" | "audio_url" | "video_url" => {
            emitter.emit(AssistantMessage::new().response_id(id), part.text, out);
        }
        kind => emitter.unknown(kind, out),
    }
}

/// A reply or a tool's result that `kimi migrate` took over, without its usage or its outcome.
pub fn imported(
    emitter: Emitter<'static>,
    message: Message<'_>,
    out: &mut Sink<'_>,
) -> Result<(), json::Error> {
    if let Some(id) = message.tool_call_id {
        emitter.emit(ToolResult::new(id, Status::Unobserved), text_of(message.content), out);
        return Ok(());
    }
    calls::emit(emitter, ModelResponse::new(Usage::new()), out);
    for (index, part) in (0..).zip(message.content.unwrap_or_default()) {
        reply_part(emitter.nth(index), part, None, out);
    }
    for (index, call) in (0..).zip(message.tool_calls.unwrap_or_default()) {
        // Version 1.0 of the wire has one more level.
        let function = call.get(&["function"]).unwrap_or(call);
        let (Some(id), Some(name)) = (call.get_str(&["id"]), function.get_str(&["name"])) else {
            return Err(json::Error::missing("message.toolCalls.name"));
        };
        let arguments = function.get_str(&["arguments"]);
        let args = arguments.as_deref().and_then(|text| json::parse::<Raw<'_>>(text).ok());
        let input = arguments.as_deref().map(Text::from);
        emitter.nth(index).emit(tool::call(id, &name, args), input, out);
    }
    Ok(())
}
