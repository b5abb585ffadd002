//! What the harnesses are configured with, and how that compares with what sessions used.

mod checkup;
mod finding;
mod site;
mod uses;

use std::path::Path;

use harnesslens_adapter_api::Capability;
use harnesslens_adapter_api::assets::{self, Flaw, Kind, Scope, Trace};
use harnesslens_adapter_api::wire::{Message, Request, Survey};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::checkup::{Checkup, Sessions, Usage};
pub use self::finding::{Finding, Severity};
pub use self::site::Site;
use self::uses::Use;
pub use self::uses::Uses;
use crate::discover::Plan;
use crate::exit::Failure;
use crate::privacy;
use crate::registry::Harness;
use crate::report::{self, Report};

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
    fn of(harness: &str, asset: assets::Asset, site: &Site) -> Self {
        Self {
            harness: harness.into(),
            kind: asset.kind,
            name: privacy::label(&asset.name),
            scope: asset.scope,
            path: site.shown(&asset.path),
            line: asset.line,
            bytes: asset.bytes,
            plugin: asset.plugin.as_deref().map(privacy::label),
            enabled: asset.enabled != Some(false),
            shadowed_by: asset.shadowed_by.map(|path| site.shown(&path)),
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
pub struct Holdings<'r> {
    pub harness: &'r str,
    /// By kind, then by name.
    pub assets: Vec<Asset>,
    flaws: Vec<Flaw>,
    traces: Vec<Trace>,
}

impl Holdings<'_> {
    /// The flaws, in words.
    pub fn findings<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = Finding> + 'a {
        self.flaws.iter().map(|flaw| Finding::of_flaw(self.harness, flaw, site))
    }

    fn take(&mut self, message: Message<'_>, site: &Site, from_earlier_homes: usize) {
        match message {
            Message::Asset(asset) => {
                // Each home of a harness is surveyed with the same workspace.
                let asset = Asset::of(self.harness, asset, site);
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
pub fn survey<'r>(
    harnesses: &[Harness<'r>],
    site: &Site,
    capability: &Capability,
) -> Result<(Vec<Holdings<'r>>, Report), Failure> {
    let empty = |harness: &Harness<'r>| {
        let (assets, flaws, traces) = Default::default();
        Holdings { harness: harness.id(), assets, flaws, traces }
    };
    let mut all: Vec<_> = harnesses.iter().map(empty).collect();
    let mut plan = Plan::default();
    for (harness, survey) in site.surveys(harnesses)? {
        let (holdings, home) = (&mut all[harness], site.shown(&survey.home));
        let known = holdings.assets.len();
        let take = |message: Message<'_>| holdings.take(message, site, known);
        if let Err(reason) = harnesses[harness].ask(&request(capability, survey), take) {
            let reason = format!("{capability}: {reason}");
            plan.findings.push(report::Finding::adapter_failed(harness, Path::new(&home), &reason));
            // Half a list would make the rest look removed.
            holdings.traces.clear();
        }
    }
    all.iter_mut().for_each(|holdings| holdings.assets.sort());
    Ok((all, plan.report(harnesses)))
}

fn request(capability: &Capability, survey: Survey) -> Request<'static> {
    match capability {
        Capability::Checkup => Request::Checkup(survey),
        _ => Request::Assets(survey),
    }
}
