//! Joins what is configured to what was used.
//!
//! An asset of the user's is judged by the sessions of every workspace, and any other by those of
//! this one. A name is missed only in sessions that ran in the workspace itself, since any other
//! folder may have configuration of its own that nobody has looked at.

use std::collections::BTreeMap;

use foldhash::HashSet;
use harnesslens_adapter_api::assets::{Fault, Kind, Scope, Trace};
use harnesslens_core::index::{HarnessIndex, SessionIndex};
use harnesslens_core::privacy;
use harnesslens_core::scan::{Session, SessionTable};
use harnesslens_core::select::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Asset, AssetFinding, HarnessAssets, Use, WorkspaceContext};

/// Fewer failures than this may be chance.
const OFTEN: u64 = 3;

/// The sessions by which a harness's assets were judged.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "SessionsJudged")]
pub struct Sessions {
    pub harness: String,
    /// In every workspace. `null` if the adapter reads no sessions.
    pub sessions: Option<u64>,
    /// In this workspace or below it.
    pub workspace_sessions: Option<u64>,
    /// Whether any of them is known to lack a part.
    pub partial: bool,
}

/// A skill, command, subagent or MCP server, with its use.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AssetUsage")]
pub struct AssetUsage {
    #[serde(flatten)]
    pub asset: Asset,
    /// `null` if its use is unobserved, which is not to say that it is unused.
    pub uses: Option<u64>,
    /// The uses that are recorded to have failed.
    pub failed: Option<u64>,
    /// The sessions that used it.
    pub sessions: Option<u64>,
    /// The sessions that could have used it.
    pub sessions_judged: Option<u64>,
}

/// A sum of uses.
#[derive(Default)]
pub(super) struct UseCounts {
    pub uses: u64,
    pub failed: u64,
    pub sessions: HashSet<SessionIndex>,
}

impl UseCounts {
    fn add(&mut self, used: &Use) {
        self.uses += used.uses;
        self.failed += used.failed;
        self.sessions.insert(used.session);
    }
}

/// The verdict on all harnesses.
pub struct Checkup<'a> {
    workspace_context: &'a WorkspaceContext,
    workspace: &'a Workspace,
    table: &'a SessionTable,
    pub harnesses: Vec<Sessions>,
    pub assets: Vec<AssetUsage>,
    pub findings: Vec<AssetFinding>,
}

impl<'a> Checkup<'a> {
    pub fn new(
        workspace_context: &'a WorkspaceContext,
        workspace: &'a Workspace,
        table: &'a SessionTable,
    ) -> Self {
        let (harnesses, assets, findings) = Default::default();
        Self { workspace_context, workspace, table, harnesses, assets, findings }
    }

    /// Judges one harness. `reader` is its index in the session table, if its sessions were read.
    pub fn judge(
        &mut self,
        configured: &HarnessAssets<'_>,
        reader: Option<HarnessIndex>,
        uses: &[Use],
    ) {
        let sessions = self.sessions(configured.harness, reader);
        let mut tallies: Vec<UseCounts> =
            configured.assets.iter().map(|_| UseCounts::default()).collect();
        let mut missing: BTreeMap<_, UseCounts> = BTreeMap::new();
        let table = self.table;
        for used in uses.iter().filter(|used| Some(table[used.session].harness) == reader) {
            let session = &table[used.session];
            let serving = serving(&configured.assets, used, self.is_here(session));
            serving.iter().for_each(|&asset| tallies[asset].add(used));
            let is_own = configured.trace(used.kind).is_some_and(|it| !is_built_in(it, &used.name));
            let ran_right_here = || session.workspaces.iter().any(|path| self.workspace.is(path));
            if serving.is_empty() && is_own && ran_right_here() {
                missing.entry((used.kind, privacy::label(&used.name))).or_default().add(used);
            }
        }

        self.findings.extend(configured.findings(self.workspace_context));
        let unread = configured.flaws.iter().any(|flaw| {
            matches!(
                flaw.fault,
                Fault::Unreadable
                    | Fault::OverLimit
                    | Fault::InvalidJson
                    | Fault::InvalidToml
                    | Fault::WrongType
            )
        });
        for ((kind, name), tally) in missing {
            self.findings.push(AssetFinding::not_configured(
                configured.harness,
                kind,
                name,
                &tally,
                unread,
            ));
        }
        for (asset, tally) in configured.assets.iter().zip(&tallies) {
            self.findings.extend(AssetFinding::shadowed(asset, self.workspace_context));
            if matches!(asset.kind, Kind::Skill | Kind::Command | Kind::Subagent | Kind::McpServer)
            {
                self.weigh(asset, tally, configured.trace(asset.kind), &sessions);
            }
        }
        self.harnesses.push(sessions);
    }

