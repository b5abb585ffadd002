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

use super::asset::Asset;
use super::finding::{AssetFinding, AssetFindingCode};
use super::judged::JudgedAsset;
use super::listing::HarnessAssets;
use super::matching::{Matcher, is_built_in};
use super::uses::{SessionUse, UseCounts};
use super::waivers::Waivers;
use super::workspace_context::WorkspaceContext;
use super::{unused, weight};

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
    pub waived: Vec<AssetFinding>,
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
            waived: Vec::new(),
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
        self.findings.extend(weight::findings(listing.harness, &listing.assets));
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
            if matches!(asset.kind, Kind::Skill | Kind::Command | Kind::Subagent | Kind::McpServer)
            {
                self.judge_asset(asset, counts, listing.trace(asset.kind), &sessions);
            }
        }
        self.harnesses.push(sessions);
    }

    /// Adds the findings that depend on all the `listings`, since harnesses share files.
    pub fn finish(&mut self, listings: &[HarnessAssets<'_>], waivers: &Waivers) {
        let listed = || listings.iter().flat_map(|listing| &listing.assets);
        // What is switched off is not broken for a harness that would read it, were it ever used.
        let off: HashSet<_> =
            listed().filter(|it| !it.enabled).map(|it| (&it.path, &it.name)).collect();
        let is_idle = |id: &str| listings.iter().any(|it| it.harness == id && !it.has_home);
        self.findings.retain(|finding| match &finding.assets[..] {
            [only] => !(is_idle(&only.harness) && off.contains(&(&only.path, &only.name))),
            _ => true,
        });
        // Instructions that one harness passes over are often there for another.
        let read: HashSet<_> = listed()
            .filter(|asset| asset.kind == Kind::Instructions && asset.is_loaded())
            .map(Asset::definition)
            .collect();
        for asset in listed().filter(|asset| !read.contains(&asset.definition())) {
            self.findings.extend(AssetFinding::shadowed(asset, self.workspace_context));
        }
        let is_partial = |id: &str| self.harnesses.iter().any(|it| it.harness == id && it.partial);
        self.findings.extend(unused::findings(&self.assets, waivers, is_partial));
        AssetFinding::sort_and_dedup(&mut self.findings);
        self.waived = waivers.take_from(&mut self.findings);
        // One installation mends all that run a program.
        let mut programs = HashSet::default();
        self.findings.retain(|it| {
            it.code != AssetFindingCode::NotOnPath
                || programs.insert((it.harness.clone(), it.name.clone()))
        });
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
