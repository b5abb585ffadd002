//! An asset as it is reported: with its names made safe, and its paths as the user should see them.

use std::hash::Hash;
use std::path::PathBuf;

use harnesslens_adapter_api::assets::{self, Kind, Scope};
use harnesslens_core::privacy;
use schemars::JsonSchema;
use serde::Serialize;

use super::workspace_context::WorkspaceContext;

/// One thing that is configured.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Asset {
    pub harness: String,
    /// `instructions`, `skill`, `subagent`, `command`, `hook`, `mcp_server`, `plugin` or
    /// `status_line`.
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
    /// Which of its file's hooks on this event a hook is, counting from 1.
    pub position: Option<u64>,
    /// The tools or causes that a hook is limited to.
    pub matcher: Option<String>,
    /// The size of the file, if it is the whole file.
    pub bytes: Option<u64>,
    /// The plugin that brings it.
    pub plugin: Option<String>,
    /// `false` if the configuration switches it off.
    pub enabled: bool,
    /// The file of the asset that the harness takes in its place.
    pub shadowed_by: Option<String>,
    /// `true` for instructions that are sent only when certain files are worked on.
    pub on_demand: bool,
    #[serde(skip)]
    pub(super) aliases: Vec<String>,
    /// With its links resolved, since harnesses are often made to share a folder by a link.
    #[serde(skip)]
    real_path: PathBuf,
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
            position: None,
            matcher: asset.matcher.as_deref().map(privacy::one_line),
            bytes: asset.bytes,
            plugin: asset.plugin.as_deref().map(privacy::one_line),
            enabled: asset.enabled != Some(false),
            shadowed_by: asset.shadowed_by.map(|path| workspace_context.shown(&path)),
            on_demand: asset.on_demand == Some(true),
            aliases: asset.aliases,
            real_path: asset.path.canonicalize().unwrap_or_else(|_| asset.path.to_path_buf()),
        }
    }

    /// Whether the harness takes it here.
    pub fn is_loaded(&self) -> bool {
        self.enabled && self.shadowed_by.is_none()
    }

    /// Where it is defined, which is the same for all harnesses that read the file. A whole file
    /// is one asset, whatever each harness names it.
    pub(super) fn definition(&self) -> impl Eq + Hash {
        let entry = self.line.map(|line| (line, &self.name, self.scope, self.position));
        (self.kind, &self.real_path, entry)
    }
}

impl AsRef<Self> for Asset {
    fn as_ref(&self) -> &Self {
        self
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
        Kind::StatusLine => "status line",
        _ => "asset",
    }
}
