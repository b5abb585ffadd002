//! What Antigravity's tools do, and the arguments that say what a call acts on.

use harnesslens_adapter_api::event::{ToolCall, ToolKind};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Str, Text, path_in_url};
use serde::Deserialize;

use crate::record::Call;

pub(crate) const INVOKE_SUBAGENT: &str = "invoke_subagent";

/// The tools whose results hold more than text.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Tool {
    Command,
    /// With the type of each subagent that was asked for.
    Subagents(Vec<Option<String>>),
    Other,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Arguments<'a> {
    #[serde(borrow)]
    absolute_path: Option<Str<'a>>,
    target_file: Option<Str<'a>>,
    command_line: Option<Text<'a>>,
    cwd: Option<Str<'a>>,
    server_name: Option<Str<'a>>,
    subagents: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Subagent {
    type_name: Option<String>,
}

fn kind(name: &str) -> ToolKind {
    match name {
        "view_file" | "list_dir" => ToolKind::Read,
        "write_to_file" | "replace_file_content" | "multi_replace_file_content" => ToolKind::Edit,
        "grep_search" | "find_by_name" | "search_web" => ToolKind::Search,
        "run_command" => ToolKind::Execute,
        "read_url_content" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

/// What the user did in the editor, by the type of its step.
pub(crate) fn user_action(native_type: &str) -> ToolKind {
    match native_type {
        "VIEW_FILE" => ToolKind::Read,
        "CODE_ACTION" => ToolKind::Edit,
        "RUN_COMMAND" => ToolKind::Execute,
        _ => ToolKind::Other,
    }
}

pub(crate) fn call<'a>(id: &'a str, native: &'a Call<'_>) -> (ToolCall<'a>, Tool) {
    let call = ToolCall::new(id, &native.name, kind(&native.name));
    let arguments = native.args.and_then(|args| args.parse().ok());
    let arguments: Arguments<'_> = arguments.unwrap_or_default();
    match call.kind {
        ToolKind::Execute => (call.command(arguments.command()), Tool::Command),
        ToolKind::Read | ToolKind::Edit => {
            let path = arguments.absolute_path.or(arguments.target_file);
            (
                call.file_path(path.map(|path| path_in_url(&unquoted(path)).into_owned())),
                Tool::Other,
            )
        }
        _ if native.name == INVOKE_SUBAGENT => {
            let types = arguments.subagent_types();
            let shared = types.first().filter(|first| types.iter().all(|other| other == *first));
            (call.subagent_type(shared.cloned().flatten()), Tool::Subagents(types))
        }
        _ => (call.mcp_server(arguments.server_name.map(unquoted)), Tool::Other),
    }
}

/// The short transcript encodes every argument as JSON a second time.
fn unquoted(name: Str<'_>) -> Str<'_> {
    let inner = name.starts_with('"').then(|| json::parse::<String>(&name).ok());
    inner.flatten().map_or(name, Str::from)
}

impl<'a> Arguments<'a> {
    /// A command may really begin with a quote, so its folder shows whether it is encoded twice.
    fn command(self) -> Option<Text<'a>> {
        let line = self.command_line?;
        let is_encoded = self.cwd.map_or(line.starts_with("\""), |cwd| cwd.starts_with('"'));
        let inner = is_encoded.then(|| json::parse::<String>(&line.decode()).ok());
        Some(inner.flatten().map_or(line, Text::from))
    }

    fn subagent_types(&self) -> Vec<Option<String>> {
        let list = self.subagents.map(Raw::to_text);
        let list = list.and_then(|list| json::parse::<Vec<Subagent>>(&list.decode()).ok());
        list.into_iter().flatten().map(|subagent| subagent.type_name).collect()
    }
}
