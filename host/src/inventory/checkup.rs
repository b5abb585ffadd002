//! Joins what is configured to what was used.
//!
//! An asset of the user's is judged by the sessions of every workspace, and any other by those of
//! this one. A name is reported as not configured only for sessions that ran in the workspace's own
//! folder, because the configuration of other folders is not read.

use std::collections::BTreeMap;

use foldhash::HashSet;
use harnesslens_adapter_api::assets::{Kind, Scope, Trace};
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::privacy;
use harnesslens_core::scan::{Session, SessionTable};
use harnesslens_core::select::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::asset::{Asset, Definition};
use super::finding::AssetFinding;
use super::listing::HarnessAssets;
use super::matching::{Matcher, is_built_in};
use super::uses::{SessionUse, UseCounts};
use super::workspace_context::WorkspaceContext;

/// Fewer failures than this may be chance.
const LEAST_FAILURES: u64 = 3;

/// The sessions by which a harness's assets were judged.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionsJudged {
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
pub struct JudgedAsset {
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

/// The uses in one harness's sessions, by what was used.
struct AttributedUses {
    /// In the order of the harness's assets.
    by_asset: Vec<UseCounts>,
    /// By kind and name, for the names that no asset has.
    not_configured: BTreeMap<(Kind, String), UseCounts>,
}

/// The results for all harnesses.
pub struct Checkup<'a> {
    workspace_context: &'a WorkspaceContext,
    workspace: &'a Workspace,
    table: &'a SessionTable,
    pub harnesses: Vec<SessionsJudged>,
    pub assets: Vec<JudgedAsset>,
    pub findings: Vec<AssetFinding>,
}

impl<'a> Checkup<'a> {
    pub fn new(
        workspace_context: &'a WorkspaceContext,
        workspace: &'a Workspace,
        table: &'a SessionTable,
    ) -> Self {
        Self {
            workspace_context,
            workspace,
            table,
            harnesses: Vec::new(),
            assets: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// Judges one harness. `harness` is its index in the session table, if its sessions were read.
    pub fn judge(
        &mut self,
        listing: &HarnessAssets<'_>,
        harness: Option<HarnessIndex>,
        uses: &[SessionUse],
    ) {
        let sessions = self.count_sessions(listing.harness, harness);
        let AttributedUses { by_asset, not_configured } = self.attribute(listing, harness, uses);

        self.findings.extend(listing.findings(self.workspace_context));
        let has_unread_file = listing.has_unread_file();
        for ((kind, name), counts) in not_configured {
            self.findings.push(AssetFinding::not_configured(
                listing.harness,
                kind,
                name,
                &counts,
                has_unread_file,
            ));
        }
        for (asset, counts) in listing.assets.iter().zip(&by_asset) {
            self.findings.extend(AssetFinding::shadowed(asset, self.workspace_context));
            if matches!(asset.kind, Kind::Skill | Kind::Command | Kind::Subagent | Kind::McpServer)
            {
                self.judge_asset(asset, counts, listing.trace(asset.kind), &sessions);
            }
        }
        self.harnesses.push(sessions);
    }

    /// Sorts the findings. Harnesses share files, so an asset is not unused if any of them uses it.
    pub fn finish(&mut self) {
        let mut used = HashSet::default();
        for JudgedAsset { asset, uses, .. } in &self.assets {
            if uses.is_some_and(|uses| uses > 0) {
                used.insert(Definition::new(&asset.path, asset.line, &asset.name));
            }
        }
        self.findings.retain(|it| !it.unused_definition().is_some_and(|it| used.contains(&it)));
        AssetFinding::sort_and_dedup(&mut self.findings);
    }

    fn attribute(
        &self,
        listing: &HarnessAssets<'_>,
        harness: Option<HarnessIndex>,
        uses: &[SessionUse],
    ) -> AttributedUses {
        let mut by_asset = vec![UseCounts::default(); listing.assets.len()];
        let mut not_configured: BTreeMap<_, UseCounts> = BTreeMap::new();
        let matcher = Matcher::new(&listing.assets);
        for of_session in uses.chunk_by(|a, b| a.session == b.session) {
            let session = &self.table[of_session[0].session];
            if Some(session.harness) != harness {
                continue;
            }
            let is_in_workspace = self.is_in_workspace(session);
            let is_at_root = self.is_at_workspace_root(session);
            for used in of_session {
                let matches = matcher.best_matches(used, is_in_workspace);
                for &index in &matches {
                    by_asset[index].add(used);
                }
                let needs_configuration =
                    listing.trace(used.kind).is_some_and(|trace| !is_built_in(trace, &used.name));
                if matches.is_empty() && needs_configuration && is_at_root {
                    let name = privacy::one_line(&used.name);
                    not_configured.entry((used.kind, name)).or_default().add(used);
                }
            }
        }
        AttributedUses { by_asset, not_configured }
    }

    fn judge_asset(
        &mut self,
        asset: &Asset,
        counts: &UseCounts,
        trace: Option<&Trace>,
        sessions: &SessionsJudged,
    ) {
        let sessions_judged = if asset.scope == Scope::User {
            sessions.sessions
        } else {
            sessions.workspace_sessions
        };
        let session_count = sessions_judged.unwrap_or(0);
        let every_use_is_seen = session_count > 0 && trace.is_some_and(|trace| trace.complete);
        // A count of zero means something only if a use would have been seen.
        let observed = if every_use_is_seen || counts.uses > 0 { Some(counts) } else { None };
        self.assets.push(JudgedAsset {
            asset: asset.clone(),
            uses: observed.map(|counts| counts.uses),
            failed: observed.map(|counts| counts.failed),
            sessions: observed.map(|counts| counts.sessions.len() as u64),
            sessions_judged,
        });
        if counts.failed >= LEAST_FAILURES && counts.failed * 2 >= counts.uses {
            self.findings.push(AssetFinding::often_fails(asset, counts));
        }
        if every_use_is_seen && counts.uses == 0 && asset.enabled && asset.shadowed_by.is_none() {
            self.findings.push(AssetFinding::unused(asset, session_count, sessions.partial));
        }
    }

    fn count_sessions(&self, id: &str, harness: Option<HarnessIndex>) -> SessionsJudged {
        let Some(harness) = harness else {
            return SessionsJudged {
                harness: id.into(),
                sessions: None,
                workspace_sessions: None,
                partial: false,
            };
        };
        let all = self.table.newest_first().into_iter().map(|index| &self.table[index]);
        let own: Vec<_> = all.filter(|session| session.harness == harness).collect();
        let in_workspace = own.iter().filter(|session| self.is_in_workspace(session)).count();
        SessionsJudged {
            harness: id.into(),
            sessions: Some(own.len() as u64),
            workspace_sessions: Some(in_workspace as u64),
            partial: own.iter().any(|session| session.partial),
        }
    }

    /// Whether `session` ran in the workspace's own folder.
    fn is_at_workspace_root(&self, session: &Session) -> bool {
        session.workspaces.iter().any(|path| self.workspace.is(path))
    }

    /// Whether `session` ran in the workspace or below it.
    fn is_in_workspace(&self, session: &Session) -> bool {
        session.workspaces.iter().any(|path| self.workspace.holds(path))
    }
}
