//! An asset as it is reported: with its names made safe, and its paths as the user should see them.

use harnesslens_adapter_api::assets::{self, Kind, Scope};
use harnesslens_core::privacy;
use schemars::JsonSchema;
use serde::Serialize;

use super::workspace_context::WorkspaceContext;

/// One thing that is configured.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Asset {
    pub harness: String,
    /// `instructions`, `skill`, `subagent`, `command`, `hook`, `mcp_server` or `plugin`.
    #[schemars(with = "String")]
    pub kind: Kind,
    /// A hook is named for its event.
    pub name: String,
    /// `user`, `project`, or `local` for this user in this workspace.
    #[schemars(with = "String")]
    pub scope: Scope,
    pub path: String,
    /// Where it starts, if it is one entry of the file.
    pub line: Option<u64>,
    /// The size of the file, if it is the whole file.
    pub bytes: Option<u64>,
    /// The plugin that brings it.
    pub plugin: Option<String>,
    /// `false` if the configuration switches it off.
    pub enabled: bool,
    /// The file of the asset that the harness takes in its place.
    pub shadowed_by: Option<String>,
    #[serde(skip)]
    pub(super) aliases: Vec<String>,
}

impl Asset {
    pub(super) fn new(
        harness: &str,
        asset: assets::Asset,
        workspace_context: &WorkspaceContext,
    ) -> Self {
        Self {
            harness: harness.into(),
            kind: asset.kind,
            name: privacy::one_line(&asset.name),
            scope: asset.scope,
            path: workspace_context.shown(&asset.path),
            line: asset.line,
            bytes: asset.bytes,
            plugin: asset.plugin.as_deref().map(privacy::one_line),
            enabled: asset.enabled != Some(false),
            shadowed_by: asset.shadowed_by.map(|path| workspace_context.shown(&path)),
            aliases: asset.aliases,
        }
    }
}

/// Where an asset is defined. It is the same for all harnesses that read the file.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Definition<'a> {
    path: &'a str,
    /// A line and a name. A whole file is one asset, whatever each harness names it.
    entry: Option<(u64, &'a str)>,
}

impl<'a> Definition<'a> {
    pub(super) fn new(path: &'a str, line: Option<u64>, name: &'a str) -> Self {
        Self { path, entry: line.map(|line| (line, name)) }
    }
}

/// A kind, as it is called in a sentence.
pub fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Instructions => "instructions",
        Kind::Skill => "skill",
        Kind::Subagent => "subagent",
        Kind::Command => "command",
        Kind::Hook => "hook",
        Kind::McpServer => "MCP server",
        Kind::Plugin => "plugin",
        _ => "asset",
    }
}
