//! Tool calls and their results.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Sink, Text};

use crate::record::Block;

/// The calls that have no result yet.
#[derive(Default)]
pub struct OpenCalls(HashMap<String, OpenCall>);

struct OpenCall {
    kind: ToolKind,
    is_in_script: bool,
}

impl OpenCalls {
    pub fn read_call(
        &mut self,
        emitter: Emitter<'_>,
        reply_id: &str,
        block: &Block<'_>,
        out: &mut Sink<'_>,
    ) {
        let (Some(id), Some(name)) = (&block.id, &block.name) else {
            return out.missing(emitter.at, "message.content[].{id,name}");
        };
        let call = describe(id, name, block.input).response_id(Some(reply_id));
        let open = OpenCall { kind: call.kind, is_in_script: block.script.is_some() };
        self.0.insert(id.to_string(), open);
        let text = block.input.map(Raw::to_text);
        match &block.script {
            None => emitter.emit(call, text, out),
            Some(script) => {
                let action = System::new("script_call")
                    .tool_kind(Some(call.kind))
                    .call_id(script.outer_tool_use_id.as_ref())
                    .file_path(call.file_path)
                    .command(call.command);
                emitter.emit(action, text, out);
            }
        }
    }

    pub fn read_result(&mut self, emitter: Emitter<'_>, block: &Block<'_>, out: &mut Sink<'_>) {
        let Some(id) = &block.tool_use_id else {
            return out.missing(emitter.at, "message.content[].tool_use_id");
        };
        let call = self.0.remove(&**id);
        let text = block.content.and_then(output);
        let is_command = call.as_ref().is_some_and(|call| call.kind == ToolKind::Execute);
        let exit_code = text.as_ref().filter(|_| is_command).and_then(exit_code);
        let status = match block.is_error {
            _ if exit_code.is_some_and(|code| code != 0) => Status::Failed,
            Some(true) => Status::Failed,
            Some(false) => Status::Ok,
            None if text.as_ref().is_some_and(|text| text.starts_with("Error: ")) => Status::Failed,
            None => Status::Unobserved,
        };
        if call.is_some_and(|call| call.is_in_script) {
            let ending = System::new("script_result").status(Some(status)).exit_code(exit_code);
            emitter.emit(ending, text, out);
        } else {
            emitter.emit(ToolResult::new(id, status).exit_code(exit_code), text, out);
        }
    }
}

fn describe<'a>(id: &'a str, name: &'a str, input: Option<Raw<'a>>) -> ToolCall<'a> {
    let of_kind = |kind| ToolCall::new(id, name, kind);
    let argument = |key| input?.get_str(&[key]);
    let text = |key| Some(input?.get(&[key])?.to_text());
    match name {
        "Read" => of_kind(ToolKind::Read).file_path(argument("file_path")),
        "Edit" | "MultiEdit" | "Create" => of_kind(ToolKind::Edit).file_path(argument("file_path")),
        "ApplyPatch" => {
            let patch = text("input").or_else(|| text("patch")).or(input.map(Raw::to_text));
            of_kind(ToolKind::Edit)
                .files_of_patch(&patch.as_ref().map(Text::decode).unwrap_or_default())
        }
        "Execute" => of_kind(ToolKind::Execute).command(text("command")),
        "Script" => of_kind(ToolKind::Execute),
        "Grep" | "Glob" | "LS" | "WebSearch" => of_kind(ToolKind::Search),
        "FetchUrl" => of_kind(ToolKind::Fetch),
        "TodoWrite" => of_kind(ToolKind::Think),
        "ExitSpecMode" => of_kind(ToolKind::SwitchMode),
        "Skill" => of_kind(ToolKind::Other).skill(argument("skill")),
        "Task" => of_kind(ToolKind::Other).subagent_type(argument("subagent_type")),
        _ => of_kind(ToolKind::Other).mcp_server(name.split_once("___").map(|(server, _)| server)),
    }
}

/// The content of a result is a string, or blocks of text and images.
fn output(content: Raw<'_>) -> Option<Text<'_>> {
    match content.parse::<Vec<Block<'_>>>() {
        Ok(blocks) => Text::join(blocks.into_iter().filter_map(|block| block.text)),
        Err(_) => Some(content.to_text()),
    }
}

/// Droid adds the code after the command's own output.
fn exit_code(output: &Text<'_>) -> Option<i64> {
    let output = output.decode();
    let (_, trailer) = output.rsplit_once("[Process exited with code ")?;
    trailer.split_once(']')?.0.parse().ok()
}
