//! The blocks of a reply.

use harnesslens_adapter_api::event::{AssistantMessage, Kind, System, Thinking};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Sink};

use crate::record::{Block, UNTYPED};
use crate::tool::{Ending, Tools};

/// Emits a block of a reply, and returns its id if it is a call that can start a subagent.
pub(crate) fn emit<'b>(
    emitter: Emitter<'static>,
    response: Option<&str>,
    block: &'b Block<'_>,
    tools: &mut Tools,
    out: &mut Sink<'_>,
) -> Option<&'b str> {
    match block.kind.as_deref() {
        Some("text") => {
            emitter.emit(AssistantMessage::new().response_id(response), block.text.clone(), out);
        }
        Some("thinking" | "redacted_thinking") => {
            emitter.emit(Thinking::new().response_id(response), block.thinking.clone(), out);
        }
        Some("tool_use" | "server_tool_use" | "mcp_tool_use") => {
            return tools.call(emitter, response, block, out);
        }
        Some(kind @ ("fallback" | "compaction" | "container_upload" | "mcp_tool_listing")) => {
            emitter.retract(Kind::Unknown, out);
            emitter.emit(System::new(kind), block.content.map(Raw::to_text), out);
        }
        // A tool that runs on the server is answered within the response.
        Some(kind) if kind.ends_with("_tool_result") => {
            tools.result(emitter, block, Ending::default(), out);
        }
        other => emitter.unknown(other.unwrap_or(UNTYPED), out),
    }
    None
}
