//! What the harnesses are configured with, and how that compares with what sessions used.

mod checkup;
mod finding;
mod uses;
mod workspace_context;

use std::path::Path;

use harnesslens_adapter_api::Capability;
use harnesslens_adapter_api::assets::{self, Flaw, Kind, Scope, Trace};
use harnesslens_adapter_api::wire::{Message, Request, Survey};
use harnesslens_core::discover::Plan;
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::privacy;
use harnesslens_core::registry::{Harness, Harnesses};
use harnesslens_core::report::{DiagnosticOptions, PendingDiagnostic, Report};
use schemars::JsonSchema;
use serde::Serialize;
use typed_index_collections::TiVec;

pub use self::checkup::{AssetUsage, Checkup, Sessions};
pub use self::finding::{AssetFinding, AssetSeverity};
use self::uses::Use;
pub use self::uses::Uses;
pub use self::workspace_context::WorkspaceContext;
use crate::exit::Failure;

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
    aliases: Vec<String>,
}

impl Asset {
    fn of(harness: &str, asset: assets::Asset, workspace_context: &WorkspaceContext) -> Self {
        Self {
            harness: harness.into(),
            kind: asset.kind,
            name: privacy::label(&asset.name),
            scope: asset.scope,
            path: workspace_context.shown(&asset.path),
            line: asset.line,
            bytes: asset.bytes,
            plugin: asset.plugin.as_deref().map(privacy::label),
            enabled: asset.enabled != Some(false),
            shadowed_by: asset.shadowed_by.map(|path| workspace_context.shown(&path)),
            aliases: asset.aliases,
        }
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

/// One harness's answers.
pub struct HarnessAssets<'r> {
    pub harness: &'r str,
    /// By kind, then by name.
    pub assets: Vec<Asset>,
    flaws: Vec<Flaw>,
    traces: Vec<Trace>,
}

impl HarnessAssets<'_> {
    /// The flaws, in words.
    pub fn findings<'a>(
        &'a self,
        workspace_context: &'a WorkspaceContext,
    ) -> impl Iterator<Item = AssetFinding> + 'a {
        self.flaws.iter().map(|flaw| AssetFinding::of_flaw(self.harness, flaw, workspace_context))
    }

    fn take(
        &mut self,
        message: Message<'_>,
        workspace_context: &WorkspaceContext,
        from_earlier_homes: usize,
    ) {
        match message {
            Message::Asset(asset) => {
                // Each home of a harness is surveyed with the same workspace.
                let asset = Asset::of(self.harness, asset, workspace_context);
                if !self.assets[..from_earlier_homes].contains(&asset) {
                    self.assets.push(asset);
                }
            }
            Message::Flaw(flaw) => self.flaws.push(flaw),
            Message::Trace(trace) => self.traces.push(trace),
            _ => {}
        }
    }
}

/// Asks each harness for what it serves under `capability`. The report names those that failed.
pub fn list_assets<'r>(
    harnesses: &Harnesses<'r>,
    workspace_context: &WorkspaceContext,
    capability: &Capability,
) -> Result<(Vec<HarnessAssets<'r>>, Report), Failure> {
    let empty = |harness: &Harness<'r>| {
        let (assets, flaws, traces) = Default::default();
        HarnessAssets { harness: harness.id(), assets, flaws, traces }
    };
    let mut all: TiVec<HarnessIndex, _> = harnesses.iter().map(empty).collect();
    let mut plan = Plan::default();
    for (harness, survey) in workspace_context.surveys(harnesses)? {
        let (configured, home) = (&mut all[harness], workspace_context.shown(&survey.home));
        let known = configured.assets.len();
        let take = |message: Message<'_>| configured.take(message, workspace_context, known);
        if let Err(reason) = harnesses[harness].ask(&request(capability, survey), take) {
            let reason = format!("{capability}: {reason}");
            plan.diagnostics.push(PendingDiagnostic::adapter_failed(
                harness,
                Path::new(&home),
                &reason,
            ));
            // Half a list would make the rest look removed.
            configured.traces.clear();
        }
    }
    all.iter_mut().for_each(|configured| configured.assets.sort());
    Ok((all.into(), plan.report(harnesses, DiagnosticOptions::default())))
}

fn request(capability: &Capability, survey: Survey) -> Request<'static> {
    match capability {
        Capability::Checkup => Request::Checkup(survey),
        _ => Request::Assets(survey),
    }
}
