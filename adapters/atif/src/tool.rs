//! The tool calls of a step, and their results.

use harnesslens_adapter_api::event::{Status, System, ToolCall, ToolKind, ToolResult, mcp_server};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Sink, Str, Text};
use serde::Deserialize;

use crate::record::{self, Call, Outcome, Step};

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow, alias = "cmd", alias = "keystrokes")]
    command: Option<Text<'a>>,
    #[serde(alias = "path", alias = "filePath")]
    file_path: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
struct CallExtra<'a> {
    tool_kind: Option<ToolKind>,
    #[serde(borrow)]
    file_path: Option<Str<'a>>,
    skill: Option<Str<'a>>,
    mcp_server: Option<Str<'a>>,
    subagent_type: Option<Str<'a>>,
    status: Option<Str<'a>>,
}

/// The format has no field for a failure, so these are the converters' own.
#[derive(Default, Deserialize)]
struct ResultExtra<'a> {
    is_error: Option<bool>,
    tool_result_is_error: Option<bool>,
    #[serde(borrow)]
    status: Option<Str<'a>>,
    exit_code: Option<i64>,
    duration_ms: Option<u64>,
    /// Set by harnesslens for a result whose call was not recorded.
    call_id: Option<Str<'a>>,
}

pub(crate) fn emit(emitter: Emitter<'_>, step: &Step<'_>, out: &mut Sink<'_>) {
    let calls = step.tool_calls.as_deref().unwrap_or_default();
    let mut results: Vec<_> = step.results().iter().map(Some).collect();
    // A terminal answers all the keystrokes of a step with one screen.
    let has_shared_result = step.results().iter().any(|result| result.source_call_id.is_none());
    for (index, call) in (0..).zip(calls) {
        let emitter = emitter.nth(index).and(&call.tool_call_id);
        let extra: CallExtra<'_> = record::extra(call.extra);
        let arguments = call.arguments.filter(|arguments| arguments.as_str() != "{}");
        emitter.emit(describe(call, &extra), arguments.map(Raw::to_text), out);

        let id = &*call.tool_call_id;
        let own = take(&mut results, Some(id)).or_else(|| take(&mut results, None));
        if own.is_some() || has_shared_result {
            answer(emitter, id, own, extra.status.as_deref(), out);
        }
    }
    for (index, result) in (0..).zip(results) {
        let Some(result) = result else { continue };
        let emitter = emitter.and("observation").nth(index);
        let text = record::text(result.content.as_ref());
        match record::extra::<ResultExtra<'_>>(result.extra).call_id {
            Some(id) => answer(emitter, &id, Some(result), None, out),
            None if text.is_some() => emitter.emit(System::new("observation"), text, out),
            None => {}
        }
    }
}

fn take<'r, 'a>(
    results: &mut [Option<&'r Outcome<'a>>],
    call_id: Option<&str>,
) -> Option<&'r Outcome<'a>> {
    results.iter_mut().find_map(|it| it.take_if(|it| it.source_call_id.as_deref() == call_id))
}

fn describe<'c>(call: &'c Call<'c>, extra: &'c CallExtra<'_>) -> ToolCall<'c> {
    let name = &*call.function_name;
    let kind = extra.tool_kind.unwrap_or_else(|| kind_of(name));
    let arguments: Arguments<'_> = record::extra(call.arguments);
    let has_file = matches!(kind, ToolKind::Read | ToolKind::Edit);
    ToolCall::new(&call.tool_call_id, name, kind)
        .file_path(extra.file_path.clone().or(arguments.file_path.filter(|_| has_file)))
        .command(arguments.command.filter(|_| kind == ToolKind::Execute))
        .skill(extra.skill.as_ref())
        .mcp_server(extra.mcp_server.as_deref().or(mcp_server(name)))
        .subagent_type(extra.subagent_type.as_ref())
}

fn kind_of(name: &str) -> ToolKind {
    match &*name.to_ascii_lowercase().replace('_', "") {
        "read" | "readfile" | "view" | "viewfile" => ToolKind::Read,
        "edit" | "multiedit" | "write" | "writefile" | "replace" | "applypatch" => ToolKind::Edit,
        "grep" | "glob" | "search" | "websearch" => ToolKind::Search,
        "bash" | "bashcommand" | "shell" | "exec" | "execcommand" | "executebash" | "terminal"
        | "runshellcommand" => ToolKind::Execute,
        "webfetch" | "fetch" => ToolKind::Fetch,
        "think" | "todowrite" | "updateplan" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}

fn answer(
    emitter: Emitter<'_>,
    call_id: &str,
    result: Option<&Outcome<'_>>,
    status_of_call: Option<&str>,
    out: &mut Sink<'_>,
) {
    let extra: ResultExtra<'_> = record::extra(result.and_then(|result| result.extra));
    let is_error = extra.is_error.or(extra.tool_result_is_error);
    let has_failed = is_error.or(extra.exit_code.map(|code| code != 0));
    let status = match (has_failed, extra.status.as_deref().or(status_of_call)) {
        (Some(true), _) | (None, Some("failed" | "error")) => Status::Failed,
        (Some(false), _) => Status::Ok,
        (None, _) => Status::Unobserved,
    };
    let answer = ToolResult::new(call_id, status).exit_code(extra.exit_code);
    let text = record::text(result.and_then(|result| result.content.as_ref()));
    emitter.emit(answer.duration_ms(extra.duration_ms), text, out);
}
