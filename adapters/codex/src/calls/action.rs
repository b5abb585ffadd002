//! What telemetry says that a step of a script did.

use harnesslens_adapter_api::event::{System, ToolKind};
use harnesslens_adapter_api::{Str, Text, path_in_url};

use crate::record::{Activity, Change, Report};

/// Something done that is no call of the model's, with its output, diff or query.
pub(crate) type Action<'r> = (System<'r>, Option<Text<'r>>);

/// `action` with its kind, file and text: once, or for a patch once for each file.
pub(super) fn actions<'r>(
    action: System<'r>,
    activity: Activity,
    report: &'r Report<'_>,
) -> Vec<Action<'r>> {
    let (kind, file) = match (activity, &report.changes) {
        (Activity::Patch, Some(changes)) if !changes.is_empty() => {
            let mut edits = Vec::with_capacity(changes.len());
            for (file, change) in changes {
                let edit = action.clone().tool_kind(Some(kind_of_change(change)));
                edits.push((edit.file_path(Some(file)), change.unified_diff.clone()));
            }
            return edits;
        }
        (Activity::Patch, _) => (ToolKind::Edit, None),
        (Activity::Command, _) => match report.parsed_cmd.as_deref() {
            Some([only]) => match only.tag.as_deref() {
                Some("read") => (ToolKind::Read, only.path.as_deref().map(Str::from)),
                Some("search" | "list_files") => (ToolKind::Search, None),
                _ => (ToolKind::Execute, None),
            },
            _ => (ToolKind::Execute, None),
        },
        (Activity::WebSearch, _) => (ToolKind::Search, None),
        (Activity::ImageView, _) => {
            (ToolKind::Read, report.path.as_deref().map(|url| path_in_url(url).into()))
        }
        (Activity::Subagent | Activity::OtherTool | Activity::Extension, _) => {
            (ToolKind::Other, None)
        }
    };
    let command = report.command.as_ref().map(|command| command.line());
    let server = report.server.as_ref().or_else(|| report.invocation.as_ref()?.server.as_ref());
    let action = action.tool_kind(Some(kind)).file_path(file).command(command).mcp_server(server);
    vec![(action, report.text.clone())]
}

fn kind_of_change(change: &Change<'_>) -> ToolKind {
    match (change.tag.as_deref(), &change.move_path) {
        (Some("delete"), _) => ToolKind::Delete,
        (_, Some(_)) => ToolKind::Move,
        _ => ToolKind::Edit,
    }
}