    /// Orders the findings. Harnesses share files, and what one of them uses is not to be removed.
    pub fn finish(&mut self) {
        let used: Vec<_> = self.assets.iter().filter(|usage| usage.uses > Some(0)).collect();
        self.findings
            .retain(|finding| !used.iter().any(|usage| finding.calls_unused(&usage.asset)));
        AssetFinding::order(&mut self.findings);
    }

    fn weigh(
        &mut self,
        asset: &Asset,
        tally: &UseCounts,
        trace: Option<&Trace>,
        sessions: &Sessions,
    ) {
        let judged = if asset.scope == Scope::User {
            sessions.sessions
        } else {
            sessions.workspace_sessions
        };
        let would_show = judged > Some(0) && trace.is_some_and(|trace| trace.complete);
        let observed = |count| (would_show || tally.uses > 0).then_some(count);
        self.assets.push(AssetUsage {
            asset: asset.clone(),
            uses: observed(tally.uses),
            failed: observed(tally.failed),
            sessions: observed(tally.sessions.len() as u64),
            sessions_judged: judged,
        });
        if tally.failed >= OFTEN && tally.failed * 2 >= tally.uses {
            self.findings.push(AssetFinding::often_fails(asset, tally));
        }
        if would_show && tally.uses == 0 && asset.enabled && asset.shadowed_by.is_none() {
            self.findings.push(AssetFinding::unused(asset, judged.unwrap_or(0), sessions.partial));
        }
    }

    fn sessions(&self, harness: &str, reader: Option<HarnessIndex>) -> Sessions {
        let all = self.table.newest_first().into_iter().map(|index| &self.table[index]);
        let own: Vec<_> = all.filter(|session| Some(session.harness) == reader).collect();
        let here = own.iter().filter(|session| self.is_here(session));
        Sessions {
            harness: harness.into(),
            sessions: reader.map(|_| own.len() as u64),
            workspace_sessions: reader.map(|_| here.count() as u64),
            partial: own.iter().any(|session| session.partial),
        }
    }

    fn is_here(&self, session: &Session) -> bool {
        session.workspaces.iter().any(|path| self.workspace.holds(path))
    }
}

impl HarnessAssets<'_> {
    fn trace(&self, kind: Kind) -> Option<&Trace> {
        self.traces.iter().find(|trace| trace.kind == kind)
    }
}

/// The assets that can have served a use: several only where a harness offers them side by side.
fn serving(assets: &[Asset], used: &Use, is_here: bool) -> Vec<usize> {
    // Events do not tell a command from a skill.
    let is_of_kind = |kind| kind == used.kind || (kind, used.kind) == (Kind::Command, Kind::Skill);
    let rank = |asset: &Asset| {
        let by_name = if asset.name == *used.name {
            0
        } else if is_spelling(&asset.name, &used.name) {
            1
        } else {
            asset.aliases.iter().any(|alias| is_spelling(alias, &used.name)).then_some(2)?
        };
        Some((by_name, asset.shadowed_by.is_some(), !asset.enabled, asset.kind != used.kind))
    };
    let ranked: Vec<_> = (assets.iter().enumerate())
        .filter(|(_, asset)| is_of_kind(asset.kind) && (is_here || asset.scope == Scope::User))
        .filter_map(|(index, asset)| Some((index, rank(asset)?)))
        .collect();
    let best = ranked.iter().map(|&(_, rank)| rank).min();
    ranked.into_iter().filter(|&(_, rank)| Some(rank) == best).map(|(index, _)| index).collect()
}

/// Harnesses change the punctuation of a name that becomes part of a tool's.
fn is_spelling(a: &str, b: &str) -> bool {
    let plain = |c: char| if c.is_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    a.chars().map(plain).eq(b.chars().map(plain))
}

fn is_built_in(trace: &Trace, name: &str) -> bool {
    trace.built_in.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => is_spelling(pattern, name),
    })
}
